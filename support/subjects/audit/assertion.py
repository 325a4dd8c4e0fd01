"""Asserts a check of what already runs on a scenario's nodes, and reports whatever could not be examined."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hamcrest import assert_that

from support.checks.base import Check, Gap, Note
from support.cpu.drawing import cpu_map
from support.deadlines import Wait, attempts
from support.engine.world import World
from support.errors import DoesNotApply, NotRun
from support.matchers.checks import Satisfy
from support.node.reading import Reading
from support.node.saved_reading import without_kubelet_files
from support.subjects.audit.confirmation import Confirmation, confirm, key_of
from support.subjects.audit.explanation import explained
from support.subjects.audit.reader import SAMPLE_SECONDS, Reader


def assert_of_nodes(world: World, check: Check[Any]) -> None:
    """Assert a check of all that it is about on the scenario's nodes."""
    matcher, of_pinned = Satisfy(check), check.about == "pinned containers"
    outcome = _confirmed(world, matcher, awaits_containers=of_pinned)
    if of_pinned:
        _require_pinned(world, outcome)
    _conclude(world, matcher, outcome)


def _require_pinned(world: World, outcome: Confirmation) -> None:
    """Name the containers that were not examined. Raises NotRun if no pinned one was."""
    away = [
        (f"{each.name} on {node.node}", each) for node in outcome.nodes for each in node.unexamined if not each.ours
    ]
    for title, each in away:
        if each.pinned or each.running:
            world.leave_out(f"{title}: {each.reason}")
    if not any(node.victims for node in outcome.nodes):
        why = "; ".join(f"{title}: {each.reason}" for title, each in away if each.pinned)
        raise NotRun(f"no pinned container could be examined. {why or 'The pinned pods have gone'}")


def assert_of_containers(world: World, check: Check[Reading], names: frozenset[str], seconds: float = 0) -> None:
    """Assert a check of these containers, whoever has started them. With `seconds`, one such sample decides."""
    matcher = Satisfy(check)
    if seconds:
        nodes = [node.about(names) for node in Reader.of(world.run).sample(world.targets, seconds)]
        outcome = Confirmation(nodes, set(map(key_of, matcher.causes(nodes))))
    else:
        outcome = _confirmed(world, matcher, awaits_containers=False, chosen=names)
    _conclude(world, matcher, outcome)
    if gone := names - {each.name for node in outcome.nodes for each in node.examined}:
        raise NotRun(f"{min(gone)} stopped before it could be judged")


def _confirmed(
    world: World, matcher: Satisfy[Reading], awaits_containers: bool, chosen: frozenset[str] | None = None
) -> Confirmation:
    reader, targets = Reader.of(world.run), world.targets
    earlier = [reader.latest[target.name].about(chosen) for target in targets if target.name in reader.latest]
    deadline = max(target.cpus.reconcile_deadline for target in targets)
    pause = min(target.kubelet.settings.reconcile_seconds for target in targets) / 4

    def read() -> list[Reading]:
        nodes = reader.sample(targets, SAMPLE_SECONDS) if matcher.check.sampled else map(reader.read, targets)
        return [node.about(chosen) for node in nodes]

    outcome = confirm(
        read,
        matcher,
        _timed(world, attempts(deadline, pause)),
        deadline,
        earlier,
        awaits=lambda title: awaits_containers and title not in reader.waited_for,
    )
    reader.waited_for |= outcome.absent
    return outcome


def _timed(world: World, tries: Iterator[bool]) -> Iterator[bool]:
    """Yield the tries, and count the pauses between them as the kubelet's time."""
    last = False
    while not last:
        with world.cluster.timing(Wait.RECONCILE):
            last = next(tries)
        yield last


def _conclude(world: World, matcher: Satisfy[Reading], outcome: Confirmation) -> None:
    nodes, gaps = outcome.nodes, []
    for node in nodes:
        for each in matcher.observations(node):
            if isinstance(each, Note):
                world.note(f"On {node.node}, {each.text}.")
            elif isinstance(each, Gap):
                gaps.append(f"on {node.node}, {each.text}")
                world.leave_out(gaps[-1])
            elif key_of(each) not in outcome.confirmed:
                world.leave_out(f"seen too briefly to count: {each.text}")
    matcher.chooses = lambda node, found: explained(
        node, matcher.check, [each for each in found if key_of(each) in outcome.confirmed]
    )
    examined, offending = matcher.judge(nodes).examined, {each.node for each in matcher.causes(nodes)}
    world.cpu_map = cpu_map(next((node for node in nodes if node.node in offending), nodes[0]))
    world.attachments |= {
        f"reading-{node.node}.txt": partial(without_kubelet_files, node.files)
        for node in nodes
        if node.node in offending
    }
    if offending or examined:
        assert_that(nodes, matcher)
    if gaps:
        raise NotRun(f"not everything could be read: {'; '.join(gaps)}")
    if outcome.escaped:
        last_seen = "; ".join(each.text for each in outcome.escaped)
        raise NotRun(f"a container stopped before it could be judged. When it was last seen, {last_seen}")
    if not examined:
        why = matcher.check.inapplicable
        raise DoesNotApply(why) if why else NotRun("there is nothing to examine on the given nodes")
