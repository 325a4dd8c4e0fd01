"""A run's workspace on the cluster: its id, namespace and priority class, and the label on all that it creates."""

import copy
import itertools
import secrets
from functools import cached_property

from support.cluster import openshift, other_kinds
from support.cluster.api import ApiError, Cluster
from support.cluster.leases import RUN_LABEL, Leases
from support.cluster.owner import reference_to
from support.cluster.pulls import Pulls
from support.cluster.taints import TOLERATION
from support.deadlines import Wait, attempts
from support.errors import BadInput, SuiteError
from support.kube.kinds import (
    CLUSTER_ROLE,
    NAMESPACE,
    POD,
    PRIORITY_CLASS,
    SCC,
    SECRET,
    SERVICE_ACCOUNT,
    SWEPT,
    Kind,
    Object,
    known_kind,
    labels_of,
)
from support.settings import CoreSettings

PRIORITY = -100  # Below -10, a pending pod wakes no cluster autoscaler.
ROLE_LABEL = "nodespec.test/role"  # "workload" for a scenario's pod; "tool" or "inspector" for the run's own.
NOBODY = 65534  # The UID of the run's unprivileged containers.


class Workspace:
    """Creates and labels a run's objects. It writes nothing to the cluster before the first `open` or `create`."""

    def __init__(self, cluster: Cluster, settings: CoreSettings, run_id: str | None = None) -> None:
        self.cluster = cluster
        self.settings = settings
        self.id = run_id or secrets.token_hex(3)  # A worker or a shard adds a dash and its number to its run's id.
        self.namespace = settings.namespace or f"nodespec-{self.id}"
        self.priority_class = f"nodespec-{self.id}"
        self.label = {RUN_LABEL: self.id}
        self.leases = Leases(cluster, self.id)
        self.uids: set[str] = set()
        self._priority_classes: set[str] = set()
        self.pulls = Pulls()
        self.kinds_made: set[Kind] = set()  # Includes failed attempts: only the response may have been lost.
        self.namespaces: set[str] = set()  # Those in which it has made something.
        self.is_open = False
        self._numbers = itertools.count(1)
        self.anchor: Object | None = None  # A reference to the priority class, once that exists.
        self._uid: int | None = None  # Replaces NOBODY in a namespace that has a range of UIDs.

    def name(self, stem: str) -> str:
        return f"{stem}-{self.id}-{next(self._numbers)}"

    def owns(self, obj: Object) -> bool:
        return labels_of(obj).get(RUN_LABEL) == self.id

    def check(self) -> None:
        """Raise BadInput if the namespace, pull secret or owner in the settings does not exist. This only reads."""
        if self.is_open:
            return
        if self.settings.namespace and not self.cluster.get(NAMESPACE, self.namespace):
            raise BadInput(f"settings: namespace {self.namespace} does not exist")
        if self.settings.pull_secret and not self.pull_secret:
            raise BadInput(f"settings: pull_secret {self.settings.pull_secret} does not exist")
        _ = self.owner

    def open(self) -> None:
        """Take the run's lease, and create its priority class and any namespace and pull secret it needs, once."""
        if self.is_open:
            return
        self.leases.owners = self._owners
        self.is_open = True
        self.leases.acquire(f"run {self.id}")
        # The priority class is created first and deleted last, so it exists while anything of the run is left.
        anchor = self.create(PRIORITY_CLASS.manifest(self.priority_class, value=PRIORITY, preemptionPolicy="Never"))
        self.anchor = reference_to(anchor)
        if not self.settings.namespace:
            labels = {f"pod-security.kubernetes.io/{mode}": "privileged" for mode in ("enforce", "warn", "audit")}
            labels |= openshift.KEEP_POD_SECURITY if self.on_openshift else {}
            self.create(NAMESPACE.manifest(self.namespace, metadata={"labels": labels}))
        if self.pull_secret:
            content = {key: self.pull_secret[key] for key in ("type", "data")}
            self.create(SECRET.manifest(f"nodespec-{self.id}", **content))
        default = "metadata.name=default"
        if not self.cluster.watch(SERVICE_ACCOUNT, bool, Wait.REACTION, self.namespace, fields=default):
            raise SuiteError(f"namespace {self.namespace} got no default service account")
        if self.on_openshift:
            self._uid = openshift.first_uid(self.cluster, self.namespace)

    @cached_property
    def owner(self) -> Object | None:
        if not self.settings.owner:
            return None
        if not (role := self.cluster.get(CLUSTER_ROLE, self.settings.owner)):
            raise BadInput(f"settings: owner {self.settings.owner} is not a ClusterRole of this cluster")
        return role

    @property
    def _owners(self) -> list[Object]:
        return [reference_to(self.owner)] if self.owner else []

    @cached_property
    def on_openshift(self) -> bool:
        return self.cluster.serves(SCC)

    @property
    def pull_secrets(self) -> list[Object]:
        return [{"name": f"nodespec-{self.id}"}] if self.settings.pull_secret else []

    def create(self, manifest: Object, dry_run: bool = False) -> Object:
        """Create an object of any kind that the server serves, labelled so that a clean-up finds it."""
        kind = self.cluster.kind_of(manifest)
        self.open()
        manifest = self._labelled(manifest, kind)
        if is_first := not (dry_run or kind in self.kinds_made):
            if not known_kind(manifest):
                self.create(other_kinds.note(self.name("kind"), kind))
            self.kinds_made.add(kind)
        try:
            made = self._create_once_admission_knows(manifest, dry_run)
        except ApiError as error:
            if is_first and error.status == 403 and "cannot create resource" in str(error):
                self.kinds_made.remove(kind)  # Authorization, unlike a quota, has refused any earlier attempt too.
            # If a response was lost, the retry gets a 409 for the object that the first attempt created.
            name, namespace = (manifest["metadata"].get(key) for key in ("name", "namespace"))
            found = self.cluster.get(kind, name, namespace) if error.status == 409 and name else None
            if not found or not self.owns(found):
                raise
            made = found
        self.uids.add(made["metadata"]["uid"])
        if kind == PRIORITY_CLASS:
            self._priority_classes.add(made["metadata"]["name"])
        return made

    def _create_once_admission_knows(self, manifest: Object, dry_run: bool) -> Object:
        """Admission looks for a pod's priority class in a cache, which may not yet have one that has just been made."""
        for last in attempts(self.cluster.seconds(Wait.REQUEST), pause=0.1):
            try:
                return self.cluster.create(manifest, dry_run)
            except ApiError as error:
                if last or not any(f"no PriorityClass with name {it} " in str(error) for it in self._priority_classes):
                    raise
        raise SuiteError("unreachable")

    def _labelled(self, manifest: Object, kind: Kind) -> Object:
        manifest = copy.deepcopy(manifest)
        for pod in [manifest] if kind == POD else (kind.pod_templates or _pod_templates)(manifest):
            metadata = pod["metadata"] = pod.get("metadata") or {}
            if self._uid and ROLE_LABEL in labels_of(pod):  # A user's own manifest has no role, and keeps its UID.
                openshift.change_uid(pod["spec"], NOBODY, self._uid)
            metadata["labels"] = {ROLE_LABEL: "workload"} | labels_of(pod) | self.label
            spec = pod.setdefault("spec", {})
            spec["tolerations"] = [*(spec.get("tolerations") or []), TOLERATION]
        metadata = manifest["metadata"] = manifest.get("metadata") or {}
        metadata["labels"] = labels_of(manifest) | self.label
        if kind.namespaced:
            self.namespaces.add(metadata.setdefault("namespace", self.namespace))
        if self.owner and (kind == POD or (kind, metadata.get("name")) == (PRIORITY_CLASS, self.priority_class)):
            metadata.setdefault("ownerReferences", self._owners)
        if self.anchor and kind not in SWEPT:
            # The garbage collector then deletes the object with the priority class.
            # That way the run needs no permission to list its kind, such as secrets.
            metadata.setdefault("ownerReferences", [self.anchor])
        return manifest

    @cached_property
    def pull_secret(self) -> Object | None:
        namespace, _, name = (self.settings.pull_secret or "").partition("/")
        return self.cluster.get(SECRET, name, namespace) if name else None


def _pod_templates(holder: Object) -> list[Object]:
    """Return the pod templates in a workload such as a Deployment, Job or CronJob."""
    spec = holder.get("spec")
    if not isinstance(spec, dict):
        return []
    if "containers" in spec:
        return [] if "kind" in holder else [holder]
    inner = [spec.get("template"), spec.get("jobTemplate")]
    return [template for each in inner if isinstance(each, dict) for template in _pod_templates(each)]
