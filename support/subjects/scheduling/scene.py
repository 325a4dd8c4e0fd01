"""The objects of a scheduling scenario, and their removal in an order that cannot race."""

from support.cluster.leases import RUN_LABEL
from support.cluster.pods import any_network, container, pod_manifest
from support.cluster.removal import remove_all
from support.engine.world import ScenarioFixture, World
from support.kube import kinds
from support.kube.kinds import POD, Object, labels_of
from support.subjects.scheduling.kinds import POD_GROUP, QUEUE, VOLCANO_COMMAND, VOLCANO_JOB
from support.subjects.scheduling.resources import Resources

SCENE_LABEL = "nodespec.test/scene"
# Jobs go first, or they would replace their pods. After that, an object goes before those that it refers to.
REMOVAL_ORDER = (VOLCANO_JOB, POD, POD_GROUP, VOLCANO_COMMAND, QUEUE, kinds.PRIORITY_CLASS)


class Scene(ScenarioFixture):
    """The objects of one scheduling scenario. They share a label, by which they are removed afterwards."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._name = self.workspace.name("scene")
        for target in world.targets:
            target.await_departures()
        world.afterwards(self._clear)

    def burstable(self, size: Resources) -> Object:
        """Return a container with requests and no limits, so that no kubelet pins it, whatever its size."""
        return container("app", self.workspace.settings.image, resources={"requests": size.amounts()})

    def pod(self, stem: str, app: Object, **spec: object) -> Object:
        """Return a pod manifest that already has the run's and the scene's labels, so it can serve as a template."""
        manifest = pod_manifest(self.workspace, stem, [app], "workload", **any_network(self.workspace), **spec)
        manifest["metadata"]["labels"] |= {RUN_LABEL: self.workspace.id, SCENE_LABEL: self._name}
        return manifest

    def create(self, manifest: Object) -> Object:
        manifest["metadata"]["labels"] = labels_of(manifest) | {SCENE_LABEL: self._name}
        return self.world.create(manifest, remove=lambda _: None)  # _clear removes it, kind by kind.

    def _clear(self) -> None:
        for kind in REMOVAL_ORDER:
            remove_all(self.cluster, kind, f"{SCENE_LABEL}={self._name}")
