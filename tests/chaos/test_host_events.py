"""A run that dies in the middle of an event on the host leaves nothing that `clean` cannot undo."""

import pytest

from lab.control.readiness import ready_nodes
from lab.state import State
from tests.chaos.aftermath import await_recovery, expire_leases
from tests.faults.cases import locations
from tests.onlab.runs import Command, only
from tests.onlab.strangers import stranger
from tests.onlab.tools import kubectl, objects, on_node, until

pytestmark = pytest.mark.usefixtures("lab")
NODE = "worker-1"
HOST = """
    cat /sys/devices/system/cpu/online /sys/devices/system/node/node*/hugepages/*/nr_hugepages
    cat /var/lib/kubelet/config.yaml /sys/fs/cgroup/kubepods.slice/cpuset.cpus.effective
    find /etc/systemd/system /var/lib -maxdepth 2 -name '*nodespec*' -o -name 'kubelet.service.wants'
"""
# A reboot resets these by itself, and gives each pod's interface a new name.
BINDINGS = """
    grep . /proc/irq/*/smp_affinity_list; grep -s . /sys/class/net/*/queues/*/?ps_cpus || true
    grep -s Cpus_allowed_list "/proc/$(systemctl show --property=MainPID --value bound)/status" || true
"""
# Binds an interrupt and a process to the CPU that HOST-05 takes offline, and prints the interrupt's file and mask.
BIND = """
    systemd-run --quiet --unit=bound --property=CPUAffinity=11 sleep infinity
    for file in /proc/irq/*/smp_affinity_list; do
        mask=$(cat "$file")
        if [ -n "$(find "${file%/*}" -mindepth 1 -type d)" ] && echo 11 2> /dev/null > "$file"; then break; fi
    done
    echo "$file" "$mask"
"""
DELETION = """\
Feature: Registration
  Scenario: The Node is deleted
    When the Node object is deleted and the kubelet registers it again
"""


def state(script=HOST + BINDINGS):
    (node,) = objects(f"node/{NODE}")
    resources = {name: node["status"]["capacity"][name] for name in ("cpu", "hugepages-2Mi")}
    metadata = node["metadata"]
    return on_node(NODE, script), metadata["labels"], metadata["annotations"], node["spec"], resources


def huge_pages():
    return objects(f"node/{NODE}")[0]["status"]["capacity"]["hugepages-2Mi"]


def is_offline():
    return on_node(NODE, "cat /sys/devices/system/cpu/offline").strip()


def has_no_node():
    return NODE not in kubectl("get", "nodes", "--output=name")


def kill_and_clean(folder, moment, *arguments, recovery=lambda: True, script=HOST + BINDINGS):
    before = state(script)
    run = Command(folder / "run", "nodespec", "run", only(NODE), *arguments)
    run.await_moment(moment, "the event")
    run.process.kill()
    run.finish()
    until(lambda: recovery() and NODE in ready_nodes(State()), "the node to recover by itself", 600)
    await_recovery(NODE)
    expire_leases()
    clean = Command(folder / "clean", "nodespec", "clean").finish()
    assert clean.code == 0, clean.output
    until(lambda: state(script) == before, "the node to be as it was")
    assert objects("priorityclasses", "-l", "nodespec.test/run") == []


@pytest.fixture
def bound_to_the_last_cpu():
    file, mask = on_node(NODE, BIND).split()
    yield file
    on_node(NODE, 'systemctl stop bound; echo "$2" > "$1"', file, mask)


def test_what_was_bound_to_a_cpu_is_bound_to_it_again(tmp_path, bound_to_the_last_cpu):
    before = state()
    run = Command(tmp_path, "nodespec", "run", only(NODE), *locations(["HOST-05/4"]))
    run.await_moment(lambda: on_node(NODE, 'cat "$1"', bound_to_the_last_cpu) != "11\n", "the kernel's reset")
    assert run.finish().code == 0, run.output
    assert state() == before


@pytest.mark.usefixtures("bound_to_the_last_cpu")
def test_a_cpu_comes_back_though_the_kubelet_would_not_start_without_it(tmp_path):
    kill_and_clean(tmp_path, is_offline, *locations(["HOST-05/4"]), recovery=lambda: not is_offline())


@pytest.mark.usefixtures("bound_to_the_last_cpu")
def test_pods_get_the_cpu_back_that_a_kubelet_has_taken_from_them_all(tmp_path):
    def is_narrowed():
        return "0-10" in on_node(NODE, "cat /sys/fs/cgroup/kubepods.slice/cpuset.cpus")

    kill_and_clean(tmp_path, is_narrowed, *locations(["HOST-05/3"]))


def test_huge_pages_go_again_though_the_kubelet_took_them(tmp_path):
    before = huge_pages()
    kill_and_clean(tmp_path, lambda: huge_pages() != before, *locations(["HOST-05/1"]))


def test_a_reboot_goes_on_without_the_run(tmp_path):
    def boot():
        return objects(f"node/{NODE}")[0]["status"]["nodeInfo"]["bootID"]

    def is_down():
        try:
            return not on_node(NODE, "echo up")
        except RuntimeError:
            return True

    (tmp_path / "reboot.feature").write_text("Feature: Reboot\n  Scenario: Reboot\n    When the node reboots\n")
    first = boot()
    kill_and_clean(tmp_path, is_down, str(tmp_path / "reboot.feature"), recovery=lambda: boot() != first, script=HOST)
    on_the_node = "--all-namespaces", f"--field-selector=spec.nodeName={NODE}"
    kubectl("wait", "--for=condition=Ready", "--timeout=180s", "pods", *on_the_node)


def test_no_event_takes_a_pod_that_would_not_come_back(tmp_path):
    (tmp_path / "events.feature").write_text(DELETION + "  Scenario: Reboot\n    When the node reboots\n")
    with stranger("bare", NODE) as bare:
        before = bare.container_id
        run = Command(tmp_path, "nodespec", "run", only(NODE), str(tmp_path / "events.feature")).finish()
        assert bare.container_id == before
    reasons = [each["reason"] for each in run.report["scenarios"]]
    assert ["pod default/bare, which no controller would replace" in each for each in reasons] == [True, True]


def test_a_deleted_node_gets_its_owners_labels_and_taints_back(tmp_path):
    (tmp_path / "deletion.feature").write_text(DELETION)
    kubectl("label", "node", NODE, "rack=7")
    kubectl("taint", "node", NODE, "rack=7:PreferNoSchedule")
    try:
        kill_and_clean(tmp_path, has_no_node, str(tmp_path / "deletion.feature"))
    finally:
        kubectl("label", "node", NODE, "rack-")
        kubectl("taint", "node", NODE, "rack-")
