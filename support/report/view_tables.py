"""A node's view as short tables of text, which the terminal and the HTML report both render."""

from dataclasses import dataclass

from support.cpu.cpulist import counted, format_list
from support.report.grouping import group_by
from support.report.text import size, some_names
from support.report.view import ContainerView, CpuView, DeviceView, NodeView

MOST_ROWS = 15
LEAST_SHARE = 0.005
_NOUNS = {
    "container": ("container", "containers"),
    "sandbox": ("sandbox", "sandboxes"),
    "stray": ("stray", "strays"),
    "host": ("host unit", "host units"),
    "kernel": ("kernel thread", "kernel threads"),
    "interrupt": ("interrupt", "interrupts"),
}


@dataclass(frozen=True)
class ViewTable:
    """A title, the heading of each column, the rows, and the number of rows that were left off."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    more: int


def tables(view: NodeView) -> list[ViewTable]:
    """Return the tables that have a row."""
    sample = f"in {view.sample_seconds:.1f} s" if view.sample_seconds else ""
    where = "its CPUs" if view.pod else "each CPU"
    found = [
        _table("Containers", "name|CPUs|memory nodes|remote pages|quota|throttled|devices", _containers(view), 64),
        _table(
            f"Where the time went {sample}{', traced' if view.traced else ''}", "CPU|share|went to", _uses(view), 64
        ),
        _table(f"What containers waited for {sample}", "container|a CPU|its quota|reclaim|swap|I/O", _waits(view)),
        _table(f"Who may run on {where}", "CPUs|who|", _visitors(view)),
        _table(f"Who did run {sample}", "CPU|ran|waited|thread|of", _threads(view)),
        _table(f"Interrupts {sample}", "CPUs|count|interrupt", _interrupts(view)),
    ]
    if not view.pod:
        found += [
            _table("Memory", "NUMA node|CPUs|memory|free|huge pages", _memory(view), 64),
            _table("PCI devices", "NUMA node|count|kind|id|driver|addresses", _devices(view)),
        ]
    return [table for table in found if table.rows]


def _table(title: str, columns: str, rows: list[list[str]], most: int = MOST_ROWS) -> ViewTable:
    return ViewTable(title, columns.split("|"), rows[:most], len(rows[most:]))


def _cpus(container: ContainerView) -> str:
    if not container.pinned:
        return f"{format_list(container.cpus)} (shared)"
    shared = f" and {format_list(container.shared_cpus)} (shared)" if container.shared_cpus else ""
    pinner = "" if container.pinned_by in (None, "the kubelet") else f", by {container.pinned_by}"
    return format_list(container.cpus) + shared + pinner


def _containers(view: NodeView) -> list[list[str]]:
    return [
        [
            each.name,
            _cpus(each),
            format_list(each.memory_nodes),
            "-" if each.remote_pages is None else f"{each.remote_pages:.0%}",
            "none" if each.quota is None else f"{each.quota:g} CPU",
            counted(each.throttled_periods, "period") if each.throttled_periods else "never",
            some_names(each.devices, 2) or "-",
        ]
        for each in view.containers
    ]


def _uses(view: NodeView) -> list[list[str]]:
    """Return the rows of each pinned CPU, first of those on which others took the most."""

    def lost(cpu: CpuView) -> float:
        return sum(each.share for each in cpu.time if each.kind not in ("threads", "processes", "idle"))

    rows = []
    for cpu in sorted(view.cpus, key=lambda cpu: (-round(lost(cpu), 2), cpu.number)):
        shown = [each for each in cpu.time if each.share >= LEAST_SHARE]
        rows += [[str(cpu.number), f"{each.share:.1%}", each.name] for each in shown]
    return rows


def _waits(view: NodeView) -> list[list[str]]:
    rows = []
    for each in view.containers:
        if (waited := each.waited) and max(
            shares := (waited.cpu, waited.quota, waited.reclaim, waited.swap, waited.io)
        ) >= LEAST_SHARE:
            bounds = ("", "", *("" if waited.measured or not share else "up to " for share in shares[2:]))
            rows.append((sum(shares), [each.name, *(f"{a}{b:.1%}" for a, b in zip(bounds, shares, strict=True))]))
    return [row for _, row in sorted(rows, reverse=True)]


def _visitors(view: NodeView) -> list[list[str]]:
    return [
        [
            format_list(each.cpus),
            f"{len(each.names)} {_NOUNS[each.kind][bool(each.names[1:])]}",
            some_names(each.names, 3),
        ]
        for each in view.may_run
    ]


def _threads(view: NodeView) -> list[list[str]]:
    return [
        [
            str(each.cpu),
            f"{each.ran:.1%}",
            f"{each.waited:.1%}",
            f"{each.name} ({', '.join(filter(None, [str(each.id), each.real_time]))})",
            each.owner,
        ]
        for each in view.threads
    ]


def _interrupts(view: NodeView) -> list[list[str]]:
    return [
        [format_list(each.counts), str(sum(each.counts.values())), f"{each.id} {each.name}"] for each in view.interrupts
    ]


def _memory(view: NodeView) -> list[list[str]]:
    return [
        [
            str(each.number),
            format_list(cpu.number for cpu in view.cpus if cpu.numa_node == each.number) or "none",
            size(each.memory),
            size(each.free),
            ", ".join(
                f"{pool.free} of {pool.total} free ({name.removeprefix('hugepages-')})"
                for name, pool in each.huge_pages.items()
                if pool.total
            )
            or ("none" if each.huge_pages else "-"),
        ]
        for each in view.numa_nodes
    ]


def _devices(view: NodeView) -> list[list[str]]:
    def kind_of(each: DeviceView) -> tuple[str, str, str, str]:
        return "unknown" if each.numa_node is None else str(each.numa_node), each.kind, each.id, each.driver or "-"

    return [
        [numa_node, str(len(alike)), *kind, some_names([each.address for each in alike], 2)]
        for (numa_node, *kind), alike in sorted(group_by(view.devices, kind_of).items())
    ]
