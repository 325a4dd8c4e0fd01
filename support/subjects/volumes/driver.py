"""The provisioner under test, as the user's storage class and the cluster describe it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from support.engine.run import RunFixture
from support.errors import BadInput, NotRun
from support.kube.kinds import Object, name_of
from support.kube.storage import default_class
from support.subjects.volumes.kinds import CSI_NODE, STORAGE_CLASS
from support.subjects.volumes.settings import VolumeSettings
from support.subjects.volumes.topology import VolumeTopology
from support.userfile import suggestion

IMMEDIATE, DELAYED = "Immediate", "WaitForFirstConsumer"
AZURE_DISKS = ("disk.csi.azure.com", "kubernetes.io/azure-disk")
GOOGLE_DISKS = ("pd.csi.storage.gke.io", "kubernetes.io/gce-pd")


@dataclass(frozen=True)
class Driver:
    """A provisioner, with its topology keys and the binding modes that it supports."""

    model: Object  # The user's storage class, which scenarios copy.
    keys: tuple[str, ...]
    modes: tuple[str, ...]
    csi_nodes: frozenset[str]  # Empty unless it is a CSI driver.

    @property
    def name(self) -> str:
        return str(self.model["provisioner"])

    @property
    def usual_mode(self) -> str:
        own: str = self.model.get("volumeBindingMode", IMMEDIATE)
        return own if own in self.modes else self.modes[0]

    @property
    def is_zone_redundant(self) -> bool:
        """Whether its volumes can be used from every zone of the region, whatever the class allows."""
        skus = (self._parameter(name) for name in ("skuname", "storageaccounttype"))
        return self.name in AZURE_DISKS and any(sku.endswith("zrs") for sku in skus)

    @property
    def is_regional(self) -> bool:
        """Whether each of its volumes is replicated over two zones."""
        return self.name in GOOGLE_DISKS and self._parameter("replication-type") == "regional-pd"

    def _parameter(self, name: str) -> str:
        parameters: dict[str, str] = self.model.get("parameters") or {}
        return next((value.lower() for key, value in parameters.items() if key.lower() == name), "")

    def storage_class(self, name: str, mode: str, allowed: Sequence[VolumeTopology]) -> Object:
        """Return the manifest of a copy of the user's class. Its reclaim policy is always Delete."""
        copied = {key: self.model[key] for key in ("provisioner", "parameters", "mountOptions") if key in self.model}
        terms = [topology.term() for topology in allowed if topology.labels]
        return STORAGE_CLASS.manifest(
            name, **copied, reclaimPolicy="Delete", volumeBindingMode=mode, allowedTopologies=terms
        )


def choose_class(classes: list[Object], wanted: str | None) -> Object:
    by_name = {name_of(each): each for each in classes}
    if not (name := wanted or default_class(classes)):
        raise NotRun("the cluster has no default storage class; name one with -D storage_class=NAME")
    if name not in by_name:
        raise BadInput(f"settings: storage_class {name} does not exist{suggestion(name, by_name)}")
    return by_name[name]


def driver_of(model: Object, csi_nodes: list[Object], settings: VolumeSettings) -> Driver:
    if model["provisioner"] == "kubernetes.io/no-provisioner":
        raise NotRun(f"storage class {name_of(model)} has no provisioner; name another with -D storage_class=NAME")
    keys_by_node = {
        name_of(node): set(entry.get("topologyKeys") or [])
        for node in csi_nodes
        for entry in node["spec"].get("drivers") or []
        if entry["name"] == model["provisioner"]
    }
    common_keys = set.intersection(*keys_by_node.values()) if keys_by_node else set()
    modes = [IMMEDIATE, DELAYED] if keys_by_node else [model.get("volumeBindingMode", IMMEDIATE)]
    keys = tuple(sorted(set(settings.topology_keys) or common_keys))
    return Driver(model, keys, tuple(settings.binding_modes or modes), frozenset(keys_by_node))


class Storage(RunFixture):
    """The run's storage driver, looked up once."""

    @cached_property
    def driver(self) -> Driver:
        settings = VolumeSettings.of(self.run.settings)
        model = choose_class(list(self.cluster.each(STORAGE_CLASS)), settings.storage_class)
        return driver_of(model, list(self.cluster.each(CSI_NODE)), settings)
