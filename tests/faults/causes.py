"""Causes of jitter and of a failed restart. Each is a context, on the one node of an isolated lab."""

import json
from contextlib import contextmanager

from tests.faults.sabotage import written
from tests.onlab.strangers import Stranger, guaranteed
from tests.onlab.tools import KUBELET_CONFIG, kubectl, lab_settings, on_node, until

NODE = "worker-1"
DU, WEB = Stranger("du", NODE), Stranger("web", NODE)
HUGE_PAGES = "/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages"


def container(name="app", resources=None, command=("sleep", "36000")):
    return {"name": name, "image": lab_settings()["image"], "command": command, "resources": resources or {}}


def create(name, *containers, **spec):
    spec = {"nodeName": NODE, "hostNetwork": True, "terminationGracePeriodSeconds": 1, "containers": containers} | spec
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    kubectl("create", "-f-", stdin=json.dumps(pod))


def start(name, *containers, **spec):
    create(name, *containers, **spec)
    kubectl("wait", "--for=condition=Ready", "--timeout=180s", f"pod/{name}")


@contextmanager
def running(name, *containers, **spec):
    try:
        start(name, *containers, **spec)
        yield
    finally:
        kubectl("delete", "--ignore-not-found", f"pod/{name}")


@contextmanager
def undone_by(damage, repair, *arguments):
    on_node(NODE, damage, *arguments)
    try:
        yield
    finally:
        on_node(NODE, repair, *arguments)


@contextmanager
def ephemeral_container():
    """The kubelet leaves it on the CPUs that it later pins."""
    until(lambda: '"0-1,4-11"' in on_node(NODE, "cat /var/lib/kubelet/cpu_manager_state"), "du alone to be pinned")
    kubectl("debug", "web", "--container=debugger", f"--image={lab_settings()['image']}", "--", "sleep", "36000")
    until(lambda: "running" in json.dumps(WEB.pod["status"].get("ephemeralContainerStatuses")), "the debugger")
    with running("late", container(resources=guaranteed("2"))):
        yield


def empty_pod_resources():
    return running("empty", container(resources=guaranteed("2")), resources={})


def sibling_without_limits():
    return running("meshed", container(resources=guaranteed("2")), container("proxy"))


@contextmanager
def remote_memory():
    with written(NODE, f"{DU.cgroup}/cpuset.mems", "1"):
        kubectl("exec", "du", "--", "dd", "if=/dev/zero", "of=/dev/shm/table", "bs=1M", "count=8")
        yield
    kubectl("exec", "du", "--", "rm", "/dev/shm/table")


def edited_config():
    rename = 'sed -i "s/{}/{}/" "$1"'.format
    keys = ("reservedSystemCPUs", "reservedSystemCpus")
    return undone_by(rename(*keys), rename(*reversed(keys)), KUBELET_CONFIG)


def more_huge_pages():
    return written(NODE, HUGE_PAGES, "32")


def offline_cpu():
    return written(NODE, "/sys/devices/system/cpu/cpu11/online", "0")


@contextmanager
def label_removed():
    kubectl("label", "node", NODE, "pool-")
    try:
        yield
    finally:
        kubectl("label", "node", NODE, "pool=telco")


@contextmanager
def squeezed():
    spin = "for i in 1 2; do taskset -c 2 yes > /dev/null 2>&1 & done"
    kubectl("exec", "du", "--", "sh", "-c", spin)
    yield
    kubectl("exec", "du", "--", "killall", "yes")


def real_time_process():
    unit = "--unit=rogue --slice=rogue.slice -p CPUAffinity=3 -p CPUSchedulingPolicy=fifo -p CPUSchedulingPriority=10"
    return undone_by(f"systemd-run --collect {unit} sleep 36000", "systemctl stop rogue")


@contextmanager
def network_interrupt():
    irq = on_node(NODE, "grep -m1 -F input.0 /proc/interrupts").partition(":")[0].strip()
    with written(NODE, f"/proc/irq/{irq}/smp_affinity_list", "3"):
        yield


def roaming_sandbox():
    """It gets the affinity that containerd gives every sandbox."""
    move = 'for p in $(cat "$1"/../*/cgroup.procs); do grep -qs "$2" /proc/$p/cgroup || taskset -apc {} $p; done'.format
    return undone_by(f"{move('0-11')}; true", f"{move('0-1')}; true", WEB.cgroup, WEB.container_id)


@contextmanager
def inherited_affinity():
    """The runtime gets an affinity, as from CPUAffinity=0-1 on its unit."""
    move = "taskset -apc {} $(systemctl show -P MainPID containerd)".format
    with undone_by(move("0-1"), move("0-11")), running("heir", container(resources=guaranteed("3"))):
        yield


def half_a_core():
    return running("half", container(resources=guaranteed("1")))


def steered_packets():
    """To CPU 1, since the kernel takes the CPUs of nohz_full out of a mask."""
    card = on_node(NODE, "ls -d /sys/class/net/*/device").split()[0].removesuffix("/device")
    return written(NODE, f"{card}/queues/rx-0/rps_cpus", "2")
