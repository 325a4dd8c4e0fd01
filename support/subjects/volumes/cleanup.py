"""Cleanup of a storage class that the run has created, once its volumes are gone."""

from support.cluster.api import Cluster
from support.deadlines import Wait
from support.errors import SuiteError
from support.kube.kinds import Object, name_of
from support.subjects.volumes.kinds import VOLUME


def volumes_of(storage_class: Object, volumes: list[Object]) -> list[Object]:
    return [volume for volume in volumes if volume["spec"].get("storageClassName") == name_of(storage_class)]


def lingering_volumes(cluster: Cluster, storage_class: Object) -> list[Object]:
    """Wait for the class's volumes to be deleted, and return any that remain when the wait times out."""
    volumes = cluster.watch(VOLUME, lambda found: not volumes_of(storage_class, found), Wait.DELETION)
    return volumes_of(storage_class, volumes)


def remove_class(cluster: Cluster, storage_class: Object) -> None:
    """Delete the storage class once the provisioner has deleted its volumes. Call it after the claims are gone.

    Only the provisioner may delete a volume: deleting the PersistentVolume could leak its disk. The class stays until
    then, because its name is all that ties a volume to the run.
    """
    if left := lingering_volumes(cluster, storage_class):
        raise SuiteError(f"{storage_class['provisioner']} has not deleted volume {', '.join(map(name_of, left))}")
    cluster.delete(storage_class)
