"""The adjustments that the run's pods need to pass admission on OpenShift."""

from support.cluster.api import Cluster
from support.deadlines import Wait
from support.kube.kinds import NAMESPACE, Object, annotations_of

UID_RANGE = "openshift.io/sa.scc.uid-range"  # Such as 1000650000/10000.
# Without this, OpenShift derives a namespace's Pod Security labels from the SCCs of its service accounts.
KEEP_POD_SECURITY = {"security.openshift.io/scc.podSecurityLabelSync": "false"}
# The security context that NFD's operator gives the topology updater.
# SELinux denies an ordinary container access to the kubelet's socket.
KUBELET_ACCESS = {"seLinuxOptions": {"type": "container_runtime_t"}, "allowPrivilegeEscalation": True}


def first_uid(cluster: Cluster, namespace: str) -> int | None:
    """Return the first UID of a namespace's range. Wait for it, since OpenShift assigns it just after creation."""
    found = cluster.until(NAMESPACE.manifest(namespace), lambda now: UID_RANGE in annotations_of(now), Wait.REACTION)
    first = annotations_of(found).get(UID_RANGE, "").replace("-", "/").partition("/")[0]
    return int(first) if first.isdecimal() else None


def change_uid(pod_spec: Object, old: int, new: int) -> None:
    for holder in (pod_spec, *pod_spec.get("initContainers", []), *pod_spec["containers"]):
        if context := holder.get("securityContext"):
            holder["securityContext"] = context | {k: new for k in ("runAsUser", "fsGroup") if context.get(k) == old}
