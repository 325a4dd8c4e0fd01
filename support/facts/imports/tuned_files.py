"""Reads a tuned profile with those that it includes, and merges them as tuned does."""

import configparser
import re
from dataclasses import dataclass, field
from pathlib import Path

from support.errors import BadInput
from support.userfile import content_of

FILE_NAME = "tuned.conf"
_MOST_FILES = 100


@dataclass(frozen=True)
class Option:
    value: str
    file: Path
    line: int

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"


Sections = dict[str, dict[str, Option]]


def is_true(option: Option) -> bool:
    return option.value.lower() in ("true", "1", "y", "yes", "t")


def sections_in(path: Path, first_section: str = "") -> Sections:
    """Return the options of a file. With `first_section` it needs no heading. Raises BadInput."""
    try:
        text = (content := content_of(path)).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: not text in UTF-8") from None
    lines, added = re.split(r"\r\n?|\n", text), [f"[{first_section}]"] * bool(first_section)
    parser = configparser.RawConfigParser(delimiters=("=",), inline_comment_prefixes=("#",), strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_file([*added, *lines])
    except configparser.MissingSectionHeaderError as error:
        raise BadInput(f"{path}:{error.lineno}: expected a section, such as [main]") from None
    except configparser.ParsingError as error:
        raise BadInput(f"{path}:{error.errors[0][0] - len(added)}: expected `name=value` or a [section]") from None
    numbers, section = {}, first_section
    for number, each in enumerate(lines, 1):
        section = heading["header"] if (heading := parser.SECTCRE.match(each.strip())) else section
        numbers[section, each.partition("=")[0].strip()] = number
    return {
        section: {name: Option(value, path, numbers.get((section, name), 1)) for name, value in parser.items(section)}
        for section in parser.sections()
    }


@dataclass
class Merged:
    """A profile over those that it includes. They are looked for beside its folder, and never among this machine's."""

    sections: Sections = field(default_factory=dict)
    missing: list[tuple[str, Option]] = field(default_factory=list)  # Each include that was not found.
    _read: set[Path] = field(default_factory=set)

    def add(self, path: Path) -> None:
        self._read.add(path.resolve())
        if len(self._read) > _MOST_FILES:
            raise BadInput(f"{path}:1: the profile includes more than {_MOST_FILES} others")
        own = sections_in(path)
        if include := own.pop("main", {}).get("include"):
            self._include(path, include)
        for name, options in own.items():
            replace, drop = options.pop("replace", None), options.pop("drop", None)
            kept = {} if replace and is_true(replace) else self.sections.get(name, {})
            dropped = ["enabled", "devices", *(re.split(r"\s*[,;]\s*", drop.value) if drop else ())]
            self.sections[name] = {key: option for key, option in kept.items() if key not in dropped} | options

    def _include(self, path: Path, include: Option) -> None:
        text, count = include.value, 1
        while count:  # A function's arguments may have commas.
            text, count = re.subn(r"\$\{[^{}]*\}", "…", text)
        for name in filter(None, re.split(r"\s*[,;]\s*", text)):
            other = path.resolve().parent.parent / name.removeprefix("-") / FILE_NAME
            if not (re.fullmatch(r"-?\w[\w.-]{0,200}", name) and other.is_file()) or other == path.resolve():
                self.missing.append((name, include))
            elif other.resolve() not in self._read:
                self.add(other)
