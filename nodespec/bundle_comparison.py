"""`nodespec compare` for two bundles: what has changed on each node that both have."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from support.bundles.damage import obstacle_of, refusing_damage
from support.bundles.side_by_side import side_by_side
from support.catalog import SUBJECTS
from support.checks.registry import DECLARED_PROBES
from support.cpu.cpulist import counted
from support.engine.run import Run, connect
from support.errors import BadInput, NotRun, SuiteError
from support.node.reading import Reading
from support.node.target import TargetNode
from support.report.compare import print_differences
from support.report.console import heading, say, section
from support.report.text import some_names
from support.report.view import CauseView
from support.settings import CoreSettings
from support.subjects.audit.changes import Changes, changes_between
from support.subjects.audit.needs import IsolatedNodes


def compare_bundles(old_path: Path, new_path: Path, settings: CoreSettings) -> int:
    """Print the changes, and return 1 if a node has a new finding, or can be judged less than before."""
    old, new = (
        Run(connect(settings.model_copy(update={"bundle": path})), subjects=SUBJECTS) for path in (old_path, new_path)
    )
    before, after = ({target.name: target for target in run.targets} for run in (old, new))
    pairs = [(before[name], after[name]) for name in before if name in after]
    if len(before) == len(after) == 1:  # A sosreport has the host's name, which need not be the node's.
        pairs = [(old.targets[0], new.targets[0])]
    elif not pairs:
        raise BadInput(f"{old_path} and {new_path} have no node in common. Choose one with -D node_names=NODE")
    old.cluster.announce()
    new.cluster.announce()
    count, unjudged = 0, before.keys() - {was.name for was, _ in pairs}
    section("Nodes only in the old bundle", [some_names(sorted(unjudged))] * bool(unjudged), "yellow")
    added = after.keys() - {now.name for _, now in pairs}
    section("Nodes only in the new bundle", [some_names(sorted(added))] * bool(added))
    for (was, now), changes in zip(pairs, side_by_side(partial(_changes, old, new), pairs), strict=True):
        heading(" -> ".join(dict.fromkeys([was.name, now.name])))
        _print(changes)
        count, unjudged = count + len(changes.new), unjudged | ({now.name} if changes.unread else set())
    if count:
        heading(f"{counted(count, 'new finding')}.", "red")
    elif unjudged:
        heading(f"No new findings, but less can be judged than before of {some_names(sorted(unjudged))}.", "yellow")
    else:
        heading("No new findings.", "green")
    return 1 if count or unjudged else 0


def _changes(old: Run, new: Run, pair: tuple[TargetNode, TargetNode]) -> Changes:
    try:
        with refusing_damage():
            return changes_between(_reading(old, pair[0]), _reading(new, pair[1]))
    except BadInput:
        raise
    except (NotRun, SuiteError) as error:
        return Changes(unread=[f"on one side, the node {obstacle_of(error)}"])


def _reading(run: Run, target: TargetNode) -> Reading:
    return replace(target.read(*DECLARED_PROBES), isolated=IsolatedNodes.of(run).include(target))


def _print(changes: Changes) -> None:
    def lines(findings: list[CauseView]) -> list[str]:
        return [f"{each.behaviour}  {each.offender} {each.evidence}" for each in findings]

    if changes == Changes():
        say("Nothing has changed.", depth=1)
    print_differences({each: [] for each in changes.differences})
    section("Not compared", changes.uncompared, "yellow")
    section("Could not be read", changes.unread, "yellow")
    section("No longer found", lines(changes.gone), "green")
    section("New findings", lines(changes.new), "red")
