"""Kubernetes 1.30 with crun and cgroupfs, on nodes with no SMT and one NUMA node."""

import pytest

from tests.faults.cases import locations
from tests.onlab.runs import Command, only
from tests.onlab.tools import KUBELET_CONFIG, on_node
from tests.variety.oddities import DROP_IN, LONG_NAME, OFFLINE_CPU, SHORT_NAME, TAINT

# What is missing, for a case that is not to run.
SPLIT_SETTINGS = {
    **dict.fromkeys(["CPU-01/1", "CPU-02/1", "CPU-03/3", "CPU-12/4", "CPU-13/1"]),
    **dict.fromkeys(["NRT-01/1", "NRT-02/1", "NRT-03/1"]),
    "CPU-06/2": "has a kubelet older than 1.32",
    "CPU-09/1": "lacks simultaneous multithreading",
    "NUMA-01/1": "has CPUs in only one NUMA node",
}
RENAMED = {
    **dict.fromkeys(["CPU-03/2", "CPU-26/3", "NRT-01/1", "VOL-22/1", "SCH-01/1"]),
    "CPU-01/1": "flag --reserved-cpus overrides its file",
    "NFD-01/1": "has a name too long",
}


def files():
    """The pod network and the provisioner each make a folder when they are first used."""
    return [
        on_node("worker-1", 'cat "$@"; ls --ignore=cni --ignore=local-path /var/lib', KUBELET_CONFIG, DROP_IN),
        on_node("worker-2", 'cat "$@"; ls --ignore=cni --ignore=local-path /var/lib', KUBELET_CONFIG),
    ]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def start(cases, *settings):
        return Command(tmp_path_factory.mktemp("run"), "nodespec", "run", *settings, *locations(cases))

    before = files()
    started = start(SPLIT_SETTINGS, only("worker-1")), start(RENAMED, only(SHORT_NAME), f"-Dtolerations={TAINT}")
    finished = [run.finish() for run in started]
    assert files() == before
    return finished


def assert_outcomes(run, expected):
    assert run.outcomes == {case: "not-run" if lack else "passed" for case, lack in expected.items()}, run.output
    for case in filter(expected.get, expected):
        assert expected[case] in run.results[case]["reason"]
    assert run.code == 0, run.output


def test_a_json_file_a_drop_in_and_an_offline_cpu(runs):
    assert_outcomes(runs[0], SPLIT_SETTINGS)
    assert "Restarting the kubelet" in runs[0].output
    cpus = runs[0].results["CPU-02/1"]["cpu_map"]
    assert cpus["cores"] == {"0": [[cpu] for cpu in range(8) if cpu != OFFLINE_CPU]}
    assert cpus["reserved"] == [0, 7]


def test_a_long_name_another_hostname_label_a_taint_and_a_flag(runs):
    assert_outcomes(runs[1], RENAMED)
    assert runs[1].results["CPU-03/2"]["node"] == LONG_NAME


def test_an_offline_cpu_costs_nfd_a_label(tmp_path):
    run = Command(tmp_path, "behave", only("worker-1"), *locations(["NFD-23/1"])).finish()
    assert run.outcomes == {"NFD-23/1": "known-fault"}, run.output


def test_a_taint_that_is_not_tolerated_is_named(tmp_path):
    run = Command(tmp_path, "behave", only(SHORT_NAME), *locations(["CPU-03/2"])).finish()
    assert f"add -D tolerations={TAINT}" in run.results["CPU-03/2"]["reason"]
