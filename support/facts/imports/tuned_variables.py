"""Expands a tuned profile's variables, and those of its functions that need no node. It runs nothing."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from support.cpu.cpulist import Cpus, format_list, parse_list, parse_mask
from support.facts.imports.tuned_files import Option, sections_in

UNKNOWN = "\ue000"  # Stands for what only the node can tell.
_COLON = "\ue001"  # One in a value, which separates no arguments.
_INNERMOST = re.compile(r"\$\{([^{}]*)\}")
_LONGEST = 100_000


def cpus_in(text: str) -> Cpus:
    """Parse tuned's list of CPUs, which may have masks, and exclude some with ^ or !. Raises ValueError."""
    parts = [each.strip() for each in text.strip("\"'").split(",")]
    if parts[0].lower().startswith("0x"):
        return parse_mask(",".join(parts))
    excluded = ",".join(each[1:] for each in parts if each[:1] in ("^", "!"))
    return parse_list(",".join(each for each in parts if each[:1] not in ("", "^", "!"))) - parse_list(excluded)


def _mask(text: str) -> str:
    digits = f"{sum(1 << cpu for cpu in cpus_in(text)):x}"
    return ",".join(re.findall(".{8}", digits.zfill(-(-len(digits) // 8) * 8)))


_FUNCTIONS: dict[str, Callable[..., str]] = {
    "strip": str.strip,
    "cpulist_pack": lambda text: format_list(cpus_in(text)),
    "cpulist_unpack": lambda text: ",".join(map(str, sorted(cpus_in(text)))),
    "cpulist2hex": _mask,
    "regex_search_ternary": lambda text, pattern, yes, no: yes if re.search(pattern, text) else no,
}


class Variables:
    def __init__(self, section: Mapping[str, Option]) -> None:
        """A file of variables is looked for beside the profile that names it."""
        self._values: dict[str, str] = {}
        self.missing: list[Option] = []
        for name, option in section.items():
            if name != "include":
                self._values[name] = self.expanded(option.value)
            elif (file := option.file.parent / PurePosixPath(option.value).name[:200]).is_file():
                for options in sections_in(file, "variables").values():
                    for key, each in options.items():
                        self._values[key] = self.expanded(each.value)
            else:
                self.missing.append(option)

    def expanded(self, text: str) -> str:
        count = 1
        while count and len(text) < _LONGEST:
            text, count = _INNERMOST.subn(lambda found: self._value(found[1]).replace(":", _COLON), text, count=1)
        return UNKNOWN if count or "${" in text else text.replace(_COLON, ":")

    def _value(self, expression: str) -> str:
        if not expression.startswith("f:"):
            return self._values.get(expression, UNKNOWN)
        _, name, *arguments = (each.replace(_COLON, ":") for each in re.split(r"(?<!\\):", expression))
        with suppress(ValueError, TypeError, re.error):
            if name in _FUNCTIONS and UNKNOWN not in expression:
                return _FUNCTIONS[name](*(each.replace("\\:", ":") for each in arguments))
        return UNKNOWN
