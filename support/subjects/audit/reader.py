"""Takes the readings of a run's nodes."""

import time
from collections.abc import Sequence
from dataclasses import replace

from support.checks.registry import DECLARED_PROBES
from support.deadlines import Wait
from support.engine.run import Run, RunFixture
from support.node.reading import Reading
from support.node.target import TargetNode
from support.report.view import NodeView
from support.subjects.audit.inspector_affinity import keep_off_pinned_cores
from support.subjects.audit.node_view import view_of

SAMPLE_SECONDS = 1.0


class Reader(RunFixture):
    """Reads nodes for the audit, and remembers the latest reading of each."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.latest: dict[str, Reading] = {}
        self.waited_for: set[str] = set()  # The stopped containers that a scenario has already waited for in vain.

    def read(self, target: TargetNode) -> Reading:
        before = self.latest.get(target.name)
        reading = replace(target.read(*DECLARED_PROBES), before=before and replace(before, before=None))
        self.latest[target.name] = reading
        keep_off_pinned_cores(target, reading)
        return reading

    def begin_sample(self, targets: Sequence[TargetNode], seconds: float = SAMPLE_SECONDS) -> None:
        """Read the nodes and pause, so that the next reading of each has a fresh sample."""
        for target in targets:
            self.read(target)
        with self.cluster.timing(Wait.RECONCILE):
            time.sleep(seconds)

    def views(self) -> list[NodeView]:
        return [view_of(reading, judged=False) for reading in self.latest.values()]
