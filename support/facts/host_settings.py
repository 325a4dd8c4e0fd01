"""The settings that a node has once: of its memory, kernel, clock, power and firmware."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from support.errors import NotCaptured
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, mismatch, node_with, of_each, pairs_in
from support.facts.files import value_in
from support.facts.scales import SWITCH, Choices, Names, Numbers, Revisions, switch
from support.facts.sightings import seen
from support.facts.values import Scale, Wanted, cell_for
from support.matchers.base import Expectation
from support.node.tuning import CPU, Tuning
from support.step_data import Table

COLUMNS = Table(required=("setting", "value"))
_THP = "/sys/kernel/mm/transparent_hugepage"
_REAL_TIME, _VERSIONS = "/sys/kernel/realtime", ("/proc/sys/kernel/version", "/proc/version")
_NO_TURBO, _BOOST = f"{CPU}/intel_pstate/no_turbo", f"{CPU}/cpufreq/boost"
_NO_LIMIT = "2000000000"


@dataclass(frozen=True)
class _Setting:
    scale: Scale
    queries: tuple[str, ...]
    read: Callable[[Tuning], str | None]


def _file(path: str, scale: Scale, meaning: Callable[[str | None], str | None] = value_in) -> _Setting:
    return _Setting(scale, (path,), lambda tuning: meaning(tuning.text(path)) or None)


def _real_time(tuning: Tuning) -> str:
    if tuning.known_text(_REAL_TIME) == "1":
        return "yes"
    if not (version := next(filter(None, map(tuning.known_text, _VERSIONS)), None)):
        raise NotCaptured(_VERSIONS[1])
    return "yes" if "PREEMPT_RT" in version or "PREEMPT RT" in version else "no"


def _turbo(tuning: Tuning) -> str | None:
    forbidden, boost = tuning.known_text(_NO_TURBO), tuning.known_text(_BOOST)
    if forbidden or boost:
        return switch(forbidden != "1" and boost != "0")
    return tuning.text(_NO_TURBO) or tuning.text(_BOOST)


def wake_up_limit(tuning: Tuning) -> str | None:
    """Return the microseconds that some process holds /dev/cpu_dma_latency at, if any does."""
    return next((each for each in tuning.record("latency") if each != _NO_LIMIT), None)


SETTINGS = {
    "transparent huge pages": _file(f"{_THP}/enabled", Choices(("always", "madvise", "never"))),
    "transparent huge page defrag": _file(
        f"{_THP}/defrag", Choices(("always", "defer", "defer+madvise", "madvise", "never"))
    ),
    "KSM": _file("/sys/kernel/mm/ksm/run", SWITCH, lambda text: switch(text == "1")),
    "swap": _file("/proc/swaps", SWITCH, lambda text: switch(re.search(r"\n\S", text or ""))),
    "real-time kernel": _Setting(Choices(("yes", "no")), (_REAL_TIME, *_VERSIONS), _real_time),
    "kernel taint": _file("/proc/sys/kernel/tainted", Numbers()),
    "clock source": _file("/sys/devices/system/clocksource/clocksource0/current_clocksource", Names()),
    "tuned profile": _Setting(Names(), ("tuned",), lambda tuning: "".join(tuning.record("tuned")).strip() or None),
    "wake-up latency limit": _Setting(Numbers("microseconds"), ("latency",), wake_up_limit),
    "idle driver": _file(f"{CPU}/cpuidle/current_driver", Names()),
    "turbo": _Setting(SWITCH, (_NO_TURBO, _BOOST), _turbo),
    "BIOS version": _file("/sys/class/dmi/id/bios_version", Revisions()),
    "microcode": _Setting(
        Numbers(), ("microcode",), lambda tuning: " and ".join(sorted(tuning.record("microcode"))) or None
    ),
}
_QUERIES = [query for setting in SETTINGS.values() for query in setting.queries]


def has_host_settings(rows: Rows) -> Expectation[NodeConfiguration]:
    pairs = pairs_in(rows, COLUMNS, SETTINGS).items()
    wanted = {name: Wanted.of(cell, SETTINGS[name].scale, name) for name, cell in pairs}
    queries = [query for name in wanted for query in SETTINGS[name].queries]

    def complaints(node: NodeConfiguration, name: str) -> Remarks:
        yield (observed := seen(name, value := SETTINGS[name].read(node.tuning(*queries)), wanted[name]))
        if observed.wrong:
            yield mismatch(name, value, wanted[name])

    return node_with("these host settings", "wrong-host-setting", wanted, of_each(wanted, complaints))


def _row(node: NodeConfiguration, name: str) -> Iterator[tuple[str, str]]:
    if cell := cell_for([SETTINGS[name].read(node.tuning(*_QUERIES))], SETTINGS[name].scale):
        yield name, cell


HOST_SETTINGS = Fact("Host settings", "these host settings", COLUMNS, has_host_settings, of_each(SETTINGS, _row))
