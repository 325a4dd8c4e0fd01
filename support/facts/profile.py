"""The list of facts, and the feature that states them all of one node, as the standard for its pool."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from support.errors import NotCaptured, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.cpu_settings import CPU_SETTINGS
from support.facts.fact import Fact, all_of
from support.facts.feature_text import comments, scenario
from support.facts.files import FILES, SYSCTLS
from support.facts.host_settings import HOST_SETTINGS
from support.facts.huge_pages import HUGE_PAGES
from support.facts.interfaces import INTERFACES
from support.facts.kernel_arguments import KERNEL_ARGUMENTS
from support.facts.kubelet_settings import KUBELET_SETTINGS
from support.facts.labels import LABELS
from support.facts.pci_devices import PCI_DEVICES
from support.facts.processes import PROCESSES, SERVICES
from support.facts.processors import PROCESSORS
from support.facts.versions import VERSIONS
from support.report.text import some_names

# A fact's place is the number in its scenario's tag, which waivers name. So a new one goes last.
FACTS = (
    *(KUBELET_SETTINGS, KERNEL_ARGUMENTS, HUGE_PAGES, LABELS, VERSIONS, PROCESSORS),
    *(SYSCTLS, HOST_SETTINGS, CPU_SETTINGS, SERVICES, PROCESSES, INTERFACES, PCI_DEVICES, FILES),
)


def profile_of(node: NodeConfiguration, others: Iterable[NodeConfiguration] = ()) -> str:
    """Return the text of a feature that the node passes, and that fails on a node which differs.

    Comments name what cannot be known of it, and where the others differ. Raises NotRun if nothing can be known.
    """
    tables, lacking = dict[Fact, list[Sequence[str]]](), {}
    for fact in FACTS:
        rows: list[Sequence[str]] = []
        try:
            rows.extend(fact.rows_of(node))
        except NotRun as lack:
            lacking[f"{fact.title}{' partly' * bool(rows)}"] = lack
        tables |= {fact: rows} if rows else {}
    if lacking and not tables:
        raise all_of(list(lacking.values()))
    names, notes = [], {fact: defaultdict[str, list[str]](list) for fact in tables}
    for other in others:
        names.append(other.name)
        for fact, rows in tables.items():
            for difference in _differences(fact, rows, other):
                notes[fact][difference].append(other.name)
    text = f"Feature: Nodes like {node.name}\n  Each node of the pool is set up as {node.name} is.\n"
    if names:
        where = ", ".join(fact.title for fact in tables if notes[fact])
        outcome = f"see the notes under {where}" if where else "no difference"
        text += comments([f"Compared with {some_names(names)}: {outcome}."])
    for fact, rows in tables.items():
        told = (f"{some_names(nodes)}: {difference}" for difference, nodes in notes[fact].items())
        text += scenario(f"PROFILE-{FACTS.index(fact) + 1:02}", fact, rows, told)
    left_out = comments(f"{title} left out: {lack}." for title, lack in lacking.items())
    return text + (left_out and f"\n{left_out}")


def _differences(fact: Fact, rows: list[Sequence[str]], other: NodeConfiguration) -> Iterator[str]:
    """Yield why the other node would fail the table, and what a profile of it would have rows for besides."""
    try:
        for finding in fact.matcher(map(fact.cells, rows)).judge(other).findings:
            yield finding.text.removeprefix(f"{other.name} ")
    except NotRun as lack:
        yield f"not compared in full, since {lack}"
    if fact in (LABELS, PROCESSES, INTERFACES, PCI_DEVICES):
        try:
            further = dict.fromkeys(row[0] for row in fact.rows_of(other) if row[0] not in {it[0] for it in rows})
        except NotCaptured:
            return
        yield from (f"also has the {fact.columns.required[0]} {name}" for name in further)
