"""A run's foothold on the cluster: its id, namespace and priority, and the label on all that it makes."""

import itertools
import secrets
from functools import cached_property

from support.cluster.api import ApiError, Cluster
from support.cluster.kinds import (
    NAMESPACE,
    PRIORITY_CLASS,
    SECRET,
    SERVICE_ACCOUNT,
    Object,
    kind_of,
    labels_of,
    name_of,
)
from support.cluster.leases import RUN_LABEL, Leases
from support.deadlines import Wait
from support.errors import BadInput, SuiteError
from support.settings import Settings

PRIORITY = -100  # Below -10, a pending pod wakes no cluster autoscaler.


class Workspace:
    """Makes nothing until something is made in it."""

    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self.cluster = cluster
        self.settings = settings
        self.id = secrets.token_hex(3)
        self.namespace = settings.namespace or f"nodespec-{self.id}"
        self.priority_class = f"nodespec-{self.id}"
        self.label = {RUN_LABEL: self.id}
        self.leases = Leases(cluster, self.id)
        self.uids: set[str] = set()
        self.images: dict[str, str] = {}  # name -> digest, of what has run
        self.is_open = False
        self._numbers = itertools.count(1)

    def name(self, stem: str) -> str:
        return f"{stem}-{self.id}-{next(self._numbers)}"

    def owns(self, obj: Object) -> bool:
        return labels_of(obj).get(RUN_LABEL) == self.id

    def check(self) -> None:
        """Finds the mistakes in the settings that only the cluster can show, and changes nothing."""
        if self.settings.namespace and not self.cluster.get(NAMESPACE, self.namespace):
            raise BadInput(f"settings: namespace {self.namespace} does not exist")
        if self.settings.pull_secret and not self._pull_secret:
            raise BadInput(f"settings: pull_secret {self.settings.pull_secret} does not exist")

    def open(self) -> None:
        if self.is_open:
            return
        self.is_open = True
        self.leases.acquire(f"run {self.id}")
        # Made first and deleted last, the priority class marks a run that has left something behind.
        anchor = self.create(PRIORITY_CLASS.manifest(self.priority_class, value=PRIORITY, preemptionPolicy="Never"))
        if not self.settings.namespace:
            labels = {f"pod-security.kubernetes.io/{mode}": "privileged" for mode in ("enforce", "warn", "audit")}
            self.create(NAMESPACE.manifest(self.namespace, metadata={"labels": labels}))
        if self._pull_secret:
            # As a dependent it needs no clean-up, and so no permission to list secrets.
            owner = {key: anchor[key] for key in ("apiVersion", "kind")}
            owner |= {"name": name_of(anchor), "uid": anchor["metadata"]["uid"]}
            content = {key: self._pull_secret[key] for key in ("type", "data")}
            self.create(SECRET.manifest(f"nodespec-{self.id}", metadata={"ownerReferences": [owner]}, **content))
        default = "metadata.name=default"
        if not self.cluster.watch(SERVICE_ACCOUNT, bool, Wait.REACTION, self.namespace, fields=default):
            raise SuiteError(f"namespace {self.namespace} got no default service account")

    @property
    def pull_secrets(self) -> list[Object]:
        return [{"name": f"nodespec-{self.id}"}] if self.settings.pull_secret else []

    def create(self, manifest: Object, dry_run: bool = False) -> Object:
        self.open()
        kind = kind_of(manifest)
        metadata = {**manifest["metadata"], "labels": labels_of(manifest) | self.label}
        if kind.namespaced:
            metadata.setdefault("namespace", self.namespace)
        try:
            made = self.cluster.create({**manifest, "metadata": metadata}, dry_run)
        except ApiError as error:
            # A request that was repeated because its answer was lost finds its own work.
            found = self.cluster.get(kind, metadata["name"], metadata.get("namespace")) if error.status == 409 else None
            if not found or not self.owns(found):
                raise
            made = found
        self.uids.add(made["metadata"]["uid"])
        return made

    @cached_property
    def _pull_secret(self) -> Object | None:
        namespace, _, name = (self.settings.pull_secret or "").partition("/")
        return self.cluster.get(SECRET, name, namespace) if name else None
