"""NFD's garbage collector, and objects for it to find."""

from support.cluster.definitions import define
from support.cluster.permissions import permit
from support.cluster.pods import await_tool
from support.deadlines import Wait
from support.engine.world import ScenarioFixture, World
from support.kube.kinds import Object, name_of
from support.subjects.nfd.kinds import NODE_FEATURE, RESOURCE_TOPOLOGY
from support.subjects.nfd.labelling import Labelling
from support.subjects.nfd.programs import Programs


class Garbage(ScenarioFixture):
    """Objects for nfd-gc to judge: two for a node that does not exist, and one for the target node."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        define(self.workspace, RESOURCE_TOPOLOGY)
        labelling, gone = Labelling.of(world), self.workspace.name("gone")
        self._orphans = [
            world.create(labelling.features_for(gone, {})),
            world.create(RESOURCE_TOPOLOGY.manifest(gone, zones=[])),
        ]
        self._living = world.create(labelling.features_for(world.target.name, {}))
        self.collected = False

    def collect(self) -> None:
        """Start nfd-gc. RBAC lets it delete only this fixture's objects, including the one that it should keep."""
        names = list(map(name_of, [*self._orphans, self._living]))
        rules = [permit("", "nodes", "list watch")]
        for kind in (NODE_FEATURE, RESOURCE_TOPOLOGY):
            rules += [permit(kind.group, kind.plural, "list"), permit(kind.group, kind.plural, "delete", names)]
        programs = Programs.of(self.world.run)
        pod = programs.pod("nfd-gc", self.world.target.name, programs.account("nfd-gc", rules), [], {})
        await_tool(self.workspace, self.world.create(pod))
        self.collected = True

    def remaining_orphans(self) -> list[str]:
        """Wait for the objects of the nonexistent node to be deleted, and return the names of any that remain."""
        left = (each for orphan in self._orphans for each in self.cluster.lingering(orphan, Wait.REACTION))
        return [f"{each['kind']} {name_of(each)}" for each in left]

    def living(self) -> Object | None:
        """Return the NodeFeature of the node that exists, or None if it has been deleted."""
        return self.cluster.get(NODE_FEATURE, name_of(self._living), self.workspace.namespace)
