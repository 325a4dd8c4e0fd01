"""Free capacity on nodes: how much a scenario needs, and the placeholder pods that take up the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from support.cluster.pods import await_tool
from support.earlier_steps import missing_step
from support.engine.needs import Candidate, Consent, Need, Nodes
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun
from support.kube.kinds import POD, Object, name_of
from support.subjects.scheduling.resources import ONE_POD, Resources, free_on
from support.subjects.scheduling.scene import Scene


@dataclass(frozen=True)
class LaterRoom(Need):
    """The need for capacity that a step frees during the scenario. A separate placeholder holds it until then."""

    pods: int


@dataclass(frozen=True)
class RoomFor(Need):
    """The need for a node with free capacity for this many pods, plus any that the scenario frees later."""

    pods: int

    def check_node(self, candidate: Candidate) -> None:
        wanted = ONE_POD * (self.pods + sum(later.pods for later in candidate.all(LaterRoom)))
        if not (free := free_on(candidate.target.node, candidate.target.other_pods())).covers(wanted):
            raise NotRun(f"has {free} that no pod has requested, and the scenario needs {wanted}")


def only_room(nodes: int, pods: int) -> Sequence[Need]:
    """Return the needs of a scenario in which only `nodes` nodes have capacity, each for `pods` pods.

    Its pods are confined to its target nodes, so one more node, filled up, stands for the rest of the cluster.
    """
    return [Consent("fills it with placeholder pods"), Nodes(max(nodes, 1), nodes + 1), RoomFor(pods)]


class Placeholders(ScenarioFixture):
    """The pods that take up the capacity of the target nodes, apart from what the scenario wants free."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._scene = Scene.of(world)
        self._lasting: list[Object] = []
        self._leaving: list[Object] = []

    def fill(self, nodes: int, pods: int) -> None:
        """Fill the target nodes, leaving capacity for `pods` pods on each of the first `nodes` and none elsewhere."""
        later = [ONE_POD * need.pods for need in self.world.needs if isinstance(need, LaterRoom)]
        for number, target in enumerate(self.world.targets):
            leaving = later if number == 0 else []
            rest = free_on(self.cluster.refresh(target.node), target.pods()) - ONE_POD * (pods if number < nodes else 0)
            for size in leaving:
                rest -= size
            if not rest.covers(Resources(0, 0)):
                raise NotRun(f"{target.name} has less room than when the run chose it")
            self._lasting.append(self._hold(target.name, rest))
            self._leaving += [self._hold(target.name, size) for size in leaving]
        for pod in self._lasting + self._leaving:
            await_tool(self.workspace, pod)

    def make_room(self) -> None:
        """Delete the next placeholder that holds capacity for a later step."""
        if not self._leaving:
            raise missing_step("taken the room that is to appear", "no node has room")
        self.world.delete(self._leaving.pop(0))

    def present(self) -> dict[str, Object | None]:
        """Return, by name, each placeholder that the scenario has not deleted itself. One that is gone is None."""
        if not self._lasting:
            raise missing_step("made a placeholder", "no node has room")
        names = map(name_of, self._lasting + self._leaving)
        return {name: self.cluster.get(POD, name, self.workspace.namespace) for name in names}

    def _hold(self, node: str, size: Resources) -> Object:
        return self._scene.create(self._scene.pod("placeholder", self._scene.burstable(size), nodeName=node))
