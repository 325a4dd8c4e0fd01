"""A scenario's Volcano queues, by the names that its steps give them."""

from support.cluster.owner import reference_to
from support.cluster.pods import is_leaving
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture, World
from support.kube.kinds import Object, name_of
from support.subjects.scheduling.kinds import QUEUE, VOLCANO_COMMAND
from support.subjects.scheduling.matchers import is_in_state
from support.subjects.scheduling.resources import ONE_POD
from support.subjects.scheduling.scene import Scene
from support.subjects.scheduling.volcano import QueueShares


class Queues(ScenarioFixture):
    """The Volcano queues that a scenario has created."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._scene = Scene.of(world)
        self._made: dict[str, Object] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._made

    def named(self, name: str | None) -> Object:
        """Return the queue that the scenario calls `name` or, for None, its first queue."""
        name = name or next(iter(self._made), "")
        if name not in self._made:
            raise missing_step(f"made a queue {name}".strip(), f'a queue "{name or "research"}"')
        return self._made[name]

    def create(self, name: str, weight: int = 1, deserved: int = 0, capability: int = 0) -> None:
        """Create a queue. `deserved` and `capability` count pods; only a queue with a deserved share is reclaimable."""
        amounts = {"deserved": deserved, "capability": capability}
        spec = {key: (ONE_POD * pods).amounts() for key, pods in amounts.items() if pods}
        if spec:
            QueueShares().check_cluster(self.world.run)
        manifest = QUEUE.manifest(
            self.workspace.name(name), spec={"weight": weight, "reclaimable": bool(deserved), **spec}
        )
        self._made[name] = self._scene.create(manifest)

    def open(self, name: str, deserved: int = 0, capability: int = 0) -> None:
        """Create a queue, and wait until it is Open."""
        self.create(name, deserved=deserved, capability=capability)
        self.expect(name, "Open")

    def close(self, name: str) -> None:
        target = reference_to(self.named(name))
        self._scene.create(VOLCANO_COMMAND.manifest(self.workspace.name("close"), action="CloseQueue", target=target))

    def expect(self, name: str, state: str) -> None:
        self._made[name] = self.cluster.expect(self.named(name), is_in_state(state))

    def lingering(self, name: str) -> list[Object]:
        """Wait for the queue to disappear. Return an empty list if it does, or a list of the queue on timeout."""
        queue = self.named(name)
        if (found := self.cluster.get(QUEUE, name_of(queue))) and not is_leaving(found):
            raise missing_step(f"deleted the queue {name}", f'the queue "{name}" is deleted')
        return self.cluster.lingering(queue, Wait.DELETION)
