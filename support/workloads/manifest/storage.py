"""Checks that each claim of a manifest would get a new volume, which goes with it."""

from support.cluster.api import ApiError, Cluster
from support.errors import NotRun
from support.kube.kinds import Kind, name_of
from support.kube.storage import default_class
from support.userfile import suggestion
from support.workloads.manifest.contents import Manifest
from support.workloads.manifest.rewrite import volumes_of

_CLASS = Kind("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
_VOLUME = Kind("v1", "PersistentVolume", "persistentvolumes", namespaced=False)
_ADVICE = "Name a class that provisions and deletes its volumes, or use an emptyDir"


def require_storage(cluster: Cluster, manifest: Manifest) -> None:
    """Raise NotRun if a claim would wait for ever, take somebody's volume, or leave its own behind."""
    for workload in manifest.workloads:
        for volume in (each for each in volumes_of(manifest, workload) if "ephemeral" in each):
            wanted = volume["ephemeral"].get("volumeClaimTemplate", {}).get("spec", {}).get("storageClassName")
            try:
                obstacle = _obstacle(cluster, wanted)
            except ApiError as error:
                if error.status != 403:
                    raise
                obstacle = "needs `list` on storageclasses and persistentvolumes, to tell that it takes nobody's disk"
            if obstacle:
                raise NotRun(f"the volume {volume['name']} of {workload} in {manifest.path} {obstacle}")


def _obstacle(cluster: Cluster, wanted: str | None) -> str | None:
    classes = {name_of(each): each for each in cluster.each(_CLASS)}
    name = default_class(classes.values()) if wanted is None else wanted
    if name is None:
        return "names no storage class, and the cluster has no default one"
    for volume in cluster.each(_VOLUME):  # Kubernetes binds a free volume before it provisions one.
        if "claimRef" not in volume["spec"] and volume["spec"].get("storageClassName", "") == name:
            return f"could take the existing volume {name_of(volume)}, and so change or lose its data. {_ADVICE}"
    if name and name not in classes:
        return f"needs the storage class {name}, which the cluster does not have{suggestion(name, classes)}"
    if not name or classes[name].get("provisioner") == "kubernetes.io/no-provisioner":
        return f"has no provisioner. {_ADVICE}"
    if classes[name].get("reclaimPolicy") == "Retain":
        return f"would leave a disk behind, since the class {name} retains its volumes. {_ADVICE}"
    return None
