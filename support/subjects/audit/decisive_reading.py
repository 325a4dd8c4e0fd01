"""Takes the reading for a capture, from which the audit can later decide what it would decide on the node."""

from dataclasses import replace

from support.checks.registry import applying
from support.deadlines import attempts
from support.engine.run import Run
from support.node.reading import Reading
from support.node.target import TargetNode
from support.subjects.audit.confirmation import Key, keys_of
from support.subjects.audit.judged_node import lasting
from support.subjects.audit.reader import Reader


def decisive_reading(run: Run, target: TargetNode, seconds: float) -> Reading:
    """Sample the node, and again while a finding of the first sample is neither confirmed nor gone."""
    reader = Reader(run)
    (node,) = reader.sample([target], seconds)
    doubts = _doubts(node)
    for _ in attempts(target.cpus.reconcile_deadline, pause=0) if doubts else ():
        (later,) = reader.sample([target], seconds)
        node = replace(later, before=replace(node, before=None))
        if not (doubts := doubts & _doubts(node)):
            break
    return node


def _doubts(node: Reading) -> set[Key]:
    found: set[Key] = set()
    for check in (each for each in applying(node.settings) if each.then):
        observed = check.observations(node)
        found |= keys_of(observed) - lasting(check, node, observed, lambda: node.before)
    return found
