"""Nodes that run CRI-O."""

import json

import pytest

from support.cpu.cpulist import parse_list
from tests.faults.causes import DU, NODE, WEB, container, running
from tests.onlab import tools
from tests.onlab.strangers import Stranger, guaranteed
from tests.onlab.tools import kubectl, objects, on_node, until
from tests.shapes import node_setups as setups


@pytest.fixture(autouse=True)
def lab(request):
    with tools.lab(*setups.LEAN, *setups.crio_options(), *getattr(request, "param", ())):
        assert objects("nodes")[0]["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("cri-o://")
        yield


def test_a_healthy_node_has_no_finding_and_a_damaged_one_the_right_remedy(tmp_path):
    with setups.pinned_and_shared_pods():
        setups.assert_healthy(tmp_path / "healthy", setups.OF_PINNED_PODS | setups.NEXT_START)
        setups.keep("crio")
        setups.assert_a_quota_is_found_and_mended(tmp_path / "damaged", "crio_with_a_quota")


def test_pods_keep_their_cpus_when_the_kubelet_or_the_runtime_restarts(tmp_path):
    run = setups.scenarios(tmp_path, "CPU-21/1", "HOST-03/1")
    assert set(run.outcomes.values()) == {"passed"}, run.output


@pytest.mark.parametrize("lab", [["--system=debian-13", "--runtime=runc"]], indirect=True, ids=["runc"])
def test_under_runc_an_update_costs_a_container_its_group_kill_and_the_audit_says_so(tmp_path):
    """The kubelet updates the CPUs of a shared container, and never those of a pinned one."""

    def group_kill(pod):
        return on_node(NODE, 'cat "$1/memory.oom.group"', setups.scope_of(pod)).strip()

    with running("web", container(), hostNetwork=False), running("du", container(resources=guaranteed("2"))):
        cpuset = 'cat "$1/cpuset.cpus"', setups.scope_of(WEB)
        until(lambda: len(parse_list(on_node(NODE, *cpuset))) == 10, "web to make way for du")
        assert (group_kill(DU), group_kill(WEB)) == ("1", "0")
        setups.keep("crio_with_runc")
        (found,) = setups.findings(tmp_path)
    assert found["offender"] == "memory.oom.group of default/web/app"


def start(name, annotations, **spec):
    spec = {"containers": [container(resources=guaranteed("2"))], "terminationGracePeriodSeconds": 1, **spec}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "annotations": annotations}, "spec": spec}
    kubectl("create", "-f-", stdin=json.dumps(pod))
    kubectl("wait", "--for=condition=Ready", "--timeout=180s", f"pod/{name}")
    return Stranger(name, NODE)


def tuning(pod):
    """Return its CPUs' partition, whether it has a quota, and whether new interrupts may use its CPUs."""
    script = 'cd "$1"; cat container/cpuset.cpus.partition /proc/irq/default_smp_affinity ../cpu.max cpu.max */cpu.max'
    partition, mask, *quotas = on_node(NODE, script, setups.scope_of(pod)).splitlines()
    has_quota = any(not each.startswith("max") for each in quotas)
    return partition, has_quota, any(int(mask, 16) >> cpu & 1 for cpu in parse_list(pod.checkpointed))


def cpus_of_interrupts():
    """A disk has a queue for each CPU, and nobody can move its interrupt."""
    script = """for irq in /proc/irq/[0-9]*; do
        if grep -qE 'virtio.-(in|out)put' /sys/kernel/irq/${irq##*/}/actions; then cat $irq/smp_affinity_list; fi
    done"""
    return {cpu for cpus in on_node(NODE, script).split() for cpu in parse_list(cpus)}


@pytest.mark.parametrize(
    "lab", [["--feature-gates=DisableCPUQuotaWithExclusiveCPUs=false"]], indirect=True, ids=["quotas"]
)
def test_only_the_runtime_class_honours_the_annotations():
    off = {f"{name}.crio.io": "disable" for name in ("cpu-load-balancing", "cpu-quota", "irq-load-balancing")}
    assert tuning(start("plain", off)) == ("member", True, True)
    tuned = start("tuned", off, runtimeClassName="high-performance")
    assert tuning(tuned) == ("isolated", False, False)
    until(lambda: (used := cpus_of_interrupts()) and not used & parse_list(tuned.checkpointed), "irqbalance", 60)
    mixed = start("mixed", {"cpu-shared.crio.io/app": "enable"}, runtimeClassName="high-performance")
    status = kubectl("exec", "mixed", "--", "cat", "/proc/1/status")
    assert f"Cpus_allowed_list:\t0,{mixed.checkpointed}\n" in status
