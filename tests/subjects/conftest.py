import pytest

from nodespec import behave_loader
from support.run.selection import identity
from tests.subjects.stage import Stage


@pytest.fixture(scope="session")
def specification():
    """The shipped scenarios by `ID/case`, with the steps loaded."""
    config = behave_loader.configure([])
    behave_loader.load_steps(config)
    scenarios = (each for feature in behave_loader.read_features(config) for each in feature.walk_scenarios())
    return {"/".join(identity(each)): each for each in scenarios}


@pytest.fixture
def stage(specification):
    """Makes a Stage from a server and settings."""
    made = []

    def make(server, **settings):
        made.append(Stage(server, specification, **settings))
        return made[-1]

    yield make
    for each in made:
        each.run.workspace.leases.release()
