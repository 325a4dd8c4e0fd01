from subprocess import CompletedProcess

import pytest

from support.errors import NotRun
from support.flags import flag_value
from support.kube.kinds import Object
from support.subjects.scheduling.matchers import lists, state_of
from support.subjects.scheduling.volcano_config import VolcanoConfig, parse_config


def test_a_config_gives_its_actions_and_the_plugins_of_every_tier() -> None:
    text = 'actions: "enqueue, allocate"\ntiers:\n- plugins: [{name: gang}]\n- plugins: [{name: capacity}]'
    config = parse_config(text)
    assert config == VolcanoConfig(("enqueue", "allocate"), ("gang", "capacity"))
    assert config.has("gang", "plugin")
    assert not config.has("gang", "action")


@pytest.mark.parametrize("text", ["[", "words", "tiers: []", "actions: allocate\ntiers: [3]"])
def test_a_config_that_cannot_be_understood_is_a_reason_not_to_run(text: str) -> None:
    with pytest.raises(NotRun, match="config file"):
        parse_config(text)


@pytest.mark.parametrize(
    ("arguments", "value"),
    [(["--conf=a", "b"], "a"), (["-v=3", "--conf", "b"], "b"), (["--config=a"], None), ([], None)],
)
def test_a_flag_is_read_in_both_spellings(arguments: list[str], value: str | None) -> None:
    assert flag_value(arguments, "--conf") == value


@pytest.mark.parametrize("status", [{"state": "Open"}, {"phase": "Open"}, {"state": {"phase": "Open"}}])
def test_queues_pod_groups_and_jobs_each_keep_their_state_elsewhere(status: Object) -> None:
    assert state_of({"status": status}) == "Open"


def test_a_listing_must_have_the_state_in_the_row_of_that_very_name() -> None:
    table = "Name     Weight  State\nqueue-1  1       Closed\nqueue-12 1       Open\n"
    assert lists("queue-12", "Open").matches(CompletedProcess([], 0, table, ""))
    assert not lists("queue-1", "Open").matches(CompletedProcess([], 0, table, ""))
    assert not lists("queue-12", "Open").matches(CompletedProcess([], 1, table, ""))
