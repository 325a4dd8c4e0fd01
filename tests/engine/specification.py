"""The suite's own scenarios, as the planner is asked about them."""

from functools import cache

from nodespec import behave_loader
from support.run.selection import identity
from support.vocabulary import needs_of


@cache
def scenarios():
    """By id and case, as in `NUMA-01/2`."""
    config = behave_loader.configure([])
    behave_loader.load_steps(config)
    found = (scenario for feature in behave_loader.read_features(config) for scenario in feature.walk_scenarios())
    return {"/".join(identity(scenario)): scenario for scenario in found}


@cache
def needs_by_scenario():
    return {name: needs_of(scenario) for name, scenario in scenarios().items()}
