"""`show`, the audit and users' own steps on faults that only an account shows. RECORD=1 keeps the readings."""

import json
import lzma
import os
import re
import time

import pytest

from support.cluster.pods import ROLE_LABEL
from support.cpu.cpulist import parse_list
from support.node.saved_reading import save
from tests.audit.test_recorded import RECORDED
from tests.chaos.aftermath import expire_leases
from tests.faults import accounts, loads
from tests.faults.accounts import FAULTS, follow
from tests.faults.cases import locations
from tests.faults.causes import NODE
from tests.faults.watcher import watching
from tests.onlab import tools
from tests.onlab.runs import Command, only
from tests.onlab.tools import kubectl, objects, on_node

SETTLED = 22  # Two of the lab's reconcile periods, and 20 s.
OWN_CRITERIA = """
Feature: Mine
  Background:
    Given the pods that already run with "app=du" in "default"
  @OWN-01
  Scenario: Promises
    Then the kernel gives the container "app" what was allocated
  @OWN-02
  Scenario: Processes
    Then no stray process is beside the container "app"
  @OWN-03
  Scenario: Company
    Then no other container may run on their CPUs
  @OWN-04
  Scenario: Time
    Then over 5 seconds, others take at most 20% of each of their CPUs
  @OWN-05
  Scenario: Waits
    Then over 5 seconds, the container "app" waits for at most 20% of the time
"""


@pytest.fixture(scope="module", autouse=True)
def node():
    with tools.lab(*loads.OPTIONS), loads.three_pods():
        time.sleep(SETTLED)
        yield


def show(folder, *arguments):
    return view_in(Command(folder, "nodespec", "show", "-o", "json", *arguments).finish())


def view_in(run):
    assert run.code == 0, run.output
    (view,) = json.loads(run.output[run.output.index("{") :])["nodes"]
    return view


def told(view):
    return [f"{each['offender']} {each['evidence']}" for each in view["findings"]]


def keep(name):
    if os.environ.get("RECORD"):
        with watching() as read:
            (RECORDED / f"{name}.json.xz").write_bytes(lzma.compress(save(read()).encode()))


def test_a_healthy_node_has_no_finding_and_two_notes(tmp_path):
    time.sleep(SETTLED)  # The test before may have deleted a pinned pod, and a pool that has just changed is a note.
    view = show(tmp_path / "show", NODE)
    assert told(view) == []
    visitors, limit = view["notes"]
    assert visitors.startswith("with no isolation promised") and "includes the 64 MiB of huge pages" in limit
    for cpu in view["cpus"][2:4]:
        assert sum(each["share"] for each in cpu["time"]) == pytest.approx(1, abs=0.02)
    run = Command(tmp_path / "audit", "behave", *locations([each.case for each in FAULTS]), only(NODE)).finish()
    assert run.outcomes == {each.case: "passed" for each in FAULTS if each.case}, run.output
    keep("healthy")


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_the_cause_comes_first_and_its_remedy_works(fault, tmp_path):
    about = [f"--pod=default/{fault.pod}"] if fault.pod else [NODE]
    with fault.damage() as mend:
        time.sleep(SETTLED if fault.settles else 0)
        view = show(tmp_path / "damaged", *about)
        assert len(told(view)) == fault.findings and re.search(fault.first, told(view)[0]), view["notes"]
        keep(fault.name)
        if fault.case:
            run = Command(tmp_path / "audit", "behave", *locations([fault.case]), only(NODE)).finish()
            assert run.outcomes == {fault.case: "failed"}, run.output
            assert re.search(fault.first, run.results[fault.case]["findings"][0]["text"]), run.output
        mend() if mend else follow(view["findings"][0]["remedy"])
        time.sleep(SETTLED if fault.settles and mend else 0)
        left = show(tmp_path / "mended", *about)["findings"]
        assert [each["offender"] for each in left] == [each["offender"] for each in view["findings"][1:]]


def test_a_host_process_comes_before_containerd(tmp_path):
    with accounts.two_thieves():
        first, second = show(tmp_path, NODE, "--seconds=10")["findings"]
    assert (first["offender"], second["offender"]) == ("a-lot.service", "containerd.service")
    assert first["lost"] > 0.9 > second["lost"]


def throttled_periods(pid):
    return int(on_node(NODE, 'grep nr_throttled "/proc/$1/root/sys/fs/cgroup/cpu.stat"', pid).split()[1])


def test_an_idle_sidecar_that_is_throttled_once_is_a_note(tmp_path):
    with accounts.idle_sidecar():
        run = Command(tmp_path, "nodespec", "show", "-o", "json", "--pod=default/victim", "--seconds=40")
        run.await_moment(lambda: "Running" in kubectl("get", "pods", "-A", f"-l{ROLE_LABEL}=inspector"), "an inspector")
        time.sleep(20)
        pid = on_node(NODE, 'grep -la "overru[n]" /proc/[0-9]*/cmdline | cut -d/ -f3').strip()
        before = throttled_periods(pid)
        on_node(NODE, 'kill -USR1 "$1"', pid)
        view, pinned = view_in(run.finish()), accounts.VICTIM.cpus
        periods = throttled_periods(pid) - before  # A virtual CPU that the host holds up overruns into a second one.
    assert [each["offender"] for each in view["findings"]] == ["thief.service"]
    assert any(each.startswith(f"default/victim/sidecar was throttled in {periods} period") for each in view["notes"])
    assert {each["number"] for each in view["cpus"] if each["time"]} == parse_list(pinned)
    assert {each["cpu"] for each in view["threads"]} <= parse_list(pinned)


def test_users_own_criteria_pass_and_fail(tmp_path):
    (tmp_path / "mine.feature").write_text(OWN_CRITERIA)
    kubectl("label", "--overwrite", "pod", "du", "app=du")

    def run(name):
        return Command(tmp_path / name, "nodespec", "run", str(tmp_path / "mine.feature"), only(NODE)).finish()

    with loads.inside("du", f"taskset -c 2 {loads.LOAD} spin 0.6"):
        healthy = run("healthy")
        with accounts.thief_in_a_limited_pod():
            damaged = run("damaged")
    assert list(healthy.outcomes.values()) == ["passed"] * 5, healthy.output
    reasons = ("memory.high of the pod", "cgroup thief in", "cgroup thief in", "lost .* thief", "waited .* a CPU")
    for result, reason in zip(damaged.results.values(), reasons, strict=True):
        assert result["outcome"] == "failed" and re.search(reason, result["reason"]), damaged.output


def instances():
    script = "mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing"
    return on_node(NODE, f"{script}; ls /sys/kernel/tracing/instances").split()


def annotations():
    return [key for key in objects(f"node/{NODE}")[0]["metadata"]["annotations"] if key.startswith("nodespec")]


def test_a_trace_names_the_thief_and_leaves_nothing(tmp_path):
    with accounts.two_units_that_may_run_anywhere():
        view = show(tmp_path, NODE, "--trace", "--seconds=4")
    assert view["traced"] and view["sample_seconds"] >= 4
    assert [each["offender"] for each in view["findings"]] == ["near.service"]
    assert instances() == annotations() == []


def test_clean_ends_the_trace_of_a_killed_run(tmp_path):
    run = Command(tmp_path / "show", "nodespec", "show", NODE, "--trace", "--seconds=600")
    run.await_moment(instances, "the trace to start")
    run.process.kill()
    assert annotations()
    expire_leases()
    clean = Command(tmp_path / "clean", "nodespec", "clean").finish()
    assert clean.code == 0, clean.output
    assert instances() == annotations() == []
