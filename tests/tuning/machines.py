"""A tuned server's files, and the three ways in which its tuning is read."""

import subprocess
from types import SimpleNamespace

from behave.parser import parse_steps

from support.bundles.tree import Tree
from support.bundles.tuning import tuning_in
from support.errors import NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.profile import FACTS
from support.node import tuning
from support.node.probe import SCRIPTS
from tests.bundles.archives import Link

CPU = "sys/devices/system/cpu"
ROOT_PORT, UPSTREAM = "0000:00:01.0", "0000:01:00.0"
BRIDGE = "060400", "8086:2030"


def _config(control):
    """The configuration of a bridge whose second extended capability is ACS, if it has a control."""
    first = (0x0001 | (0 if control is None else 0x140) << 20).to_bytes(4, "little")
    acs = b"\x0d\0\1\0\x1f\0" + (control or 0).to_bytes(2, "little")
    return (b"\1" * 256 + first).ljust(0x140, b"\0") + acs.ljust(4096 - 0x140, b"\0")


def _device(path, kind, ids, driver="pcieport", width=16, control=None):
    folder, (vendor, device) = f"devices/pci0000:00/{'/'.join(path)}", ids.split(":")
    own = {"class": f"0x{kind}", "vendor": f"0x{vendor}", "device": f"0x{device}", "config": _config(control)}
    own |= {"current_link_width": width, "max_link_width": 16, "driver": Link(f"../../drivers/{driver}")}
    own |= dict.fromkeys(("current_link_speed", "max_link_speed"), "16.0 GT/s PCIe")
    return {f"sys/{folder}/{name}": text for name, text in own.items()} | {
        f"sys/bus/pci/devices/{path[-1]}": Link(f"../../../{folder}")
    }


def _interface(name, masks, device=None):
    own = {"mtu": 1500} | {f"queues/rx-{number}/rps_cpus": mask for number, mask in enumerate(masks)}
    own |= {f"queues/tx-{number}/xps_cpus": "1" for number in range(len(masks))}
    own |= {"device": Link(f"../../../bus/pci/devices/{device}")} if device else {}
    return {f"sys/devices/net/{name}/{file}": text for file, text in own.items()} | {
        f"sys/class/net/{name}": Link(f"../../devices/net/{name}")
    }


def _process(pid, name, cgroup, policy=0, priority=0):
    stat = f"{pid} ({name}) S {'0 ' * 36}{priority} {policy} 0"
    own = {"stat": stat, "comm": name, "status": f"Name:\t{name}", "cgroup": f"0::{cgroup}"}
    return {f"proc/{pid}/{file}": text for file, text in own.items()}


