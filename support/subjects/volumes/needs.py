"""What volume scenarios need of the driver and of the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

from support.engine.needs import Candidate, Need
from support.engine.run import Run
from support.engine.world import World
from support.errors import NotRun
from support.kube.kinds import name_of
from support.node.target import TargetNode
from support.subjects.volumes.driver import Storage
from support.subjects.volumes.settings import VolumeSettings
from support.subjects.volumes.topology import by_topology, listed, topology_of


@dataclass(frozen=True)
class Provisioner(Need):
    """The need for a provisioner that serves the node and supports the binding mode."""

    mode: str | None = None  # None where any binding mode will do.

    def check_cluster(self, run: Run) -> None:
        driver = Storage.of(run).driver
        if self.mode and self.mode not in driver.modes:
            raise NotRun(
                f"{driver.name} (storage class {name_of(driver.model)}) is not known to have {self.mode} binding. "
                f"If it has, add {self.mode} to -D binding_modes. "
                "The lab gets a driver that has with `make acceptance PULL=1`"
            )

    def check_node(self, candidate: Candidate) -> None:
        driver = Storage.of(candidate.run).driver
        if driver.csi_nodes and candidate.target.name not in driver.csi_nodes:
            raise NotRun(f"does not run the CSI driver {driver.name}")
        if not topology_of(candidate.target.node, driver.keys):
            raise NotRun(f"lacks a label for one of the topology keys {', '.join(driver.keys)}")


class SpareTopology(Need):
    """The need for nodes in one more topology than a volume spans, so that some node cannot use the volume."""

    def check_cluster(self, run: Run) -> None:
        _require_spare(run, run.targets)

    def provide(self, world: World) -> None:
        _require_spare(world.run, world.targets)


def _require_spare(run: Run, targets: Sequence[TargetNode]) -> None:
    driver = Storage.of(run).driver
    if driver.is_zone_redundant:
        raise NotRun(
            f"storage class {name_of(driver.model)} is zone-redundant, so no zone is out of a volume's reach; "
            "name a class with an LRS skuName in -D storage_class=NAME"
        )
    if driver.is_regional and VolumeSettings.of(run.settings).topologies_per_volume < 2:
        raise NotRun(
            f"storage class {name_of(driver.model)} replicates each volume over two zones; "
            "add -D topologies_per_volume=2"
        )
    if not driver.keys:
        raise NotRun(f"no CSINode gives topology keys for {driver.name}; name them with -D topology_keys=KEY,KEY")
    found = by_topology((target.node for target in targets), driver.keys)
    if len(found) <= (taken := VolumeSettings.of(run.settings).topologies_per_volume):
        raise NotRun(
            f"it takes nodes in {taken + 1} topologies of {', '.join(driver.keys)}, and the run's usable nodes are in "
            f"{listed(found)}; give it more with -D nodes=SELECTOR"
        )
