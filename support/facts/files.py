"""A node's sysctls, and any other file in /proc or /sys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from support.cpu.cpulist import counted, parse_mask
from support.errors import BadInput, NotCaptured
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, judging, node_with, of_each, pairs_in
from support.facts.scales import Names, Numbers
from support.facts.sightings import seen
from support.facts.values import Scale, Wanted, stated
from support.matchers.base import Expectation
from support.node import globs
from support.node.tuning import Tuning
from support.redaction import Redacted
from support.report.text import some_names
from support.step_data import Table

SYSCTL_COLUMNS = Table(required=("name", "value"))
FILE_COLUMNS = Table(required=("path", "value"), optional=("line",))
# Those that tuning profiles set, and that do not follow from the size of a machine.
PROFILED = """
    kernel.hung_task_timeout_secs kernel.nmi_watchdog kernel.numa_balancing kernel.sched_rt_period_us
    kernel.sched_rt_runtime_us kernel.timer_migration kernel.watchdog net.core.busy_poll net.core.busy_read
    vm.dirty_background_ratio vm.dirty_ratio vm.stat_interval vm.swappiness vm.zone_reclaim_mode
""".split()  # noqa: SIM905
_MASK_FILE = re.compile(r".*/(cpumask|(default_)?smp_affinity|[rx]ps_cpus|rps_default_mask)")


class _Contents(Scale):
    """Text in which any white space is one space, and a number may be written in another way."""

    def why_no_bound(self, text: str) -> str | None:
        return Numbers().why_not(text) and super().why_no_bound(text)

    def is_same(self, text: str, found: Any) -> bool:
        return " ".join(text.split()) == found or (text.startswith("0x") and Numbers().is_same(text, found))

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        return Numbers().ordered(text, found) or super().ordered(text, found)


class _Masks(Names):
    """Masks of CPUs, which the kernel pads with zeros."""

    def why_not(self, text: str) -> str | None:
        return None if re.fullmatch(r"(?i)(0x)?[0-9a-f]+(,[0-9a-f]+)*", text) else "it is a hexadecimal mask of CPUs"

    def is_same(self, text: str, found: Any) -> bool:
        with suppress(ValueError):
            return parse_mask(text) == parse_mask(found)
        return False


def value_in(text: str | None, line: str = "") -> str | None:
    """Return a file's value: the choice in brackets if it lists several, or what follows a line's name."""
    if text is None or isinstance(text, Redacted):
        return text
    if line:
        values = [each.strip() for each in re.findall(rf"(?m)^ *{re.escape(line)}(?: *[:=]| |$)(.*)", text)]
        if not values:
            return None
        text = " ".join(dict.fromkeys(each.removesuffix(" kB") for each in values))
    chosen = re.fullmatch(r"(?:[\w+-]+ )*\[([\w+-]+)\](?: [\w+-]+)*", text := " ".join(text.split()))
    return chosen[1] if chosen else text


@dataclass(frozen=True)
class _Row:
    glob: str
    line: str
    wanted: Wanted
    is_sysctl: bool

    @classmethod
    def of(cls, glob: str, cell: str, line: str = "", is_sysctl: bool = False) -> "_Row":
        globs.require_readable(glob)
        scale = _Masks() if _MASK_FILE.fullmatch(glob) else _Contents()
        return cls(glob, line, Wanted.of(cell, scale, _sysctl_name(glob) if is_sysctl else glob), is_sysctl)

    def title(self, path: str) -> str:
        return f"the sysctl {_sysctl_name(path)}" if self.is_sysctl else f"{self.line}{self.line and ' in '}{path}"

    def complaints(self, tuning: Tuning) -> Remarks:
        paths, is_whole = tuning.paths(self.glob), tuning.is_whole(self.glob)
        name = _sysctl_name(self.glob) if self.is_sysctl else self.title(self.glob)
        with judging(paths, lambda path: value_in(tuning.text(path), self.line), self.wanted) as judged:
            for each in judged.observed(name, lambda found: counted(len(found), "file")):
                yield replace(each, steady=each.steady and self.is_sysctl)  # Another file may be a counter.
            for value, found in list(judged.wrong.items())[:8]:
                title = some_names([self.title(path) for path in found], 3)
                yield f"lacks {title}" if value is None else f"has {title} at {value[:200]!r}, not {self.wanted}"
        if not is_whole:
            raise NotCaptured(f"a full list of {self.glob}" if paths else self.glob)
        if not paths:
            yield (observed := seen(name, None, self.wanted))
            if observed.wrong:
                yield f"lacks {self.title(self.glob)}"


def _has(what: str, rows: list[_Row]) -> Expectation[NodeConfiguration]:
    queries = [row.glob for row in rows]
    complaints = of_each(rows, lambda node, row: row.complaints(node.tuning(*queries)))
    return node_with(f"these {what}s", f"wrong-{what}", (row.title(row.glob) for row in rows), complaints)


def sysctl_path(name: str) -> str:
    """Return a sysctl's file. As for sysctl(8), a slash stands for a dot in an interface's name."""
    if not re.fullmatch(r"\w+[./]\S+", name):
        raise BadInput(f"{name!r} is not the name of a sysctl, such as vm.stat_interval")
    return f"/proc/sys/{name if re.match(r'[^.]*/', name) else _swapped(name)}"


def _sysctl_name(path: str) -> str:
    return _swapped(path.removeprefix("/proc/sys/"))


def _swapped(text: str) -> str:
    return text.translate(str.maketrans("./", "/."))


def has_sysctls(rows: Rows) -> Expectation[NodeConfiguration]:
    pairs = pairs_in(rows, SYSCTL_COLUMNS).items()
    return _has("sysctl", [_Row.of(sysctl_path(name), cell, is_sysctl=True) for name, cell in pairs])


def has_files(rows: Rows) -> Expectation[NodeConfiguration]:
    return _has("file", [_Row.of(row["path"], row["value"], row.get("line") or "") for row in rows])


def _sysctl_row(node: NodeConfiguration, name: str) -> Iterator[tuple[str, str]]:
    if (value := value_in(node.tuning(*map(sysctl_path, PROFILED)).text(sysctl_path(name)))) is not None:
        yield name, stated(value)


SYSCTLS = Fact("Sysctls", "these sysctls", SYSCTL_COLUMNS, has_sysctls, of_each(PROFILED, _sysctl_row))
FILES = Fact("Files", "these files", FILE_COLUMNS, has_files, lambda node: ())
