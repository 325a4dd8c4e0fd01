"""Labs with other software than the default one's, as their nodes' kernels see them."""

import json

from lab import catalog
from lab.build import binaries
from tests.faults.cases import locations
from tests.onlab import tools
from tests.onlab.runs import Command
from tests.onlab.tools import kubectl, on_node

NODE = "worker-1"
LEAN = ("--nodes=1", "--without=nfd,local-path")
THREADS = r"""
    grep -sHE '^(Name|Kthread|Cpus_allowed_list):' /proc/[0-9]*/task/*/status |
        awk -F '\t' '/Name:/ {name = $2} /Kthread:/ {kernel = $2} /Cpus_allowed/ {print $2, kernel, name}'
"""
INTERRUPTS = r"""
    for irq in /proc/irq/[0-9]*; do
        echo "$(cat $irq/smp_affinity_list) $(cat /sys/kernel/irq/${irq##*/}/actions)"
    done
"""


def run_pinned(name, *command, **spec):
    limits = {"limits": {"cpu": "2", "memory": "200Mi"}}
    app = {"name": "app", "image": tools.lab_settings()["image"], "command": command, "resources": limits}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [app], **spec}}
    kubectl("create", "-f", "-", stdin=json.dumps(pod))
    kubectl("wait", "--for=condition=Ready", "--timeout=180s", f"pod/{name}")


def test_on_an_isolated_node_only_containers_may_leave_the_reserved_cpus(tmp_path):
    (tmp_path / "kubelet.yaml").write_text("reservedSystemCPUs: 0-1")
    with tools.lab(*LEAN, "--isolated", f"--kubelet-config={tmp_path}/kubelet.yaml"):
        run_pinned("pinned", "tail", "-f", "/dev/null")
        threads = [line.split(maxsplit=2) for line in on_node(NODE, THREADS).splitlines()]
        interrupts = [line.partition(" ")[::2] for line in on_node(NODE, INTERRUPTS).splitlines()]
        run = Command(tmp_path, "behave", *locations(["CPU-03/2", "AUDIT-01/1"])).finish()
    assert {"systemd", "kubelet", "containerd", "sh", "kthreadd", "kswapd1"} <= {name for *_, name in threads}
    # The kernel lets nobody move a thread that is bound to one CPU, or the rescuer of a work queue.
    fixed = [each for each in threads if each[1] == "1" and (each[0].isdigit() or each[2].startswith("kworker/R-"))]
    assert [each for each in threads if each[0] != "0-1" and each not in fixed] == [["2-3", "0", "tail"]]
    # A disk has a queue for each CPU, whose interrupt the kernel manages.
    assert {cpus for cpus, device in interrupts if device and "-req." not in device} == {"0-1"}
    assert set(run.outcomes.values()) == {"passed"}, run.output


def test_the_audit_names_a_pinned_pod_in_gvisor_as_not_examined(tmp_path):
    with tools.lab(*LEAN, "--gvisor"):
        run_pinned("sandboxed", "sleep", "3600", runtimeClassName="gvisor")
        assert "Starting gVisor" in kubectl("exec", "sandboxed", "--", "dmesg")
        assert catalog.NFD_VERSION not in on_node(NODE, "ctr --namespace=k8s.io images list --quiet")
        run = Command(tmp_path, "behave", *locations(["AUDIT-01/1"])).finish()
    assert run.outcomes == {"AUDIT-01/1": "not-run"}, run.output
    assert "sandboxed" in run.results["AUDIT-01/1"]["reason"]


def test_a_users_own_kubelet_runs_and_none_of_its_faults_is_excused(tmp_path):
    """An older release stands in for the user's build. CPU-22 is otherwise a known fault."""
    (tmp_path / "kubelet").symlink_to(binaries.gather("1.31.4", None)["kubelet"])
    with tools.lab(*LEAN, f"--binaries={tmp_path}"):
        assert tools.objects("nodes")[0]["status"]["nodeInfo"]["kubeletVersion"] == "v1.31.4"
        run = Command(tmp_path / "run", "behave", *locations(["CPU-03/2", "CPU-22/1"])).finish()
    assert run.outcomes == {"CPU-03/2": "passed", "CPU-22/1": "failed"}, run.output
