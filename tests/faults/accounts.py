"""Faults that only an account shows. Each is a context, and yields a way to follow a remedy that is no command."""

import json
import re
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tests.faults.causes import DU, NODE, WEB, undone_by
from tests.faults.loads import FOLDER, LOAD, in_cgroup, inside, interrupt_on_cpu_0, pod, traffic, unit, with_loads
from tests.faults.sabotage import written
from tests.onlab.strangers import Stranger, guaranteed
from tests.onlab.tools import kubectl, on_node, until

VICTIM = Stranger("victim", NODE)
RPS_MASK = "/sys/class/net/eth0/queues/rx-0/rps_cpus"


@dataclass(frozen=True)
class Fault:
    damage: Callable
    first: str  # A pattern for the first finding of `show`.
    case: str | None = None  # The audit's scenario that must say the same.
    pod: str | None = None  # The one to ask about. Without it, the node.
    findings: int = 1
    settles: bool = False  # A container that starts may look the same.

    @property
    def name(self):
        return self.damage.__name__


def follow(remedy):
    """Do on the node what a remedy says, to the letter."""
    if found := re.search(r'write "(.*)" to (\S+)$', remedy):
        on_node(NODE, 'echo "$1" > "$2"', *found.groups())
    else:
        on_node(NODE, re.search("`(.*)`", remedy)[1])


@contextmanager
def victim(*containers, mended=None):
    """A pod, and the way to replace it by one with the `mended` containers."""
    with ExitStack() as stack:
        stack.enter_context(pod("victim", *containers))

        def mend():
            stack.close()
            stack.enter_context(pod("victim", *(mended or containers)))

        yield mend


@contextmanager
def container_that_outlives_containerd():
    """The runtime cannot list the processes of a threaded cgroup, and takes the container for dead at its start."""
    with victim(with_loads(guaranteed("2"))):
        old = VICTIM.container_id
        on_node(NODE, 'mkdir "$1/t"; echo threaded > "$1/t/cgroup.type"; systemctl restart containerd', VICTIM.cgroup)
        until(lambda: VICTIM.container_id != old and "running" in json.dumps(VICTIM.pod["status"]), "a new container")
        try:
            yield
        finally:
            on_node(NODE, 'systemctl kill --signal=KILL "cri-containerd-$1.scope" || true', old)


@contextmanager
def other_cgroup_driver():
    switch = (
        "sed -i 's/SystemdCgroup = .*/SystemdCgroup = {}/' /etc/containerd/config.toml; systemctl restart containerd"
    )
    with ExitStack() as driver:
        driver.enter_context(undone_by(switch.format("false"), switch.format("true")))
        with victim(with_loads(guaranteed("2"))) as recreate:
            yield lambda: (driver.close(), recreate())


@contextmanager
def huge_pages_taken():
    asks = guaranteed("1")
    asks["limits"]["hugepages-2Mi"] = "16Mi"
    with ExitStack() as hog:
        hog.enter_context(unit("hog", f"exec {LOAD} huge 32"))
        with victim(with_loads(asks)):
            yield hog.close


@contextmanager
def memory_taken():
    with victim(with_loads({"requests": {"memory": "1500Mi"}})), ExitStack() as hog:
        available = "awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo"
        hog.enter_context(unit("hog", f"exec {LOAD} hold {int(on_node(NODE, available)) - 1200}"))
        until(lambda: int(on_node(NODE, available)) < 1300, "the memory to be taken")
        yield hog.close


def quota_on_a_pod():
    """Not on its QoS class, whose files the kubelet has systemd write again each minute."""
    return written(NODE, f"{WEB.cgroup}/../cpu.max", "20000 100000")


@contextmanager
def card_removed():
    with victim(with_loads({"limits": {"nodespec.test/nic": "1"}})) as recreate:
        checkpoint = json.loads(on_node(NODE, "cat /var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"))
        uid = VICTIM.pod["metadata"]["uid"]
        (entry,) = (each for each in checkpoint["Data"]["PodDeviceEntries"] if each["PodUID"] == uid)
        ((address,),) = entry["DeviceIDs"].values()
        with ExitStack() as gone:
            remove, rescan = 'echo 1 > "/sys/bus/pci/devices/$1/remove"', "echo 1 > /sys/bus/pci/rescan"
            gone.enter_context(undone_by(remove, rescan, address))
            yield lambda: (gone.close(), recreate())


def exec_probe():
    def probed(handler):
        probe = {"periodSeconds": 1, "timeoutSeconds": 30} | handler
        return with_loads(guaranteed("2"), "httpd -f -p 8123", readinessProbe=probe)

    by_tcp = probed({"tcpSocket": {"port": 8123}})
    return victim(probed({"exec": {"command": [LOAD, "burn", "0.5"]}}), mended=[by_tcp])


@contextmanager
def reclaim_at_the_limit():
    def reader(memory):
        script = f"sh -c 'while :; do cat {FOLDER}/file > /dev/null; usleep 50000; done'"
        return with_loads({"limits": {"cpu": "2", "memory": memory}}, script)

    fill = f"dd if=/dev/zero of={FOLDER}/file bs=1M count=48 oflag=direct"
    with undone_by(fill, f"rm {FOLDER}/file"), victim(reader("24Mi"), mended=[reader("80Mi")]) as mend:
        yield mend


