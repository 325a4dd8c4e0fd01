"""The arguments with which a node's kernel was booted."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from support import redaction
from support.cpu.cpulist import parse_list
from support.errors import BadInput
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, node_with
from support.facts.values import ANY, AT_LEAST, AT_MOST, EXACTLY, FORMS, NOT_SET, Scale, Wanted, is_condition
from support.findings import Observed
from support.matchers.base import Expectation
from support.node.kernel_command_line import Argument, in_force
from support.redaction import Redacted
from support.step_data import Table

COLUMNS = Table(required=("argument",))
# These tell a machine where its disk, its address or its credentials are, so the nodes of a pool need not share them.
_INDIVIDUAL = re.compile(
    r"(?i)BOOT_IMAGE|BOOTIF|initrd|root|boot|resume(_offset)?|ip|ifname|nameserver|ostree|ds|rd\.(lvm|luks|md)\..*"
    r"|.*(uuid|machine_id|hostname|token|secret|password|key|url).*|\(redacted\)"
)
_CHOICE = r"(?:\(not set\)|\S+?)"
_CHOICES = rf"one of +{_CHOICE}(?:, +{_CHOICE})*(?!\S)(?<!,)"
_FORM = rf"\(not set\)|(?:{AT_LEAST}|{AT_MOST}|{EXACTLY}|from +\S+ +to) +\S+|{_CHOICES}"
# One argument of a cell. A value has spaces only within quotes, or as part of a form.
_WORD = re.compile(rf'[^\s"=]+=(?:{_FORM})|(?:[^\s"]|"[^"]*")+')
_TAKES_CPUS = ("isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity")


class _KernelValues(Scale):
    """Orders numbers and sizes. The kernel's K, M, G and T are powers of 1,024."""

    def why_no_bound(self, text: str) -> str | None:
        return None if self.ordered(text, text) else "it is not a number or a size"

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        one, other = (re.sub(r"(?i)(?<=\d)[kmgt]$", lambda unit: f"{unit[0].upper()}i", each) for each in (text, found))
        return super().ordered(one, other)


class _CpuArgument(_KernelValues):
    """Flags and then a list of CPUs, in which 2,3 is 2-3."""

    def is_same(self, text: str, found: Any) -> bool:
        return super().is_same(text, found) or self._meaning(text) == self._meaning(found)

    def _meaning(self, text: str) -> object:
        with suppress(ValueError):
            if parts := re.fullmatch(r"((?:[a-z_]+,)*)(\d.*)", text):
                return set(parts[1].split(",")), parse_list(parts[2])
        return text


@dataclass(frozen=True)
class _Asked:
    """What a table asks of one argument. `value` is None for a name alone."""

    name: str
    value: Wanted | None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        is_secret = self.value.operand and redaction.is_secret(self.name, self.value.operand)
        return f"{self.name}={redaction.REDACTED if is_secret else self.value}"

    @property
    def may_be_absent(self) -> bool:
        return self.value is not None and self.value.allows(None)

    def allows(self, argument: Argument, bare_is_exact: bool = False) -> bool:
        if argument.name != self.name:
            return False
        if self.value is None:
            return argument.value is None or not bare_is_exact
        return self.value.form == ANY or (argument.value is not None and self.value.allows(argument.value))

    def observed(self, arguments: list[Argument], wrong: bool) -> Observed:
        namesakes = [each for each in arguments if each.name == self.name]
        return Observed(
            f"kernel argument {self.name}",
            " ".join(map(str, namesakes)) or NOT_SET,
            str(self),
            measurement=self.value.measure([namesakes[0].value]) if self.value and len(namesakes) == 1 else None,
            wrong=wrong,
            steady=not (_INDIVIDUAL.fullmatch(self.name) or (self.value and self.value.form == ANY)),
        )


