"""The state that lasts for one scenario."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Protocol, Self

from support.cluster.kinds import Object
from support.cluster.pods import create
from support.cpu.picture import CpuMap
from support.engine.needs import Candidate, EachGivenNode, Need
from support.engine.run import Run
from support.engine.timeline import Timeline
from support.errors import DoesNotApply, NotRun
from support.matchers.findings import Ledger
from support.node.target import TargetNode
from support.report.text import some_names

MOST_FAILURES = 5  # That a message gives in full. The report has the findings of all.


class World:
    """One scenario's nodes, the objects that it created, and its notes and evidence for the report."""

    def __init__(self, run: Run, needs: Sequence[Need], timeline: Timeline | None = None) -> None:
        self.run = run
        self.workspace = run.workspace
        self.cluster = run.cluster
        self.needs = needs
        self.timeline = timeline or Timeline()
        self.ledger = Ledger()
        self.candidates: list[Candidate] = []
        self.kubelet_settings: dict[str, str] = {}
        self.made: list[Object] = []
        self.notes: list[str] = []
        self.left_out: list[str] = []
        self.cpu_map: CpuMap | None = None
        self.attachments: dict[str, Callable[[], str]] = {}  # Extra evidence for a failure, by file name.
        self.not_run: str | None = None
        self.applies = True
        self.fixtures: dict[type[ScenarioFixture], ScenarioFixture] = {}
        self.unfit: dict[str, str] = {}  # Why each given node that takes no part was left out.
        self.failures: dict[str, str] = {}  # Of a step that ran on each node: the message, by node.
        self._fixtures_by_node: dict[str, dict[type[ScenarioFixture], ScenarioFixture]] = {}
        self._last_looks: list[Callable[[], object]] = []
        self._undo = ExitStack()

    @property
    def on_each_node(self) -> bool:
        return any(isinstance(need, EachGivenNode) for need in self.needs)

    @property
    def targets(self) -> list[TargetNode]:
        return [candidate.target for candidate in self.candidates]

    @property
    def target(self) -> TargetNode:
        return self.candidates[0].target

    def prepare(self) -> None:
        """Choose the nodes, configure their kubelets and provide the needs. Raises NotRun if a need cannot be met."""
        self.workspace.leases.require_intact()
        placement = self.run.place(self.needs)
        self.candidates, self.unfit = placement.candidates, placement.left_out
        for node, reason in placement.left_out.items():
            self.leave_out(f"{node} {reason}")
        for fixture in list(self.run.fixtures.values()):
            fixture.before_scenario(self.needs)
        for candidate in self.candidates:
            if candidate.changes is not None:
                candidate.target.kubelet.configure(candidate.changes)
        self.kubelet_settings = self.target.kubelet.settings.summary()
        for need in self.needs:
            need.provide(self)

    def perform(self, step: Callable[[], object]) -> None:
        """Run a step. In a scenario for each given node, run it for each in turn, as if that were the only node.

        A failure on one node does not spare the others, and the AssertionError tells of them all.
        """
        if not (self.on_each_node and self.candidates[1:]):
            step()
            return
        everyone, unable, shown = self.candidates, None, None
        try:
            for candidate in everyone:
                name = candidate.target.name
                self.candidates, self.fixtures = [candidate], self._fixtures_by_node.setdefault(name, {})
                try:
                    step()
                except AssertionError as failure:
                    self.failures[name] = str(failure).strip()
                    shown = shown or [self.cpu_map]
                except NotRun as reason:
                    unable = unable or reason
                    self.leave_out(f"{name}: {reason}")
        finally:
            self.candidates = everyone
        if shown:
            self.cpu_map = shown[0]
            raise AssertionError(_joined(self.failures))
        if unable:
            raise NotRun(str(unable))

    def create(
        self, manifest: Object, await_deletion: bool = False, remove: Callable[[Object], object] | None = None
    ) -> Object:
        """Create an object that is deleted when the scenario ends. Objects are deleted in reverse order of creation.

        `remove`, if given, is called instead of a plain deletion.
        """
        made = create(self.workspace, manifest)
        self.made.append(made)
        self.afterwards(partial(remove or (self.delete if await_deletion else self.cluster.delete), made))
        return made

    def delete(self, obj: Object) -> None:
        self.cluster.delete(obj)
        self.cluster.until_gone(obj)

    def look_again(self, check: Callable[[], object]) -> None:
        """Have `check` called after the last step. Its AssertionError fails the scenario."""
        self._last_looks.append(check)

    def afterwards(self, undo: Callable[[], object]) -> None:
        self._undo.callback(undo)

    def skip(self, reason: NotRun) -> None:
        """Mark the scenario as not run."""
        self.not_run, self.applies = str(reason), not isinstance(reason, DoesNotApply)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def leave_out(self, text: str) -> None:
        """Name in the report something that the scenario could not examine, and why."""
        if text not in self.left_out:
            self.left_out.append(text)

    def abandon(self) -> None:
        """Replace the scenario's clean-up with plain deletions, so that `close` does not wait for a lost node."""
        self._undo = ExitStack()
        for made in self.made:
            self.afterwards(partial(self.cluster.delete, made))

    def close(self) -> None:
        self._undo.close()


def _joined(failures: dict[str, str]) -> str:
    messages = [f"On {node}:\n{message}" for node, message in failures.items()]
    others = list(failures)[MOST_FAILURES:]
    return "\n\n".join(messages[:MOST_FAILURES] + [f"It failed on {some_names(others, 50)} too."] * bool(others))


class HasWorld(Protocol):
    """Anything that has a world, such as behave's context."""

    @property
    def world(self) -> World: ...


class ScenarioFixture:
    """A subject's state for one scenario, created when a step first asks for it."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.workspace = world.workspace
        self.cluster = world.cluster

    @classmethod
    def of(cls, holder: World | HasWorld) -> Self:
        world = holder if isinstance(holder, World) else holder.world
        fixture = world.fixtures.get(cls)
        if not isinstance(fixture, cls):
            fixture = world.fixtures[cls] = cls(world)
        return fixture