@contextmanager
def steered_traffic():
    with interrupt_on_cpu_0(), written(NODE, RPS_MASK, "c"), traffic():
        yield lambda: on_node(NODE, f"echo 1 > {RPS_MASK}")


@contextmanager
def real_time_poller():
    schedule = 'for pid in $(cat "$1/cgroup.procs"); do ! grep -qx yes /proc/$pid/comm || chrt {} $pid; done'.format
    everywhere = "while :; do echo 1 > /proc/sys/vm/stat_refresh; sleep 0.1; done"
    with inside("du", "taskset -c 3 yes"), unit("queuer", everywhere, "AllowedCPUs=0"):
        on_node(NODE, schedule("-f -p 10"), DU.cgroup)
        yield lambda: on_node(NODE, schedule("-o -p 0"), DU.cgroup)


def short_lived_processes():
    return unit("brief", "while :; do ls / > /dev/null; sleep 0.02; done", "CPUAffinity=2")


@contextmanager
def two_thieves():
    """containerd may run only on a pinned CPU, where it answers the kubelet."""
    bind = 'taskset -apc {} "$(systemctl show --value -p MainPID containerd)"'.format
    with (
        undone_by(bind("2"), bind('"$(cat /sys/devices/system/cpu/online)"')),
        unit("a-lot", f"exec {LOAD} spin 0.997", "CPUAffinity=3"),
    ):
        yield


@contextmanager
def unmapping_thread():
    with ExitStack() as load:
        load.enter_context(inside("du", f"{LOAD} unmap"))
        yield lambda: (load.close(), load.enter_context(inside("du", f"{LOAD} spin 0.9")))


@contextmanager
def thief_beside(sidecar):
    with (
        victim(with_loads(guaranteed("2")), sidecar),
        unit("thief", f"exec {LOAD} spin 0.2", f"CPUAffinity={VICTIM.cpus.split('-')[0]}"),
    ):
        yield


def throttled_sidecar():
    """It never rests: a rest grows with the time spent throttled, and can outlast a sample."""
    return thief_beside(with_loads({"limits": {"cpu": "50m", "memory": "20Mi"}}, f"{LOAD} spin 1", name="sidecar"))


def idle_sidecar():
    return thief_beside(with_loads({"limits": {"cpu": "700m", "memory": "20Mi"}}, f"{LOAD} overrun", name="sidecar"))


@contextmanager
def thief_in_a_limited_pod():
    parent = DU.cgroup.rpartition("/")[0]
    with written(NODE, f"{parent}/memory.high", "40M"), in_cgroup(f"{parent}/thief", f"taskset -c 2 {LOAD} spin 0.9"):
        yield


@contextmanager
def two_units_that_may_run_anywhere():
    """Only their short-lived processes are bound, so no counter tells which of them is on the pinned CPU."""
    loop = f"while :; do taskset -c {{}} {LOAD} burn 0.05; sleep 0.05; done".format
    with unit("near", loop(2)), unit("far", loop(8)):
        yield


def pinned_cpu_offline():
    return written(NODE, "/sys/devices/system/cpu/cpu3/online", "0")


@contextmanager
def left_by_an_exec():
    with victim(with_loads(guaranteed("1"), f"{LOAD} spin 0.6")):
        kubectl("exec", "victim", "--", "sh", "-c", f"{LOAD} spin 0.9 > /dev/null 2>&1 &")
        yield


FAULTS = [
    Fault(
        container_that_outlives_containerd,
        r"the container app \(\w+\) in default/victim is neither a container that the API knows .* the pinned CPUs",
        "AUDIT-08/1",
        settles=True,
    ),
    Fault(other_cgroup_driver, "the runtime has put default/victim/app outside its pod's cgroup", "AUDIT-09/1"),
    Fault(quota_on_a_pod, "cpu.max of the pod default/web is 20000 100000, .* 50000 100000", "AUDIT-09/2"),
    Fault(huge_pages_taken, "hog.service holds 64 MiB of huge pages: 0 .* yet to take 20 MiB", "AUDIT-09/3"),
    Fault(memory_taken, "hog.service holds .* pods have yet to take"),
    Fault(card_removed, r"nodespec.test/nic \S+ is no PCI device of the node any more", "AUDIT-09/4"),
    Fault(exec_probe, r"the exec probe of default/victim/app took \d+% of a CPU", pod="victim", settles=True),
    Fault(left_by_an_exec, "what an exec has left in default/victim/app took", settles=True),
    Fault(short_lived_processes, r"brief.service took \d+% of CPU 2 .* with short-lived processes", "AUDIT-10/1"),
    Fault(two_thieves, r"a-lot.service took \d+% of CPU 3", findings=2),
    Fault(steered_traffic, "the interface eth0 has an RPS mask .* NET_RX ran there", "AUDIT-10/2"),
    Fault(unmapping_thread, "default/du/app has sent .* TLB shootdowns .* itself", pod="du"),
    Fault(reclaim_at_the_limit, "victim/app stalled in reclaim at its.* memory limit of 24 MiB", "AUDIT-10/3"),
    Fault(real_time_poller, r"default/du/app starves (ksoftirqd/3 .*)?kworker/3:\d.* under SCHED_FIFO", "AUDIT-10/4"),
    Fault(throttled_sidecar, r"thief.service took \d+% of CPU", pod="victim", findings=2),
    Fault(pinned_cpu_offline, "CPU 3 is offline, and pinned to default/du/app", "AUDIT-01/1"),
]