def _asked_in(cell: str) -> Iterator[_Asked]:
    if not cell.strip():
        raise BadInput("a row has no argument")
    for found in _WORD.finditer(cell):
        argument, is_quoted, onwards = Argument.of(found[0]), '"' in found[0], cell[found.start() :]
        is_name = re.fullmatch(r"[^()<>≤≥]*[^()<>≤≥!]", argument.name) and not redaction.is_secret("", argument.name)
        if not is_name or (not is_quoted and (argument.name in ("no", "not", "than", "or") or is_condition(onwards))):
            raise BadInput(f"{argument.name!r} is not a kernel argument: write its name, or its name, = and {FORMS}")
        if argument.value is None:
            yield _Asked(argument.name, None)
        elif is_quoted:
            yield from (_Asked(each.name, Wanted("", str(each.value), Scale())) for each in argument.options())
        else:
            scale = _CpuArgument() if argument.name in _TAKES_CPUS else _KernelValues()
            for each in [argument] if argument.value.startswith("one of ") else argument.options():
                yield _Asked(each.name, Wanted.of(str(each.value), scale, f"the argument {each.name}"))


def has_kernel_arguments(rows: Rows, no_others: bool = False) -> Expectation[NodeConfiguration]:
    """Match a node on which these arguments are in force. A name alone allows any value, unless `no_others`."""
    wanted = [asked for row in rows for asked in _asked_in(row["argument"])]

    def complaints(node: NodeConfiguration) -> Remarks:
        found, told = in_force(node.kernel_arguments), set()
        for asked in wanted:
            namesakes = " ".join(str(each) for each in found if each.name == asked.name)
            if asked.value and asked.value.form == NOT_SET:
                complaint = namesakes and f"has the kernel argument {namesakes}"
            elif any(asked.allows(each, no_others) for each in found) or (not namesakes and asked.may_be_absent):
                complaint = ""
            else:
                complaint = f"has the kernel argument {namesakes}, not {asked}"
                complaint = complaint if namesakes else f"lacks the kernel argument {asked}"
            yield asked.observed(found, wrong=bool(complaint))
            if complaint:
                told.add(asked.name)
                yield complaint
        for argument in _shareable(found) if no_others else ():
            if argument.name not in told and not any(asked.allows(argument, no_others) for asked in wanted):
                yield replace(_Asked(argument.name, None).observed(found, wrong=True), wanted=NOT_SET)
                yield f"also has the kernel argument {argument}"

    what = f"these kernel arguments{' and no others' * no_others}"
    return node_with(what, "wrong-argument", map(str, wanted), complaints)


def lacks_kernel_argument(text: str) -> Expectation[NodeConfiguration]:
    """Match a node on which the argument is not in force. A name alone rules out every value."""
    unwanted = list(_asked_in(text))
    if any(each.may_be_absent for each in unwanted):
        raise BadInput(f"`no kernel argument` takes no {NOT_SET}: write the argument's name alone")

    def complaints(node: NodeConfiguration) -> Remarks:
        found = in_force(node.kernel_arguments)
        for asked in unwanted:
            observed = asked.observed(found, wrong=any(map(asked.allows, found)))
            yield replace(observed, wanted=f"no {asked}", measurement=None)
        for argument in found:
            if any(each.allows(argument) for each in unwanted):
                yield f"has the kernel argument {argument}"

    names = [str(each) for each in unwanted]
    return node_with(f"no kernel argument {' or '.join(names)}", "wrong-argument", names, complaints)


def _shareable(arguments: list[Argument]) -> list[Argument]:
    return [each for each in arguments if not _INDIVIDUAL.fullmatch(each.name)]


def cell_of(argument: Argument) -> str:
    if isinstance(argument.value, Redacted):
        return f"{argument.name}={ANY}"
    return f'"{argument}"' if " " in str(argument) or is_condition(argument.value or "") else str(argument)


KERNEL_ARGUMENTS = Fact(
    "Kernel arguments",
    "these kernel arguments and no others",
    COLUMNS,
    partial(has_kernel_arguments, no_others=True),
    lambda node: dict.fromkeys((cell_of(each),) for each in _shareable(in_force(node.kernel_arguments))),
)
SOME_KERNEL_ARGUMENTS = replace(KERNEL_ARGUMENTS, phrase="these kernel arguments", matcher=has_kernel_arguments)
