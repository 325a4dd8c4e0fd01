"""The settings that each CPU has: its power management, and the kernel's work that may reach it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from support.cpu.cpulist import Cpus, format_list, named, parse_list, parse_mask, union
from support.errors import BadInput, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, judging, mismatch, node_with, of_each, parsing, require_known
from support.facts.idle_states import RESUME_LATENCY, idle_latency, resume_limit
from support.facts.interfaces import steered_cpus
from support.facts.processes import processes_of
from support.facts.scales import SWITCH, Choices, CpuLists, Names, Numbers, switch
from support.facts.values import AT_MOST, Scale, Wanted, cell_for
from support.matchers.base import Expectation
from support.node.tuning import CPU, RECORDS
from support.report.grouping import group_by
from support.step_data import Table

COLUMNS = Table(required=("setting", "value"), optional=("CPUs",))
OWN_COLUMNS = Table(required=COLUMNS.required)
GROUPS: dict[str, Callable[[NodeConfiguration], Cpus]] = {
    "all": lambda node: node.topology.online,
    "reserved": lambda node: node.reserved_cpus,
    "unreserved": lambda node: node.topology.online - node.reserved_cpus,
}
Reader = Callable[[NodeConfiguration], Callable[[int], str | None]]


def _file(name: str, meaning: Callable[[str | None], str | None] = lambda text: text) -> Reader:
    return lambda node: lambda cpu: meaning(node.tuning(f"{CPU}/cpu*/{name}").text(f"{CPU}/cpu{cpu}/{name}"))


def _on_for(cpus_of: Callable[[NodeConfiguration], Cpus]) -> Reader:
    def read(node: NodeConfiguration) -> Callable[[int], str]:
        cpus = cpus_of(node)
        return lambda cpu: switch(cpu in cpus)

    return read


def _required(node: NodeConfiguration, path: str) -> str:
    if (text := node.tuning(path).text(path)) is None:
        raise NotRun(f"the kernel of {node.name} has no {path}")
    return text


def _mask(path: str) -> Reader:
    return _on_for(lambda node: parse_mask(_required(node, path)))


def _balanced(node: NodeConfiguration) -> Cpus:
    """The scheduler balances load over the CPUs that are in one of its domains."""
    return Cpus(map(int, re.findall(r"(?m)^cpu(\d+) .*\ndomain", _required(node, "/proc/schedstat"))))


def _open_to_irqbalance(node: NodeConfiguration) -> Cpus:
    """It takes its mask, or else its list, or else keeps off the CPUs that the kernel isolates."""
    if not any(each.name == "irqbalance" for each in processes_of(node)):
        return Cpus()
    isolating = (f"{CPU}/isolated", f"{CPU}/nohz_full")
    tuning, found = node.tuning("irqbalance", *isolating), []
    if not (lines := tuning.record("irqbalance")):
        raise NotRun(f"{RECORDS['irqbalance']} on {node.name} cannot be read")
    for line in lines:
        banned = dict(re.findall(r"IRQBALANCE_BANNED_(\w+)=(\S+)", line))
        if "CPUS" in banned:
            found.append(parse_mask(banned["CPUS"]))
        elif "CPULIST" in banned:
            found.append(parse_list(banned["CPULIST"]))
        else:
            found.append(union(parse_list((tuning.known_text(each) or "").replace("(null)", "")) for each in isolating))
    return union(node.topology.online - each for each in found)


def _partition(node: NodeConfiguration) -> Callable[[int], str]:
    lines = (line.partition(" ") for line in node.tuning("partitions").record("partitions"))
    kinds = {cpu: kind for kind, _, cpus in lines for cpu in parse_list(cpus)}
    return lambda cpu: kinds.get(cpu, "member")


SETTINGS: dict[str, tuple[Scale, Reader]] = {
    "governor": (Names(), _file("cpufreq/scaling_governor")),
    "frequency driver": (Names(), _file("cpufreq/scaling_driver")),
    "maximum frequency": (Numbers("kHz"), _file("cpufreq/scaling_max_freq")),
    "energy bias": (Numbers(), _file("power/energy_perf_bias")),
    "energy preference": (Names(), _file("cpufreq/energy_performance_preference")),
    "idle latency": (Numbers("microseconds"), idle_latency),
    "resume latency limit": (Numbers("microseconds"), _file(RESUME_LATENCY, resume_limit)),
    "new interrupts": (SWITCH, _mask("/proc/irq/default_smp_affinity")),
    "irqbalance": (SWITCH, _on_for(_open_to_irqbalance)),
    "work queues": (SWITCH, _mask("/sys/devices/virtual/workqueue/cpumask")),
    "RPS": (SWITCH, _on_for(steered_cpus)),
    "load balancing": (SWITCH, _on_for(_balanced)),
    "cpuset partition": (Choices(("member", "root", "isolated")), _partition),
}


@dataclass(frozen=True)
class _Row:
    setting: str
    wanted: Wanted
    cpus: str  # A group or a list.

    @classmethod
    def of(cls, row: Mapping[str, str], cpus: str) -> "_Row":
        require_known(setting := row["setting"], SETTINGS, "setting")
        if cpus not in GROUPS and CpuLists().why_not(cpus):
            raise BadInput(f"the CPUs cannot be {cpus!r}: write {', '.join(GROUPS)}, or a list such as 2-11")
        return cls(setting, Wanted.of(row["value"], SETTINGS[setting][0], setting), cpus)

    def __str__(self) -> str:
        return f"{self.setting} of {self.cpus} CPUs" if self.cpus in GROUPS else f"{self.setting} of CPUs {self.cpus}"

    def complaints(self, node: NodeConfiguration, name: str) -> Remarks:
        cpus = GROUPS[self.cpus](node) if self.cpus in GROUPS else parse_list(self.cpus)
        if not cpus:
            yield f"has no {self.cpus} CPUs"
        if absent := cpus - node.topology.online:
            yield f"does not have {named(absent)} online"
        with parsing(node), judging(sorted(cpus - absent), SETTINGS[self.setting][1](node), self.wanted) as judged:
            yield from judged.observed(name, lambda found: named(Cpus(found)))
            for value, found in judged.wrong.items():
                yield mismatch(self.setting, value, self.wanted, f" on {named(Cpus(found))}")


def has_cpu_settings(rows: Rows, cpus: Cpus | None = None) -> Expectation[NodeConfiguration]:
    """Match a node whose CPUs have these settings: the given CPUs, or else those that each row names."""
    wanted = [_Row.of(row, (row.get("CPUs") or "all") if cpus is None else format_list(cpus)) for row in rows]
    names = {row: str(row) if cpus is None else f"{row.setting} of the container's CPUs" for row in wanted}
    complaints = of_each(wanted, lambda node, row: row.complaints(node, names[row]))
    return node_with("these CPU settings", "wrong-cpu-setting", map(str, wanted), complaints)


def no_slower_idle_state(microseconds: int, cpus: str = "all") -> list[dict[str, str]]:
    """Return the table that says so."""
    return [{"setting": "idle latency", "value": f"{AT_MOST} {microseconds}", "CPUs": cpus}]


def _rows(node: NodeConfiguration, setting: str) -> Iterator[tuple[str, str, str]]:
    scale, reader = SETTINGS[setting]
    with parsing(node):
        value_of = reader(node)
        groups = group_by(sorted(node.topology.online), value_of)
    for value, cpus in groups.items():
        if cell := cell_for([value], scale):
            yield setting, cell, "all" if len(groups) == 1 else format_list(cpus)


CPU_SETTINGS = Fact("CPU settings", "these CPU settings", COLUMNS, has_cpu_settings, of_each(SETTINGS, _rows))
