"""Which nodes had a topology updater before the run."""

from support.engine.run import Run, RunFixture
from support.node.target import TargetNode
from support.subjects.nfd.kinds import RESOURCE_TOPOLOGY

UPDATER = "nfd-topology-updater"


class InstalledUpdaters(RunFixture):
    """Each answer is kept from the first call, which comes before the run starts an updater of its own."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._installed: dict[TargetNode, bool] = {}

    def cover(self, target: TargetNode) -> bool:
        """Return whether the node already has an updater, whose NodeResourceTopology a second one would take over."""
        if target not in self._installed:
            has_pod = any(program.node == target.name for program in self.run.installed(UPDATER))
            self._installed[target] = has_pod or bool(self.cluster.get(RESOURCE_TOPOLOGY, target.name))
        return self._installed[target]
