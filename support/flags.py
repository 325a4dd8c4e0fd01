"""Parses command lines: the kernel's, and the flags of a Go program such as the kubelet, NFD or Volcano."""

import re
from collections.abc import Collection, Sequence


def kernel_words(line: str) -> list[str]:
    """Split the kernel's command line at each space that is not within double quotes."""
    return re.findall(r'(?:[^\s"]|"[^"]*"?)+', line)


def flags_in(arguments: Sequence[str], signed: Collection[str] = ()) -> dict[str, str]:
    """Return each flag's value by its name, without dashes in front. A flag with no value is "true".

    The last value counts, except that feature gates add up. `signed` names the flags whose value may start with `-`.
    """
    flags: dict[str, str] = {}
    words = list(arguments)
    while words:
        if not (word := words.pop(0)).startswith("-"):
            continue
        name, equals, value = word.lstrip("-").partition("=")
        name = name.replace("_", "-")
        if not equals:
            value = words.pop(0) if words and (name in signed or not words[0].startswith("-")) else "true"
        flags[name] = f"{flags[name]},{value}" if name == "feature-gates" and name in flags else value
    return flags


def flag_value(arguments: Sequence[str], flag: str) -> str | None:
    """Return one flag's value, or None if the command line lacks the flag."""
    return flags_in(arguments).get(flag.lstrip("-"))
