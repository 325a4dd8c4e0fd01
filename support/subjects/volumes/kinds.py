"""The kinds of object that the volume scenarios use."""

from support.kube.kinds import declare

CLAIM = declare("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
VOLUME = declare("v1", "PersistentVolume", "persistentvolumes", namespaced=False, swept=False)
STORAGE_CLASS = declare("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
CSI_NODE = declare("storage.k8s.io/v1", "CSINode", "csinodes", namespaced=False, swept=False)
