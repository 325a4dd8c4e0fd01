import pytest

from nodespec import library
from support.run.selection import Scenario


@pytest.fixture(scope="session")
def scenarios() -> list[Scenario]:
    """Every scenario and example row of the specification, with the steps loaded."""
    config = library.configure([])
    library.load_steps(config)
    return [scenario for feature in library.read_features(config) for scenario in feature.walk_scenarios()]
