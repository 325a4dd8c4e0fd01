"""Checks that no other pod's sandbox may run on a pinned CPU."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, victim_names
from support.checks.host_threads import intrusion
from support.node.parts import CONTAINERS, Basis, Part
from support.node.reading import Reading
from support.node.threads import Thread

REMEDY = "keep sandboxes on the reserved CPUs, as with CRI-O's infra_ctr_cpuset or an NRI plugin"


def _sandboxes(node: Reading) -> Iterator[Cause]:
    for owner, threads in node.threads_by_owner.items():
        pod = owner.pod_uid if owner.kind == "sandbox" else ""  # A stray harms its own pod too.
        if (
            owner.kind in ("sandbox", "stray")
            and owner.pod_uid not in node.own_pods
            and (reaching := _reaching(node, pod, threads))
        ):
            yield intrusion(node, "sandbox", owner.name, reaching, REMEDY, pod)


def _reaching(node: Reading, pod: str, threads: list[Thread]) -> list[Thread]:
    """Return the threads that may run on a CPU that is pinned to another pod."""
    masks = {thread.affinity for thread in threads}
    masks = {mask for mask in masks if any(each.pod_uid != pod for each in node.victims_on(mask))}
    return [thread for thread in threads if thread.affinity in masks]


NO_OTHER_SANDBOX = Check(
    id="ISO-03",
    then="no other pod's sandbox may run on a pinned CPU",
    expected="pinned containers on whose CPUs no other pod's sandbox may run",
    kinds={"sandbox": 150},
    observe=_sandboxes,
    examines=victim_names,
    isolation=True,
    settles=True,
    basis=Basis((Part.THREADS, *CONTAINERS)),
)
