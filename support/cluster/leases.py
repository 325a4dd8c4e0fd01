"""Leases that show that a run is alive, and keep two runs from using the same node."""

import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from support.cluster.api import ApiError, Cluster, ignoring
from support.errors import BadInput, NotRun, SuiteError
from support.kube.kinds import LEASE, Object, name_of

RUN_LABEL = "nodespec.test/run"
SUBJECT = "nodespec.test/subject"
NAMESPACE = "default"  # The one namespace that every run of every user can agree on.
DURATION = 60
RENEWAL = 10
LOST_LEASE = "this run lost its lease"
TRUSTED = 25  # Seconds after a renewal in which a write may start. The rest of DURATION lets it finish.


class LeaseLost(BadInput):
    """Another run, or `nodespec clean`, has taken over a lease. This run must not write anything more."""


def expiry(lease: Object) -> datetime:
    spec = lease["spec"]
    return datetime.fromisoformat(spec["renewTime"]) + timedelta(seconds=spec["leaseDurationSeconds"])


def holder(lease: Object) -> str:
    return str(lease["spec"]["holderIdentity"])


def is_current(lease: Object, now: datetime) -> bool:
    return expiry(lease) > now


def _lease_name(subject: str) -> str:
    return "nodespec-" + hashlib.sha256(subject.encode()).hexdigest()[:16]


class Leases:
    """The leases of one run, renewed in the background. Writes stop once one is lost: see `require_intact`."""

    def __init__(self, cluster: Cluster, run_id: str) -> None:
        self._cluster = cluster
        self._run_id = run_id
        self._held: dict[str, Object] = {}
        self._renewed: dict[str, tuple[float, float]] = {}
        self._lost: str | None = None
        self.owners: list[Object] = []  # The `ownerReferences` of each lease.
        self._stop = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self._thread = threading.local()
        cluster.before_write = self._fence

    def other_holder(self, subject: str) -> str | None:
        """Return the id of another run that holds an unexpired lease on `subject`, or None."""
        lease = self._cluster.get(LEASE, _lease_name(subject), NAMESPACE)
        return holder(lease) if lease and self._is_anothers(lease) else None

    def acquire(self, subject: str) -> None:
        """Take the lease on `subject`, and keep renewing it. Raises NotRun if another run holds it."""
        if subject in self._held:
            return
        metadata = {
            "namespace": NAMESPACE,
            "labels": {RUN_LABEL: self._run_id},
            "annotations": {SUBJECT: subject},
            "ownerReferences": self.owners,
        }
        began = _clocks()
        spec = {"holderIdentity": self._run_id, "leaseDurationSeconds": DURATION, "renewTime": self._now()}
        manifest = LEASE.manifest(_lease_name(subject), metadata=metadata, spec=spec)
        existing = self._cluster.get(LEASE, name_of(manifest), NAMESPACE)
        if existing and self._is_anothers(existing):
            raise NotRun(f"is in use by run {holder(existing)}")
        try:
            if existing:
                manifest["metadata"]["resourceVersion"] = existing["metadata"]["resourceVersion"]
            lease = self._cluster.patch(existing, manifest) if existing else self._cluster.create(manifest)
        except ApiError as error:
            if error.status not in (404, 409):
                raise
            self.acquire(subject)  # Somebody else changed the lease first, so read it again.
            return
        self._renewed[subject] = began
        self._held[subject] = lease
        if not self._renewer.ident:
            self._renewer.start()

    def require_intact(self) -> None:
        """Raise LeaseLost unless this run still holds all its leases. First renew any that may have expired."""
        for subject in list(self._held):
            while not self._lost and _seconds_since(self._renewed[subject]) > TRUSTED and subject in self._held:
                self._renew_one(subject)
        if self._lost:
            raise LeaseLost(
                f"{LOST_LEASE} on {self._lost}: it was out of touch for over {DURATION} s. "
                "It changes nothing more, and `nodespec clean` removes what it has left"
            )

    def release(self) -> None:
        self._stop.set()
        while self._held:
            lease = self._held.popitem()[1]
            current = self._cluster.get(LEASE, name_of(lease), NAMESPACE)
            if current and holder(current) == self._run_id:
                with self._unfenced():
                    self._cluster.delete(current)

    def _fence(self) -> None:
        if not getattr(self._thread, "unfenced", False):
            self.require_intact()

    @contextmanager
    def _unfenced(self) -> Iterator[None]:
        self._thread.unfenced = True
        try:
            yield
        finally:
            self._thread.unfenced = False

    def _is_anothers(self, lease: Object) -> bool:
        return holder(lease) != self._run_id and is_current(lease, self._cluster.now())

    def _now(self) -> str:
        return self._cluster.now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    def _renew(self) -> None:
        while not self._stop.wait(RENEWAL) and not self._lost:
            for subject in list(self._held):
                with suppress(SuiteError):  # The next round tries again, and a lease lasts several rounds.
                    self._renew_one(subject)

    def _renew_one(self, subject: str) -> None:
        began = _clocks()
        current = self._cluster.get(LEASE, _lease_name(subject), NAMESPACE)
        if not current or holder(current) != self._run_id:
            if subject in self._held:
                self._lost = subject
            return
        version = {"resourceVersion": current["metadata"]["resourceVersion"]}
        with ignoring(404, 409), self._unfenced():
            self._cluster.patch(current, {"metadata": version, "spec": {"renewTime": self._now()}})
            self._renewed[subject] = began


def _clocks() -> tuple[float, float]:
    """Return the wall clock and the monotonic clock.

    Neither is enough alone: the first can be set back, and the second stands still while a laptop sleeps.
    """
    return time.time(), time.monotonic()


def _seconds_since(moment: tuple[float, float]) -> float:
    return max(now - then for now, then in zip(_clocks(), moment, strict=True))
