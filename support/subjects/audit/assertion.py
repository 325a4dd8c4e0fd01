"""Asserts a check of what already runs on a scenario's nodes, and reports whatever could not be examined."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from hamcrest import assert_that

from support.bundles.damage import refusing_damage
from support.checks.base import Cause, Check
from support.checks.registry import DECLARED_PROBES
from support.cpu.drawing import cpu_map
from support.deadlines import Wait, attempts
from support.engine.world import World
from support.errors import DoesNotApply, NotCaptured, NotRun
from support.matchers.checks import Satisfy
from support.node.reading import Reading
from support.node.saved_reading import without_kubelet_files
from support.node.target import TargetNode
from support.subjects.audit.confirmation import Confirmation, confirm, key_of
from support.subjects.audit.judged_node import JudgedNode, result_of, stored_result_of
from support.subjects.audit.reader import SAMPLE_SECONDS, Reader
from support.subjects.audit.stored_audit import StoredAudit

MOST_GAPS = 12  # In a reason. The report has all of them under what was left out.


def assert_of_nodes(world: World, check: Check[Any]) -> None:
    """Assert a check of all that it is about on the scenario's nodes."""
    matcher, of_pinned = Satisfy(check), check.about == "pinned containers"
    if world.run.settings.bundle:
        nodes, escaped = [_as_stored(world, target, check) for target in world.targets], []
    else:
        outcome = _confirmed(world, matcher, awaits_containers=of_pinned)
        nodes, escaped = _judged(world, matcher, outcome), outcome.escaped
    if of_pinned:
        _require_pinned(world, nodes)
    _conclude(world, check, nodes, escaped)


def _as_stored(world: World, target: TargetNode, check: Check[Any]) -> JudgedNode:
    judged = StoredAudit.of(world.run).node(target).judged
    return judged if check.expected in judged.results else _judged_anew(target.read(*DECLARED_PROBES), check)


def _judged_anew(stored: Reading, check: Check[Any]) -> JudgedNode:
    with refusing_damage():
        return JudgedNode.of(stored, {check: stored_result_of(check, stored, lambda: stored.before)})


def _require_pinned(world: World, nodes: Sequence[JudgedNode]) -> None:
    """Name the containers that were not examined. Raises NotRun if no pinned one was."""
    away = [(f"{each.name} on {node.node}", each) for node in nodes for each in node.unexamined if not each.ours]
    for title, each in away:
        if each.pinned or each.running:
            world.leave_out(f"{title}: {each.reason}")
    if not any(node.has_victims for node in nodes):
        why = "; ".join(f"{title}: {each.reason}" for title, each in away if each.pinned)
        raise NotRun(f"no pinned container could be examined. {why or 'The pinned pods have gone'}")


def assert_of_containers(world: World, check: Check[Reading], names: frozenset[str], seconds: float = 0) -> None:
    """Assert a check of these containers, whoever has started them. With `seconds`, one such sample decides."""
    matcher = Satisfy(check)
    if world.run.settings.bundle:
        outcome = Confirmation([target.read(*DECLARED_PROBES).about(names) for target in world.targets])
        if any(round(node.sample.seconds if node.sample else 0) < seconds for node in outcome.nodes):
            raise NotCaptured(f"a sample of {seconds:g} s, which `nodespec capture --seconds {seconds:g}` takes")
        nodes = [_judged_anew(replace(node, before=None) if seconds else node, check) for node in outcome.nodes]
    else:
        if seconds:
            readings = [node.about(names) for node in Reader.of(world.run).sample(world.targets, seconds)]
            outcome = Confirmation(readings, set(map(key_of, matcher.causes(readings))))
        else:
            outcome = _confirmed(world, matcher, awaits_containers=False, chosen=names)
        nodes = _judged(world, matcher, outcome)
    _conclude(world, check, nodes, outcome.escaped)
    if gone := names - {each.name for node in outcome.nodes for each in node.examined}:
        raise NotRun(f"{min(gone)} stopped before it could be judged")


def _confirmed(
    world: World, matcher: Satisfy[Reading], awaits_containers: bool, chosen: frozenset[str] | None = None
) -> Confirmation:
    """Start from the readings that earlier scenarios of the audit have taken, and read again only to decide a doubt."""
    reader, targets, sampled = Reader.of(world.run), world.targets, matcher.check.sampled
    deadline = max(target.cpus.reconcile_deadline for target in targets)
    pause = min(target.kubelet.settings.reconcile_seconds for target in targets) / 4
    reader.survey(targets)
    known, earlier = {}, []
    for target in (each for each in targets if each.name in reader.latest):
        if valid := reader.still_valid(target, sampled):
            known[target.name] = valid[-1]
        earlier += valid[:-1] if valid else [reader.latest[target.name]]

    def read() -> list[Reading]:
        unread = [target for target in targets if target.name not in known]
        fresh = reader.sample(unread, SAMPLE_SECONDS) if sampled and unread else map(reader.read, unread)
        nodes = known | {node.node: node for node in fresh}
        known.clear()
        return [nodes[target.name].about(chosen) for target in targets]

    outcome = confirm(
        read,
        matcher,
        _timed(world, attempts(deadline, pause)),
        deadline,
        [node.about(chosen) for node in earlier],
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


def _judged(world: World, matcher: Satisfy[Reading], outcome: Confirmation) -> list[JudgedNode]:
    """Return the results of the last readings, and keep each reading that has a finding as evidence."""
    nodes = []
    for node in outcome.nodes:
        result = result_of(matcher.check, node, matcher.observations(node), outcome.confirmed)
        nodes.append(JudgedNode.of(node, {matcher.check: result}))
        if result.causes:
            world.attachments[f"reading-{node.node}.txt"] = partial(without_kubelet_files, node.files)
    return nodes


def _conclude(world: World, check: Check[Any], nodes: Sequence[JudgedNode], escaped: Sequence[Cause]) -> None:
    results, gaps = {node.node: node.results[check.expected] for node in nodes}, []
    for name, result in results.items():
        for text in result.notes:
            world.note(f"On {name}, {text}.")
        for text in result.brief:
            world.leave_out(f"seen too briefly to count: {text}")
        for text in result.gaps:
            gaps.append(f"on {name}, {text}")
            world.leave_out(gaps[-1])
        if result.gaps and world.run.settings.bundle:
            world.unjudged[name] = f"could not be judged in full: {result.gaps[0]}"
    offending = [node for node in nodes if results[node.node].causes]
    examined = any(result.examined for result in results.values())
    world.cpu_map = cpu_map((offending or nodes)[0])
    if offending or examined:
        judged: Check[JudgedNode] = replace(
            check, observe=lambda node: results[node.node].causes, examines=lambda node: results[node.node].examined
        )
        matcher = Satisfy(judged)
        matcher.observed = lambda _: [each for result in results.values() for each in result.measured]
        assert_that(nodes, matcher)
    if gaps:
        more = f"; and {len(gaps) - MOST_GAPS} more" if gaps[MOST_GAPS:] else ""
        raise NotRun(f"not everything could be read: {'; '.join(gaps[:MOST_GAPS])}{more}")
    if escaped:
        last_seen = "; ".join(each.text for each in escaped)
        raise NotRun(f"a container stopped before it could be judged. When it was last seen, {last_seen}")
    if not examined:
        why = check.inapplicable
        raise DoesNotApply(why) if why else NotRun("there is nothing to examine on the given nodes")
