"""A feature while it is made from a profile: the rows so far, and what has been left out."""

from dataclasses import dataclass, field

from support import redaction
from support.errors import BadInput
from support.facts.fact import Fact
from support.facts.feature_text import comments, scenario
from support.facts.files import SYSCTLS
from support.facts.kernel_arguments import SOME_KERNEL_ARGUMENTS, cell_of
from support.facts.profile import FACTS
from support.facts.values import NOT_SET
from support.flags import kernel_words
from support.node.kernel_command_line import in_force
from support.report.text import printable

# A kernel may be built without what these turn off. A real-time one has no NUMA balancing.
_OFF_IF_ABSENT = ("kernel.numa_balancing", "kernel.nmi_watchdog", "kernel.watchdog", "kernel.soft_watchdog")
_NUMBERS = {fact.title: number for number, fact in enumerate(FACTS, 1)}


@dataclass
class Draft:
    title: str
    source: str  # The file, for an error about all of it.
    _tables: dict[Fact, dict[tuple[str, ...], tuple[str, ...]]] = field(default_factory=dict)
    _left_out: list[str] = field(default_factory=list)
    _arguments: dict[str, str] = field(default_factory=dict)  # Where each word stands.

    def add(self, where: str, fact: Fact, *cells: str) -> None:
        """Add a row, in place of an earlier one about the same thing. Raises BadInput if no node could pass it."""
        row = (*cells, *[""] * (len(fact.columns.required) + len(fact.columns.optional) - len(cells)))
        if fact is SYSCTLS and row[0] in _OFF_IF_ABSENT and row[1] == "0":
            row = (row[0], f"one of 0, {NOT_SET}")
        try:
            fact.matcher([fact.cells(row)])
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
        self._tables.setdefault(fact, {})[row[0], *row[2:]] = row

    def add_arguments(self, where: str, text: str) -> None:
        for word in redaction.command_line(kernel_words(text)):
            if isinstance(word, redaction.Redacted) and word.value is word:
                self.leave_out(f"{where}: a kernel argument", "it may be secret")
                continue
            self._arguments.pop(word, None)  # The last use counts.
            self._arguments[word] = where

    def leave_out(self, what: str, why: str) -> None:
        self._left_out.append(f"{what}: {why}")

    def text(self) -> str:
        """Return the feature. Raises BadInput if it would state nothing."""
        places = {argument: where for word, where in self._arguments.items() for argument in in_force([word])}
        for argument in in_force(self._arguments):
            self.add(places[argument], SOME_KERNEL_ARGUMENTS, cell_of(argument))
        left_out = list(dict.fromkeys(self._left_out))
        if not self._tables:
            notes = "".join(f"\n  {printable(each)}" for each in left_out)
            raise BadInput(f"{self.source}:1: the profile sets nothing that a feature can state{notes}")
        facts = sorted(self._tables, key=lambda fact: _NUMBERS[fact.title])
        scenarios = (scenario(f"IMPORT-{_NUMBERS[it.title]:02}", it, list(self._tables[it].values())) for it in facts)
        notes = "\n" + comments(["Left out:", *(f"- {each}" for each in left_out)]) if left_out else ""
        return f"Feature: {printable(' '.join(self.title.split()))}\n{''.join(scenarios)}{notes}"
