import pytest

from nodespec import behave_loader


@pytest.fixture(scope="session", autouse=True)
def steps():
    behave_loader.load_steps(behave_loader.configure([]))
