"""Checks that the claims of a manifest can get a volume. One that cannot would wait for ever."""

from support.cluster.api import ApiError, Cluster
from support.errors import NotRun
from support.kube.kinds import Kind, annotations_of, name_of
from support.userfile import suggestion
from support.workloads.manifest.contents import Manifest
from support.workloads.manifest.rewrite import volumes_of

_CLASS = Kind("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
_VOLUME = Kind("v1", "PersistentVolume", "persistentvolumes", namespaced=False)
_IS_DEFAULT = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")


def require_storage(cluster: Cluster, manifest: Manifest) -> None:
    """Raise NotRun if a claim has neither a class nor a free volume that was made by hand under its class's name."""
    for workload in manifest.workloads:
        for volume in (each for each in volumes_of(manifest, workload) if "ephemeral" in each):
            wanted = volume["ephemeral"].get("volumeClaimTemplate", {}).get("spec", {}).get("storageClassName")
            try:
                lack = _lack_of(cluster, wanted)
            except ApiError as error:
                if error.status != 403:  # Running the pod takes no right to look at storage.
                    raise
                return
            if lack:
                raise NotRun(f"the volume {volume['name']} of {workload} in {manifest.path} {lack}")


def _lack_of(cluster: Cluster, wanted: str | None) -> str | None:
    classes = {name_of(each): annotations_of(each) for each in cluster.each(_CLASS)}
    has_default = any(each.get(key) == "true" for each in classes.values() for key in _IS_DEFAULT)
    if wanted in classes or (wanted is None and has_default):
        return None
    free = (each["spec"] for each in cluster.each(_VOLUME) if "claimRef" not in each["spec"])
    if any(each.get("storageClassName", "") == (wanted or "") for each in free):
        return None
    if wanted:
        return f"needs the storage class {wanted}, which the cluster does not have{suggestion(wanted, classes)}"
    if wanted is None:
        return "names no storage class, and the cluster has no default one"
    return "needs a free volume without a storage class, and the cluster has none"
