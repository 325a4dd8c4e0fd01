"""From `CPU-03/2` to the place in the features that behave takes."""

from behave.parser import parse_file

from support.run.selection import FEATURES, identity
from tests.proof import hints


def scenarios():
    features = (parse_file(str(path)) for path in sorted(FEATURES.rglob("*.feature")))
    return {"/".join(identity(each)): each for feature in features for each in feature.walk_scenarios()}


def locations(cases):
    """In the order of the features, since behave runs a file twice if its lines are not given together."""
    with hints.unrecorded():  # The run reads the files that matter to it.
        return [str(scenario.location) for case, scenario in scenarios().items() if case in cases]
