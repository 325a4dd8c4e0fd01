"""The kinds of object that every run reads or creates, and their API paths."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

Object = dict[str, Any]
TemplateFinder = Callable[[Object], list[Object]]


@dataclass(frozen=True)
class Kind:
    """A kind of Kubernetes object, with what is needed to build its API path."""

    api_version: str
    name: str
    plural: str
    namespaced: bool = True
    # Finds the pod templates in an object, for a kind that does not keep them where a Deployment or a CronJob does.
    pod_templates: TemplateFinder | None = field(default=None, compare=False, repr=False)

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        parts = ["/apis" if self.group else "/api", self.api_version]
        if namespace and self.namespaced:
            parts += ["namespaces", quote(namespace, safe="")]
        return "/".join([*parts, self.plural, *([quote(name, safe="")] if name else [])])

    def manifest(self, name: str, **fields: Any) -> Object:
        metadata = {"name": name, **fields.pop("metadata", {})}
        return {"apiVersion": self.api_version, "kind": self.name, "metadata": metadata, **fields}


_KINDS: dict[tuple[str, str], Kind] = {}
SWEPT: set[Kind] = set()


def declare(
    api_version: str,
    name: str,
    plural: str,
    namespaced: bool = True,
    swept: bool = True,
    pod_templates: TemplateFinder | None = None,
) -> Kind:
    """Register and return a kind, so that the run need not look it up on the API server.

    `swept` means that the clean-up deletes its objects: the kind must be in one of its subject's lists of kinds to
    delete.
    """
    kind = _KINDS[api_version, name] = Kind(api_version, name, plural, namespaced, pod_templates)
    SWEPT.update([kind] if swept else [])
    return kind


NODE = declare("v1", "Node", "nodes", namespaced=False, swept=False)
NAMESPACE = declare("v1", "Namespace", "namespaces", namespaced=False)
POD = declare("v1", "Pod", "pods")
EVENT = declare("v1", "Event", "events", swept=False)
SECRET = declare("v1", "Secret", "secrets", swept=False)
CONFIG_MAP = declare("v1", "ConfigMap", "configmaps")
SERVICE_ACCOUNT = declare("v1", "ServiceAccount", "serviceaccounts")
DAEMON_SET = declare("apps/v1", "DaemonSet", "daemonsets")
JOB = Kind("batch/v1", "Job", "jobs")  # Not declared, so that a run notes it when a user's manifest makes one.
DISRUPTION_BUDGET = Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")  # Not declared, likewise.
LEASE = declare("coordination.k8s.io/v1", "Lease", "leases", swept=False)
PRIORITY_CLASS = declare("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", namespaced=False)
CRD = declare("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False)
ACCESS_REVIEW = declare(
    "authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", False, swept=False
)

_RBAC = "rbac.authorization.k8s.io/v1"
ROLE = declare(_RBAC, "Role", "roles")
ROLE_BINDING = declare(_RBAC, "RoleBinding", "rolebindings")
CLUSTER_ROLE = declare(_RBAC, "ClusterRole", "clusterroles", namespaced=False)
CLUSTER_ROLE_BINDING = declare(_RBAC, "ClusterRoleBinding", "clusterrolebindings", namespaced=False)


SCC = declare(
    "security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints", False, swept=False
)


def known_kind(obj: Object) -> Kind | None:
    return _KINDS.get((obj["apiVersion"], obj["kind"]))


def name_of(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def labels_of(obj: Object) -> dict[str, str]:
    return obj["metadata"].get("labels") or {}


def annotations_of(obj: Object) -> dict[str, str]:
    return obj["metadata"].get("annotations") or {}


def true_condition(obj: Object, kind: str) -> Object | None:
    """Return the object's condition of this type if it is True, and otherwise None."""
    conditions = obj.get("status", {}).get("conditions") or []
    return next((each for each in conditions if (each["type"], each["status"]) == (kind, "True")), None)


def statuses_of(pod: Object) -> dict[str, Object]:
    """Return the status of each of the pod's containers, by name."""
    status = pod.get("status", {})
    kinds = ("initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses")
    return {each["name"]: each for kind in kinds for each in status.get(kind, [])}
