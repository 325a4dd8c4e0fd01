"""The state that lasts for one scenario."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Protocol, Self, runtime_checkable

from support.cluster.api import ApiError
from support.cluster.pods import create
from support.cpu.picture import CpuMap
from support.engine.failures import FailedOnNodes
from support.engine.needs import Candidate, Need, is_for_each_node
from support.engine.planner import Planner
from support.engine.run import Run
from support.engine.timeline import Timeline
from support.errors import BadInput, DoesNotApply, NotRun, SuiteError, TooFewNodes
from support.findings import Ledger
from support.kube.kinds import Object
from support.node.target import TargetNode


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
        self.unjudged: dict[str, str] = {}  # The nodes that the scenario had to judge and could not, with the reason.
        self.errors: dict[str, SuiteError] = {}  # By node, if the scenario went on without it.
        self.halted: set[str] = set()  # The nodes on which an action failed under a waiver.
        self.unperformed: set[int] = set()  # The steps that no node was left for.
        self.last_looks: list[tuple[int, Callable[[], object]]] = []  # Each with the step that asked for it.
        self._dropped: set[str] = set()
        self._fixtures_by_node: dict[str, dict[type[ScenarioFixture], ScenarioFixture]] = {}
        self._turn: str | None = None  # The node for which a step is running, if it runs for each in turn.
        self._undo = ExitStack()

    @property
    def on_each_node(self) -> bool:
        return is_for_each_node(self.needs)

    @property
    def targets(self) -> list[TargetNode]:
        return [candidate.target for candidate in self.candidates]

    @property
    def remaining(self) -> list[str]:
        """The nodes that have taken part in every step so far."""
        return [each.name for each in self.targets if each.name not in self._dropped | self.halted]

    @property
    def target(self) -> TargetNode:
        return self.candidates[0].target

    def prepare(self) -> None:
        """Choose the nodes, configure their kubelets and provide the needs. Raises NotRun if a need cannot be met."""
        self.workspace.leases.require_intact()
        placement = Planner(self.run, self.needs).place()
        self.candidates = placement.candidates
        if self.on_each_node:
            self.unjudged |= placement.left_out
        else:
            self.unjudged |= {node: why for node, why in placement.unavailable.items() if node in placement.left_out}
        for node, reason in placement.left_out.items():
            self.leave_out(f"{node} {reason}")
        for fixture in list(self.run.fixtures.values()):
            fixture.before_scenario(self.needs)
        for candidate in self.candidates:
            if candidate.changes is not None:
                candidate.target.kubelet.configure(candidate.changes)
        self.kubelet_settings = self.target.kubelet.settings.summary()
        for need in self.needs:
            if isinstance(need, Provider):
                need.provide(self)

    def perform(self, step: Callable[[], object]) -> None:
        """Run a step. In a scenario for each given node, run it for each in turn, as if that were the only node.

        What happens on one node does not spare the others. The AssertionError tells of all on which the step failed,
        and a node on which it cannot run or errs takes no further part.
        """
        if self._turn:
            step()
            return
        out = self._dropped if not self.halted or self.timeline.stands_alone else self._dropped | self.halted
        nodes = [candidate for candidate in self.candidates if candidate.target.name not in out]
        if out and not nodes:
            self.unperformed.add(self.timeline.now)
        elif self.on_each_node and self.candidates[1:]:
            self._perform_on_each(nodes, step)
        else:
            step()

    def _perform_on_each(self, nodes: Sequence[Candidate], step: Callable[[], object]) -> None:
        failures: dict[str, str] = {}
        shown, unable = [], None
        for candidate in nodes:
            name = candidate.target.name
            try:
                with self._turn_of(candidate):
                    step()
            except AssertionError as failure:
                failures[name] = str(failure).strip()
                shown.append(self.cpu_map)
            except (NotRun, SuiteError) as obstacle:
                if _concerns_every_node(obstacle):
                    raise
                unable = obstacle
                self._drop(name, obstacle)
        if failures:
            self.cpu_map = shown[0]
            raise FailedOnNodes(failures)
        if unable and len(self._dropped) == len(self.candidates):
            raise unable

    def _drop(self, node: str, obstacle: NotRun | SuiteError) -> None:
        self._dropped.add(node)
        self.leave_out(f"{node}: {obstacle}")
        if isinstance(obstacle, SuiteError):
            self.errors[node] = obstacle
        if not isinstance(obstacle, DoesNotApply):
            self.unjudged[node] = f"could not go on: {obstacle}"

    @contextmanager
    def _turn_of(self, candidate: Candidate) -> Iterator[None]:
        everyone, self._turn = self.candidates, candidate.target.name
        self.candidates, self.fixtures = [candidate], self._fixtures_by_node.setdefault(self._turn, {})
        self.ledger.node = self._turn
        try:
            yield
        finally:
            self.candidates, self._turn, self.ledger.node = everyone, None, None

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
        self.cluster.remove(obj)

    def look_again(self, check: Callable[[], object]) -> None:
        """Have `check` called after the last step, for the same node. Its AssertionError fails the running step."""
        asking, is_turn = self.candidates[0], bool(self._turn)

        def look() -> None:
            if asking.target.name in self._dropped | self.halted:
                return
            if is_turn:
                self._perform_on_each([asking], check)
            else:
                check()

        self.last_looks.append((self.timeline.now, look))

    def afterwards(self, undo: Callable[[], object]) -> None:
        self._undo.callback(undo)

    def skip(self, reason: NotRun) -> None:
        """Mark the scenario as not run."""
        self.not_run, self.applies = str(reason), not isinstance(reason, DoesNotApply) or bool(self.unjudged)
        if isinstance(reason, TooFewNodes):
            self.unjudged |= reason.unavailable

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


def _concerns_every_node(error: Exception) -> bool:
    return isinstance(error, BadInput) or (isinstance(error, ApiError) and error.status == 0)


@runtime_checkable
class Provider(Protocol):
    """A need that the suite meets by setting something up."""

    def provide(self, world: World) -> None:
        """Set up what is needed. Called after the nodes are chosen and their kubelets are configured."""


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
