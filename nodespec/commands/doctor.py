"""`nodespec doctor`: asks the planner which scenarios would run, without starting or changing anything."""

import argparse
from collections import defaultdict
from textwrap import shorten

from nodespec import behave_loader
from support.cluster.permissions import missing_permissions
from support.cpu.cpulist import counted
from support.engine.needs import KubeletRestart, Need
from support.engine.planner import LOOKS_FOR_EACH_KIND, Placement, Planner, grouped_reasons, kind_of_target
from support.engine.run import Run
from support.errors import BadInput, DoesNotApply, NotRun, SuiteError
from support.node.target import TargetNode
from support.report.console import heading, say, section
from support.report.grouping import group_by
from support.report.text import some_names, title
from support.run.gate import announcement, check_gate, missing_for_gate
from support.run.launch import check_input
from support.run.selection import Scenario, planned_needs, result_of, select, topic_of
from support.run.session import open_run

MOST_KUBELETS = 3  # For each kind of node, so that not every kubelet of a large cluster is queried.
MOST_OBSTACLES = 4  # With the lines around them, the opening then has ten.
RUNS, UNCERTAIN, NOT_RUN, UNKNOWN = "Would run", "Only a run can tell", "Would not run", "Could not find out"
EXEMPT = "Not applicable"
COLOURS = {RUNS: "green", UNCERTAIN: "cyan", EXEMPT: "", NOT_RUN: "yellow", UNKNOWN: "magenta"}
Outlooks = dict[str, dict[str, list[Scenario]]]  # By the outlook, and then by where or why not.


def main(args: argparse.Namespace) -> int:
    config = behave_loader.configure(args.behave_arguments)
    settings = check_input(config.userdata, reports=False)
    behave_loader.load_steps(config)
    selected = select(config, behave_loader.read_features(config))
    run = open_run(settings, passive=True)  # This also prints which dead runs have left things behind.
    if settings.gate:
        check_gate(settings, (target.node for target in run.targets), missing=[])
        say(announcement(settings))
    kinds = group_by(run.targets, kind_of_target)
    given = len(run.targets)
    run.targets = [target for alike in kinds.values() for target in alike[:LOOKS_FOR_EACH_KIND]]
    found: Outlooks = {outlook: defaultdict(list) for outlook in COLOURS}
    topic = topic_of(selected) if settings.as_is else None
    for scenario in selected:
        outlook, detail = _prognosis(run, planned_needs(scenario, topic))
        found[outlook][detail].append(scenario)
    counts = {outlook: sum(map(len, groups.values())) for outlook, groups in found.items()}
    missing = _missing(run)
    summary = [f"{outlook.lower()}: {count}" for outlook, count in counts.items() if count]
    total = f"{counted(len(selected), 'scenario')}; {'; '.join(summary)}. Nothing was changed."
    _print_gist(total, found, missing)
    _print_nodes(kinds)
    if len(run.targets) < given:
        say(f"The outlook is for the first {LOOKS_FOR_EACH_KIND} nodes of each kind.")
    for outlook, groups in found.items():
        _print_outlook(outlook, groups)
    section("Missing permissions", missing, "red")
    heading(total)
    unanswered = counts[UNKNOWN] or any(target.lost for target in run.targets)
    return 0 if (counts[RUNS] or counts[UNCERTAIN]) and not (missing or unanswered) else 1


def _missing(run: Run) -> list[str]:
    """Return the permissions that the user lacks. The gate's comes first, since no run starts without it."""
    gates = missing_for_gate(run.cluster, run.settings)
    others = [each for each in missing_permissions(run.cluster) if each not in gates]
    return [*(f"{each}, for the setting `gate`" for each in gates), *others]


def _print_gist(total: str, found: Outlooks, missing: list[str]) -> None:
    """Print the counts, and the reasons that keep the most scenarios from running."""
    say(total, "bold")
    obstacles = found[NOT_RUN] | found[UNKNOWN]
    worst = sorted(obstacles.items(), key=lambda entry: -len(entry[1]))
    lines = [f"{counted(len(scenarios), 'scenario')}: {detail}" for detail, scenarios in worst]
    if missing:
        lines.insert(0, f"Your credentials lack {counted(len(missing), 'permission')}, such as {missing[0]}")
    for line in lines[:MOST_OBSTACLES]:
        say(shorten(line, 160, placeholder=" ..."), "yellow", depth=1)
    more = f"{counted(len(lines) - MOST_OBSTACLES, 'more obstacle')} and the" if lines[MOST_OBSTACLES:] else "The"
    say(f"{more} details follow.", "dim")
    say()


def _print_nodes(kinds: dict[str, list[TargetNode]]) -> None:
    for kind, alike in kinds.items():
        say(f"{counted(len(alike), 'node')}: {kind}", "bold")
        for text, targets in group_by(alike[:MOST_KUBELETS], _kubelet_text).items():
            say(some_names([target.name for target in targets]), depth=1)
            say(text, "dim", depth=2)
        if others := [target.name for target in alike[MOST_KUBELETS:]]:
            say(f"{some_names(others)} (settings not shown)", depth=1)


def _kubelet_text(target: TargetNode) -> str:
    try:
        return "\n".join(f"{name}: {value}" for name, value in target.kubelet.settings.summary().items())
    except (SuiteError, NotRun) as error:
        return f"The kubelet's settings cannot be read: {error}"


def _prognosis(run: Run, needs: list[Need]) -> tuple[str, str]:
    """Return whether a scenario would run, and where or why not."""
    try:
        placement = Planner(run, needs).place()
    except NotRun as reason:
        return EXEMPT if isinstance(reason, DoesNotApply) else NOT_RUN, str(reason)
    except BadInput:
        raise
    except SuiteError as error:
        return UNKNOWN, str(error)
    doubt = ", if the node's hardware, free CPUs and files allow" if placement.uncertain else ""
    left_out = f"\nLeft out: {'; '.join(grouped_reasons(placement.left_out))}" if placement.left_out else ""
    return UNCERTAIN if placement.uncertain else RUNS, _where(placement) + doubt + left_out


def _where(placement: Placement) -> str:
    place = f"On {some_names([candidate.target.name for candidate in placement.candidates])}"
    for candidate in placement.candidates:
        if candidate.changes is not None:
            before, after = candidate.target.kubelet.settings.summary(), candidate.settings.summary()
            changes = "; ".join(f"{name}: {value}" for name, value in after.items() if value != before[name])
            return f"{place}, after a kubelet restart ({changes})"
    restarts = any(candidate.all(KubeletRestart) for candidate in placement.candidates)
    return f"{place}, with a kubelet restart as part of the scenario" if restarts else place


def _print_outlook(outlook: str, groups: dict[str, list[Scenario]]) -> None:
    if count := sum(map(len, groups.values())):
        heading(f"{outlook} ({count})", COLOURS[outlook])
    for detail, scenarios in groups.items():
        say(detail, depth=1)
        for scenario in scenarios:
            say(title(result_of(scenario, "not-run")), "dim", depth=2)
