"""How a node is tuned: the queries that probes/tuning.sh answers, and its answer."""

import re
from collections.abc import Iterable
from functools import cached_property

from support import redaction
from support.errors import NotCaptured, NotRun, SuiteError
from support.node import globs
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS

SCRIPT = SCRIPTS / "tuning.sh"
MOST_FILES = 100_000
CPU, NET, PCI = "/sys/devices/system/cpu", "/sys/class/net", "/sys/bus/pci/devices"
# The queries that are not globs, each in words that follow "the bundle lacks".
RECORDS = {
    "links": "the network interfaces and PCI devices",
    "queues": "the network interfaces' queues",
    "firmware": "the network cards' firmware",
    "acs": "the PCI bridges' configuration",
    "processes": "the host's processes",
    "irqbalance": "irqbalance's settings",
    "partitions": "the cpuset partitions",
    "microcode": "/proc/cpuinfo",
    "latency": "/dev/cpu_dma_latency",
    "tuned": "/etc/tuned/active_profile",
}


def _under(folder: str, names: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}" for name in names.split())


# Those that a capture keeps. They answer each fact, and the usual sysctls and files.
CAPTURED = (
    *_under("/proc/sys", "kernel/* kernel/*/* vm/* fs/* fs/inotify/* fs/mqueue/* user/* net/*/*"),
    *_under("/proc/sys/net", "ipv[46]/conf/all/* ipv[46]/conf/default/* ipv[46]/neigh/default/*"),
    *_under("/proc", "swaps schedstat version meminfo irq/default_smp_affinity"),
    *_under("/sys/kernel", "realtime mm/ksm/* mm/transparent_hugepage/* mm/transparent_hugepage/khugepaged/*"),
    *_under("/sys/devices", "virtual/workqueue/cpumask virtual/workqueue/*/cpumask"),
    *_under("/sys/devices/system", "clocksource/*/current_clocksource machinecheck/*/ignore_ce"),
    *_under("/sys", "bus/workqueue/devices/*/cpumask class/dmi/id/bios_*"),
    *_under(CPU, "isolated nohz_full smt/* cpuidle/* intel_pstate/* cpufreq/boost vulnerabilities/*"),
    *_under(f"{CPU}/cpu*", "online power/energy_perf_bias power/pm_qos_resume_latency_us"),
    *_under(f"{CPU}/cpu*/cpufreq", "scaling_governor scaling_driver scaling_m??_freq energy_performance_preference"),
    *_under(f"{CPU}/cpu*/cpuidle/state*", "name latency disable"),
    *_under(f"{NET}/*", "mtu device/sriov_numvfs queues/rx-*/rps_cpus queues/tx-*/xps_cpus"),
    *_under(f"{PCI}/*", "class vendor device current_link_* max_link_*"),
    *RECORDS,
)


def arguments_for(queries: Iterable[str]) -> list[str]:
    """Return the script's arguments."""
    return [globs.CLOSED_FILES, str(MOST_FILES + 1), *queries]


class Tuning:
    """The answer to some queries. Only for a query that was asked does a missing file mean that the node has none."""

    def __init__(self, dump: str) -> None:
        self._files = NodeFiles(dump)
        self._asked = self._lines("asked")
        self._listed = dict.fromkeys(self._lines("listed"))
        self._matches: dict[str, list[str]] = {}
        if len(self._lines("listed")) > MOST_FILES:
            raise SuiteError(f"more than {MOST_FILES:,} files match {', '.join(self._asked[:3])}")

    @cached_property
    def dump(self) -> str:
        """The answer as text, without its secrets."""
        texts = {name: "\n".join(self._lines(name)) for name in ("asked", "listed", *RECORDS) if self._lines(name)}
        texts |= {path: str(self.text(path)) for path in self._listed if self._files.get(path) is not None}
        return "".join(f"{name}\t{line}\n" for name, text in texts.items() for line in text.split("\n"))

    def is_whole(self, glob: str) -> bool:
        """Return whether the node had no other files like this than those that `paths` returns."""
        return glob in self._listed or any(globs.is_within(glob, each) for each in self._asked)

    def paths(self, glob: str) -> list[str]:
        if not globs.has_wildcard(glob):
            return [glob] if glob in self._listed else []
        if glob not in self._matches:
            self._matches[glob] = [path for path in self._listed if globs.matches(path, glob)]
        return self._matches[glob]

    def text(self, path: str) -> str | None:
        """Return a file's text, or None if the node has no such file. Raises NotRun if neither is known."""
        if not self.is_whole(path):
            raise NotCaptured(path)
        if path not in self._listed:
            return None
        if (text := self._files.get(path)) is None:
            why = "it may be secret or disturb the node"
            why = why if re.search(globs.CLOSED_FILES, path) else "it gives no text, over 1 MiB, or only to root"
            raise NotRun(f"{path} is not read: {why}")
        if "\n" in text or len(text) > 4096:
            return redaction.free_text(text)
        return redaction.Redacted.of(text) if redaction.is_secret("", text) else text.strip()

    def known_text(self, path: str) -> str | None:
        """Return a file's text, or None if there is none here, for whatever reason."""
        return self.text(path) if self._files.get(path) is not None else None

    def has(self, record: str) -> bool:
        return record in self._asked

    def record(self, name: str) -> list[str]:
        """Return the lines of a query that is not a glob. Raises NotCaptured."""
        if not self.has(name):
            raise NotCaptured(RECORDS[name])
        return self._lines(name)

    def pairs(self, name: str) -> dict[str, str]:
        """Return the rest of each line of a record, by its first word."""
        return {key: rest.strip() for key, _, rest in (line.partition(" ") for line in self.record(name))}

    @cached_property
    def links(self) -> dict[str, str]:
        """The target of each link to or from a network interface or a PCI device."""
        return self.pairs("links")

    @cached_property
    def queues(self) -> dict[tuple[str, str], list[str]]:
        """The folders of the queues, by interface and by `rx` or `tx`."""
        found: dict[tuple[str, str], list[str]] = {}
        for path in self.record("queues"):
            interface, _, queue = path.removeprefix(f"{NET}/").partition("/queues/")
            found.setdefault((interface, queue[:2]), []).append(path)
        return found

    def driver(self, device: str) -> str | None:
        """Return the driver of a device's folder. Only a copy, for which no glob was asked, may lack that link."""
        if not (target := self.links.get(f"{device}/driver")) and not any(map(globs.has_wildcard, self._asked)):
            raise NotCaptured(f"{device}/driver")
        return target and target.rpartition("/")[2]

    def _lines(self, name: str) -> list[str]:
        text = self._files.get(name)
        return [] if text is None else text.split("\n")
