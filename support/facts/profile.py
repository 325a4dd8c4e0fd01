"""The list of facts, and the feature that states them all of one node, as the standard for its pool."""

from collections.abc import Sequence

from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact
from support.facts.huge_pages import HUGE_PAGES
from support.facts.kernel_arguments import KERNEL_ARGUMENTS
from support.facts.kubelet_settings import KUBELET_SETTINGS
from support.facts.labels import LABELS
from support.facts.processors import PROCESSORS
from support.facts.versions import VERSIONS

# A fact's place is the number in its scenario's tag, which waivers name. So a new one goes last.
FACTS = (KUBELET_SETTINGS, KERNEL_ARGUMENTS, HUGE_PAGES, LABELS, VERSIONS, PROCESSORS)


def profile_of(node: NodeConfiguration) -> str:
    """Return the text of a feature that the node passes, and that fails on a node which differs."""
    head = f"Feature: Nodes like {node.name}\n  Each node of the pool is set up as {node.name} is.\n"
    tables = ((number, fact, list(fact.rows_of(node))) for number, fact in enumerate(FACTS, 1))
    return head + "".join(_scenario(number, fact, rows) for number, fact, rows in tables if rows)


def _scenario(number: int, fact: Fact, rows: list[Sequence[str]]) -> str:
    heading = (*fact.columns.required, *fact.columns.optional)
    lines = [[cell.replace("|", "\\|") for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = "".join(f"      | {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
    return f"\n  @PROFILE-{number:02}\n  Scenario: {fact.title}\n    Then every given node has {fact.phrase}:\n{table}"
