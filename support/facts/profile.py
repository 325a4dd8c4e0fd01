"""The list of facts, and the feature that states them all of one node, as the standard for its pool."""

from collections.abc import Sequence

from support.errors import NotCaptured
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
    """Return the text of a feature that the node passes, and that fails on a node which differs.

    A comment names each fact that a bundle lacks. Raises NotCaptured if it lacks them all.
    """
    head = f"Feature: Nodes like {node.name}\n  Each node of the pool is set up as {node.name} is.\n"
    scenarios, lacking = [], {}
    for number, fact in enumerate(FACTS, 1):
        try:
            if rows := list(fact.rows_of(node)):
                scenarios.append(_scenario(number, fact, rows))
        except NotCaptured as lack:
            lacking[fact.title] = lack
    if lacking and not scenarios:
        raise NotCaptured(", ".join(dict.fromkeys(lack.what for lack in lacking.values())))
    comments = "".join(f"  # {title} left out: {lack}.\n" for title, lack in lacking.items())
    return head + "".join(scenarios) + (comments and f"\n{comments}")


def _scenario(number: int, fact: Fact, rows: list[Sequence[str]]) -> str:
    heading = (*fact.columns.required, *fact.columns.optional)
    lines = [[cell.replace("|", "\\|") for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = "".join(f"      | {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
    return f"\n  @PROFILE-{number:02}\n  Scenario: {fact.title}\n    Then every given node has {fact.phrase}:\n{table}"
