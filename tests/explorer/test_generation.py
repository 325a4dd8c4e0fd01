from dataclasses import replace
from random import Random

import pytest

from lab import arguments
from nodespec import cli
from nodespec.commands.explore import draw_shape
from nodespec.explorer.coverage import Coverage
from nodespec.explorer.explorer import ROUND
from nodespec.explorer.generation import Generator
from nodespec.explorer.machine import Machine
from nodespec.explorer.phrases import step_of
from nodespec.explorer.trial import INIT, SIDECAR, Configuration, Delete, Restart, Start
from support.kubelet.settings import OPTIONS, RIVALS
from tests.cpu.machines import LAB

OPERATION_TRAITS = (
    *(INIT, SIDECAR, "several containers", "pinned container", "shared container"),
    *("memory", "huge pages", "device", "deletion", "resize", "restart"),
)
MACHINE = Machine(LAB, free=11, memory=1800, huge_pages=16, devices=2, options=tuple(OPTIONS), resizes=True)


def trials(machine, seed, count=60):
    coverage, found = Coverage(), []
    generator = Generator(machine, Random(seed), coverage)
    for number in range(count):
        found.append(generator.trial(generator.configuration(), running=number % 3 == 0, restart=None))
        coverage.add(found[-1].traits)
    return found


def test_a_seed_decides_the_trials():
    assert trials(MACHINE, 1) == trials(MACHINE, 1) != trials(MACHINE, 2)


def test_the_trials_have_every_option_and_operation_and_no_settings_that_a_kubelet_refuses():
    drawn = trials(MACHINE, 1)
    assert set().union(*(each.traits for each in drawn)) >= {*OPTIONS, *OPERATION_TRAITS}
    for each in (trial.configuration for trial in drawn):
        assert not any(pair <= {each.topology_policy, *each.options} for pair in RIVALS)


def test_every_generated_step_is_one_of_the_suites():
    for trial in trials(MACHINE, 3, 20):
        assert all(step_of(line).needs for line in trial.configuration.givens())
        assert all(step_of(each.step()).needs for each in trial.operations if isinstance(each, Start))


def test_a_node_that_is_not_disposable_keeps_its_settings_and_its_limits():
    own = Configuration(memory_policy="Static")
    for trial in trials(replace(MACHINE, fixed=own, most_cpus=5, most_millicpus=5500), 1):
        rows = [row for each in trial.operations if isinstance(each, Start) for row in each.rows]
        assert trial.configuration == own
        assert sum(row.cpus for row in rows) <= 5 and sum(row.devices for row in rows) <= 1
        assert sum(each.millicpus for each in trial.operations if isinstance(each, Start)) <= 5500
        assert not trial.traits & {"restart", "memory", "resize"}


def test_each_setting_gets_a_trial_with_running_pods_and_most_of_those_a_restart():
    generator = Generator(MACHINE, Random(1), Coverage())
    (restart,) = [restart for running, restart in ROUND if running]
    assert sum("restart" in generator.trial(Configuration(), True, restart).traits for _ in range(50)) > 40


def test_most_restarts_meet_a_node_with_no_core_left():
    generator, full = Generator(MACHINE, Random(1), Coverage()), 0
    for _ in range(100):
        pods = {}
        for each in generator.trial(Configuration(), True, True).operations:
            if isinstance(each, Start):
                pods[each.rows[-1].name] = each.millicpus
            elif isinstance(each, Delete):
                del pods[each.container]
            elif isinstance(each, Restart):
                full += MACHINE.free - sum(pods.values()) / 1000 < LAB.threads
    assert full > 70


def test_a_pair_that_has_been_tried_is_less_novel():
    coverage = Coverage()
    coverage.add({"sidecar", "restart"})
    assert coverage.novelty({"sidecar", "restart"}) < coverage.novelty({"sidecar", "device"})
    assert (coverage.covered, coverage.missing) == (1, [("device", "sidecar")])


@pytest.mark.parametrize("seed", range(40))
def test_the_lab_can_build_each_shape(seed):
    args = cli.parse(["explore", "--lab", "--devices"])
    vars(args).update(draw_shape(Random(seed)))
    assert 2 <= arguments.from_arguments(args).cpus <= 16
