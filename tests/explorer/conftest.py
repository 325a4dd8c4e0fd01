import pytest

from nodespec import library


@pytest.fixture(scope="session", autouse=True)
def steps():
    library.load_steps(library.configure([]))