def server():
    files = {
        "proc/sys/kernel/numa_balancing": 0,
        "proc/sys/kernel/sched_rt_runtime_us": -1,
        "proc/sys/kernel/sem": "32000\t1024\t500",
        "proc/sys/kernel/tainted": 4096,
        "proc/sys/kernel/version": "#1 SMP PREEMPT_RT Debian",
        "proc/sys/vm/stat_interval": 10,
        "proc/sys/net/ipv4/tcp_fastopen_key": "hush1",
        "proc/sys/kernel/poweroff_cmd": "https://user:hush2@host/",
        "proc/swaps": "Filename\tType\tSize",
        "proc/meminfo": "MemTotal:  1000 kB\nSwapTotal:  0 kB",
        "proc/cpuinfo": "microcode\t: 0x2b000603\nmicrocode\t: 0x2b000603",
        "proc/schedstat": "version 15\ncpu0 0 0\ndomain0 3 0\ncpu1 0 0\ndomain0 3 0\ncpu2 0 0\ncpu3 0 0",
        "proc/irq/default_smp_affinity": "3",
        "proc/7/environ": b"TOKEN=hush3\0IRQBALANCE_BANNED_CPULIST=3\0",
        "etc/sysconfig/irqbalance": '#IRQBALANCE_BANNED_CPUS=f\nIRQBALANCE_BANNED_CPULIST="3"',
        "etc/tuned/active_profile": "realtime",
        "sys/kernel/mm/transparent_hugepage/enabled": "always madvise [never]",
        "sys/kernel/mm/ksm/run": 2,
        "sys/class/dmi/id/bios_version": "2.14.1",
        "sys/devices/system/clocksource/clocksource0/current_clocksource": "tsc",
        "sys/devices/virtual/workqueue/cpumask": "00000000,00000007",
        "sys/fs/cgroup/rt/cpuset.cpus.partition": "isolated",
        "sys/fs/cgroup/rt/cpuset.cpus.effective": "2-3",
        f"{CPU}/intel_pstate/no_turbo": 1,
    }
    for cpu in range(4):
        own = {"cpufreq/scaling_governor": "performance" if cpu > 1 else "powersave", "power/energy_perf_bias": 6}
        own["power/pm_qos_resume_latency_us"] = "n/a" if cpu == 3 else 0
        for number, latency in enumerate((0, 2, 133)):
            own[f"cpuidle/state{number}/latency"] = latency
            own[f"cpuidle/state{number}/disable"] = int(cpu == 2 and number == 2)
        files |= {f"{CPU}/cpu{cpu}/{name}": text for name, text in own.items()}
    for path, control in (([ROOT_PORT], 0x1D), ([ROOT_PORT, UPSTREAM], None), (["0000:00:02.0"], 0)):
        files |= _device(path, *BRIDGE, control=control)
    files |= _device(left := [ROOT_PORT, UPSTREAM, "0000:02:00.0"], *BRIDGE, control=0x1D)
    files |= _device(right := [ROOT_PORT, UPSTREAM, "0000:02:01.0"], *BRIDGE, control=0)
    files |= _device([*left, "0000:03:00.0"], "020000", "8086:1593", "ice", width=8)
    files |= _device([*right, "0000:04:00.0"], "030200", "10de:2330", "nvidia")
    files |= _device(["0000:00:02.0", "0000:05:00.0"], "010802", "144d:a822", "nvme")
    files[f"sys/devices/pci0000:00/{'/'.join(left)}/0000:03:00.0/sriov_numvfs"] = 8
    files |= _interface("lo", ["0"]) | _interface("ens1f0", ["1", "4"], "0000:03:00.0")
    files |= _process(1, "systemd", "/init.scope") | _process(2, "kthreadd", "/")
    files |= _process(7, "irqbalance", "/system.slice/irqbalance.service")
    return files | _process(8, "stalld", "/system.slice/stalld.service", policy=1, priority=10)


def probed(root, *queries):
    """Run the real script under this root."""
    text = (SCRIPTS / "library.sh").read_text().replace("/proc/1/root", str(root)) + tuning.SCRIPT.read_text()
    return subprocess.check_output(["sh", "-c", text, "probe", *tuning.arguments_for(queries)], text=True)


def node_with_tuning(answer, arguments=()):
    topology = SimpleNamespace(online=frozenset(range(4)))
    kubelet = SimpleNamespace(original_settings=SimpleNamespace(reserved_list=frozenset({0, 1})))
    inspector = SimpleNamespace(tuning=answer)
    node = NodeConfiguration(SimpleNamespace(name="a", topology=topology, kubelet=kubelet, inspector=inspector))
    vars(node)["_hardware"] = SimpleNamespace(kernel_arguments=list(arguments))
    return node


def live(root, **more):
    return node_with_tuning(lambda *queries: tuning.Tuning(probed(root, *queries)), **more)


def captured(root):
    answer = tuning.Tuning(tuning.Tuning(probed(root, *tuning.CAPTURED)).dump)
    return node_with_tuning(lambda *_: answer)


def copied(root):
    return node_with_tuning(lambda *queries: tuning_in(Tree.at(root), queries))


def matcher(phrase, *rows):
    """The first row is the table's heading."""
    (step,) = parse_steps("Then a table:\n" + "".join(f"| {row} |\n" for row in rows))
    return next(each for each in FACTS if each.phrase == f"these {phrase}").matcher(step.table)


def verdict(expectation, node):
    """Return "" for a pass, or else the findings, or why it was not run."""
    try:
        return "; ".join(each.text for each in expectation.judge(node).findings)
    except NotRun as reason:
        return f"not run: {reason}"
