"""What tuned makes of a profile, as rows of facts."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from pathlib import Path

from support.cpu.cpulist import format_list
from support.errors import BadInput
from support.facts.cpu_settings import CPU_SETTINGS
from support.facts.fact import Fact
from support.facts.files import FILES, SYSCTLS, sysctl_path
from support.facts.host_settings import HOST_SETTINGS
from support.facts.imports.draft import Draft
from support.facts.imports.tuned_files import FILE_NAME, Merged, Option, is_true
from support.facts.imports.tuned_variables import UNKNOWN, Variables, cpus_in
from support.facts.processes import SERVICES
from support.facts.values import AT_LEAST, AT_MOST, NOT_SET, ONE_OF, stated
from support.node.globs import require_readable
from support.node.tuning import CPU

Row = tuple[Fact, *tuple[str, ...]]
_CONDITIONS = ("devices", "devices_udev_regex", "cpuinfo_regex", "uname_regex")
_ENERGY_BIAS = {"performance": "0", "balance-performance": "4", "normal": "6", "balance-power": "8", "power": "15"}
_ON_THE_NODE = "its value is worked out on the node, or needs a variable that is not set"


class _LeftOut(Exception):
    """The message says why."""


def _any_of(values: list[str]) -> str:
    """tuned takes the first of these that the machine has."""
    distinct = list(dict.fromkeys(each.strip() for each in values))
    return f"{ONE_OF} {', '.join(distinct)}" if distinct[1:] else distinct[0]


def _written(value: str) -> str:
    """With > or <, tuned only raises or lowers a value."""
    if bound := re.fullmatch(r"([<>])\s*(\d+)", value := value.strip("\"'")):
        return f"{AT_LEAST if bound[1] == '>' else AT_MOST} {bound[2]}"
    return stated(" ".join(value.split()))


def _readable(path: str) -> None:
    try:
        require_readable(path)
    except BadInput as refusal:
        raise _LeftOut(refusal) from None


def _sysctl(name: str, value: str) -> Iterator[Row]:
    _readable(sysctl_path(name))
    yield SYSCTLS, name, _written(value)


def _sysfs(name: str, value: str) -> Iterator[Row]:
    _readable(name)
    yield FILES, name, _written(value)


def _vm(name: str, value: str) -> Iterator[Row]:
    if name in ("transparent_hugepages", "transparent_hugepage"):
        yield HOST_SETTINGS, "transparent huge pages", _any_of([value, NOT_SET]) if value == "never" else value
    elif name == "transparent_hugepage.defrag":
        yield HOST_SETTINGS, "transparent huge page defrag", value
    elif re.fullmatch("dirty_(background_)?(bytes|ratio)", name):
        yield SYSCTLS, f"vm.{name.replace('bytes', 'ratio') if value.endswith('%') else name}", value.removesuffix("%")


def _cpu(name: str, value: str) -> Iterator[Row]:
    choices = value.split("|")
    if name in ("governor", "energy_performance_preference"):
        yield CPU_SETTINGS, "governor" if name == "governor" else "energy preference", _any_of(choices)
    elif name == "energy_perf_bias":
        names = (each.strip().replace("powersave", "power") for each in choices)
        yield CPU_SETTINGS, "energy bias", _any_of([_ENERGY_BIAS.get(each, each) for each in names])
    elif name in ("force_latency", "pm_qos_resume_latency_us") and re.search("cstate|[Nn]one", value):
        raise _LeftOut("it depends on the processor's idle states. Write `no idle state slower than N microseconds`")
    elif name == "force_latency":
        yield HOST_SETTINGS, "wake-up latency limit", f"{AT_MOST} {choices[0].strip()}"
    elif name == "pm_qos_resume_latency_us":
        yield CPU_SETTINGS, "resume latency limit", {"0": NOT_SET, "n/a": "0"}.get(value, value)
    elif name in ("no_turbo", "boost") and value.lower() in ("0", "1", "true", "false"):
        yield HOST_SETTINGS, "turbo", "on" if (value.lower() in ("1", "true")) == (name == "boost") else "off"
    elif name in ("min_perf_pct", "max_perf_pct"):  # Only one frequency driver has these.
        yield FILES, f"{CPU}/intel_pstate/{name}", _any_of([value, NOT_SET])


def _cpu_list(value: str) -> str:
    try:
        return format_list(cpus_in(value))
    except ValueError:
        raise BadInput(f"{value!r} is not a list of CPUs") from None


def _irqbalance(name: str, value: str) -> Iterator[Row]:
    if name == "banned_cpus" and (cpus := _cpu_list(value)):
        yield CPU_SETTINGS, "irqbalance", "off", cpus


def _service(name: str, value: str) -> Iterator[Row]:
    actions = {"start", "stop"}.intersection(each.strip() for each in re.split("[,;]", value))
    if len(actions) == 1 and (unit := re.fullmatch(r"service\.([^.\s]+)(\.service)?", name)):
        yield SERVICES, unit[1], "running" if "start" in actions else "stopped"


_PLUGINS: dict[str, Callable[[str, str], Iterator[Row]]] = {
    "sysctl": _sysctl,
    "sysfs": _sysfs,
    "vm": _vm,
    "cpu": _cpu,
    "irqbalance": _irqbalance,
    "service": _service,
}


def from_tuned(path: Path) -> Draft:
    name = path.resolve().parent.name if path.name == FILE_NAME else path.stem
    draft, profile = Draft(f"Nodes with the tuned profile {name}", str(path)), Merged()
    profile.add(path)
    variables = Variables(profile.sections.pop("variables", {}))
    for included, option in profile.missing:
        draft.leave_out(_title(option, f"the profile {included}"), "it is not in a folder beside this profile's")
    for option in variables.missing:
        draft.leave_out(_title(option, f"the variables of {option.value}"), "that file is not beside the profile")
    for section, options in profile.sections.items():
        plugin = options.pop("type").value if "type" in options else section
        enabled = options.pop("enabled", None)
        options.pop("priority", None)
        if enabled and not is_true(enabled):
            draft.leave_out(_title(enabled, f"[{section}]"), "it is not enabled")
        elif condition := next((key for key in _CONDITIONS if key in options and options[key].value != "*"), None):
            draft.leave_out(_title(options[condition], f"[{section}]"), f"it holds only where its {condition} matches")
        else:
            own = {key: option for key, option in options.items() if key not in _CONDITIONS}
            _add_section(draft, section, plugin, own, variables)
    return draft


def _title(option: Option, what: str) -> str:
    return f"{option.file.resolve().parent.name}/{option.file.name}:{option.line}: {what}"


def _add_section(draft: Draft, section: str, plugin: str, options: Mapping[str, Option], variables: Variables) -> None:
    words: list[tuple[str, Option]] = []
    for name, option in options.items():
        title, value = _title(option, f"[{section}] {name}"), variables.expanded(option.value)
        if plugin == "bootloader" and name.startswith("cmdline"):
            own = re.sub(r"^(\\?[-+])", "", value).split()
            known = [word for word in own if UNKNOWN not in word]
            if value.startswith("-"):
                words = [(word, its) for word, its in words if word not in known]
            else:
                words += ((word, option) for word in known)
            for word in (each for each in own if UNKNOWN in each):
                draft.leave_out(f"{title}, {word.partition('=')[0].replace(UNKNOWN, '…')}", _ON_THE_NODE)
            continue
        try:
            rows = _rows(plugin, name, value)
        except _LeftOut as why:
            draft.leave_out(title, str(why))
        except BadInput as error:
            raise BadInput(f"{option.where}: {error}") from None
        else:
            for fact, *cells in rows:
                draft.add(option.where, fact, *cells)
    for option, group in groupby(words, lambda pair: pair[1]):
        draft.add_arguments(option.where, " ".join(word for word, _ in group))


def _rows(plugin: str, name: str, value: str) -> list[Row]:
    if plugin in _PLUGINS and (UNKNOWN in value or "${" in name):
        raise _LeftOut(_ON_THE_NODE)
    if plugin in _PLUGINS and "\n" in value:
        raise BadInput(f"the value of {name} goes on in the next line, since that is indented")
    if not value:
        raise _LeftOut("it is empty")
    if not (rows := list(_PLUGINS[plugin](name, value)) if plugin in _PLUGINS else []):
        raise _LeftOut("no table has it")
    return rows
