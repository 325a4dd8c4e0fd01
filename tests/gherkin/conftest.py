import pytest

from nodespec import behave_loader
from support.run.selection import Scenario


@pytest.fixture(scope="session")
def scenarios() -> list[Scenario]:
    """Every scenario and example row of the specification, with the steps loaded."""
    config = behave_loader.configure([])
    behave_loader.load_steps(config)
    return [scenario for feature in behave_loader.read_features(config) for scenario in feature.walk_scenarios()]
