"""In an hour, the explorer finds known faults that it has not been told of. EXPLORE_SEED repeats an hour."""

import os
import secrets

import pytest

from nodespec.explorer.discovery import Exploration
from support.catalog import known_faults
from tests.onlab.runs import Command

MINUTES = 60


@pytest.fixture(scope="module")
def hour(tmp_path_factory):
    folder, seed = tmp_path_factory.mktemp("hour"), os.environ.get("EXPLORE_SEED", secrets.randbelow(1_000_000))
    options = "--lab", "--without=nfd,local-path", f"--minutes={MINUTES}", f"--seed={seed}"
    run = Command(folder, "tests.rediscovery.blind", "explore", *options).finish(seconds=2 * 60 * MINUTES)
    print(run.output)
    return Exploration.model_validate_json((folder / "reports" / "explore.json").read_text())


def test_the_known_faults_were_hidden(hour):
    assert hour.found
    assert not any(each.known for each in hour.found)


def test_it_rediscovers_five_different_ones(hour):
    upstream = [each for each in known_faults() if each.link.startswith("https:")]  # Not what it has found itself.
    in_time = (each for each in hour.found if each.seconds <= 60 * MINUTES)
    explanations = [each.explained_by(upstream) for each in in_time]
    links = {faults[0].link for faults in explanations if len({each.link for each in faults}) == 1}
    assert len(links) >= 5, links


def test_every_trial_could_be_judged(hour):
    assert hour.problems == []
