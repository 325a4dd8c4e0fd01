"""Checks that no other pod's sandbox may run on a pinned CPU."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, victim_names
from support.checks.host_threads import intrusion
from support.node.owners import Owner
from support.node.reading import Reading
from support.node.threads import Thread

REMEDY = "keep sandboxes on the reserved CPUs, as with CRI-O's infra_ctr_cpuset or an NRI plugin"


def _sandboxes(node: Reading) -> Iterator[Cause]:
    for owner, threads in node.threads_by_owner.items():
        if (
            owner.kind == "sandbox"
            and owner.pod_uid not in node.own_pods
            and (reaching := _reaching(node, owner, threads))
        ):
            yield intrusion(node, "sandbox", owner.name, reaching, REMEDY, owner.pod_uid)


def _reaching(node: Reading, sandbox: Owner, threads: list[Thread]) -> list[Thread]:
    """Return the threads that may run on a CPU that is pinned to another pod."""
    masks = {thread.affinity for thread in threads}
    masks = {mask for mask in masks if any(each.pod_uid != sandbox.pod_uid for each in node.victims_on(mask))}
    return [thread for thread in threads if thread.affinity in masks]


NO_OTHER_SANDBOX = Check(
    id="ISO-03",
    then="no other pod's sandbox may run on a pinned CPU",
    expected="pinned containers on whose CPUs no other pod's sandbox may run",
    kinds={"sandbox": 150},
    observe=_sandboxes,
    examines=victim_names,
    settles=True,
)
