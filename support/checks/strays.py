"""Checks that every process is in a container that the API knows, in a pod's one sandbox, or in a unit of the host."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from support.checks.base import Cause, Check, Observation, cause, symptoms, victim_names
from support.checks.cpu_contention import RUNTIMES
from support.checks.host_threads import HIDDEN_HOST
from support.cluster.pods import pod_title
from support.cpu.cpulist import named, union
from support.kube.kinds import statuses_of
from support.node.mounts import MOUNTS
from support.node.owners import KERNEL, UNITS, Owner
from support.node.reading import Reading
from support.node.threads import Thread
from support.report.text import duration

MOST_PIDS = 20
_KATA_OVERHEAD = "/kata_overhead/"  # Where Kata keeps its hypervisors, unless it has sandbox_cgroup_only.


def _strays(node: Reading) -> Iterator[Observation]:
    if KERNEL not in node.threads_by_owner and node.is_whole:
        yield HIDDEN_HOST
    asked = {each.pod_uid for each in node.examined} | {node.only_pod}
    for pod_uid, found in (*_escaped(node), *_in_pods(node), *_on_the_host(node)):
        if pod_uid not in node.own_pods and (node.is_whole or found.victims or pod_uid in asked):
            yield found


def _stray(node: Reading, kind: str, name: str, threads: list[Thread], what: str, remedy: str) -> Cause:
    oldest, count = min(threads, key=lambda each: each.started), len({each.pid for each in threads})
    reach, age = union({each.affinity for each in threads}) & node.watched, node.age_of(threads)
    which = f"{count} processes, such as {oldest}," if count > 1 else oldest
    evidence = f"{what}. It has {which} from {duration(age)} ago"
    evidence += f", and may run on the pinned {named(reach)}" if reach else ""
    victims = (each.name for each in node.victims_on(reach))
    age = math.inf if node.owners.of(node.threads.cgroups[oldest.pid]).is_handmade else age
    return cause(node, kind, name, victims, evidence, remedy, age=age, explains=symptoms(by=[name]))


def _end(threads: list[Thread]) -> str:
    pids = " ".join(map(str, sorted({each.pid for each in threads})[:MOST_PIDS]))
    return f"make sure that nobody needs its processes, and end them on the node with `kill -9 {pids}`"


def _in_pods(node: Reading) -> Iterator[tuple[str, Cause]]:
    mounts = MOUNTS.of(node.files)
    for owner, threads in node.threads_by_owner.items():
        if owner.kind != "stray":
            continue
        if owner.pod_uid not in node.pods_by_uid:
            names = sorted({mounts[each.pid][1] for each in threads if each.pid in mounts})
            what = "is not known to the API" + (f", and has the container {names[0]}" if names else "")
            yield owner.pod_uid, _stray(node, "unknown-pod", owner.name, threads, what, _end(threads))
        elif not _is_starting(node, owner, mounts.get(threads[0].pid, ("", ""))[1]):
            what = "is neither a container that the API knows nor its pod's one sandbox"
            yield owner.pod_uid, _stray(node, "unknown-container", owner.name, threads, what, _end(threads))
    for each in node.containers:
        state = statuses_of(node.pods_by_uid[each.pod_uid])[each.checkpoint_key[1]].get("state", {})
        if "terminated" in state:
            threads, what = node.threads_of(each), "has ended according to the API, and runs on"
            yield each.pod_uid, _stray(node, "unknown-container", each.name, threads, what, _end(threads))


def _is_starting(node: Reading, stray: Owner, name: str) -> bool:
    """Return whether it may be a new container. A hook or an image pull can hold its status back for long."""
    statuses = statuses_of(node.pods_by_uid[stray.pod_uid])
    waiting = statuses.get(name, {}).get("state", {}).get("waiting", {}).get("reason")
    return bool(name) and (not statuses or waiting in ("ContainerCreating", "PodInitializing"))


def _escaped(node: Reading) -> Iterator[tuple[str, Cause]]:
    """Yield the processes that were started in a container, and are in a cgroup of the host or of another container."""
    mounts, found = MOUNTS.of(node.files), defaultdict(list)
    for owner, threads in node.threads_by_owner.items():
        for thread in threads:
            if (home := mounts.get(thread.pid)) and not (
                owner.pod_uid == home[0] and (owner.kind != "container" or owner.name.endswith(f"/{home[1]}"))
            ):
                found[home, node.threads.cgroups[thread.pid]].append(thread)
    for ((uid, container), cgroup), threads in found.items():
        pod = pod_title(node.pods_by_uid[uid]) if uid in node.pods_by_uid else f"the pod with the UID {uid}"
        what = f"has processes outside its cgroup, in {cgroup}, where its CPUs and limits do not hold"
        remedy = f"find what moved them, and recreate the pod. Or {_end(threads)}"
        stray = _stray(node, "escaped-process", f"{pod}/{container}", threads, what, remedy)
        yield uid, replace(stray, explains=symptoms("stolen-time", "host-thread", by=_only_of(node, cgroup, threads)))


def _only_of(node: Reading, cgroup: str, threads: list[Thread]) -> list[str]:
    """Return the name of the cgroup's owner, if these are all its threads."""
    owner = node.owners.of(cgroup)
    return [owner.name] if len(node.threads_by_owner.get(owner, ())) == len(threads) else []


def _on_the_host(node: Reading) -> Iterator[tuple[str, Cause]]:
    """Yield the cgroups that are no unit's. Without systemd, any cgroup but the root counts as a unit."""
    cgroups, mounts = node.threads.cgroups, MOUNTS.of(node.files)
    has_systemd = cgroups.get(1, "").endswith("/init.scope")
    config = node.settings.config
    expected = {config.get("kubeletCgroups"), config.get("systemCgroups"), cgroups.get(1)}
    for owner, threads in node.threads_by_owner.items():
        cgroup = cgroups[threads[0].pid]
        if owner.kind != "host" or owner.name.endswith(UNITS) or cgroup in expected or _KATA_OVERHEAD in cgroup:
            continue
        is_node_daemon = cgroup != "/" and any(each.name in ("kubelet", *RUNTIMES) for each in threads)
        loose = [each for each in threads if each.pid not in mounts]
        if loose and not is_node_daemon and (has_systemd or "kubepods" in cgroup):
            remedy = f"start them as a unit instead. Or {_end(loose)}"
            what = "belongs to no pod and to no unit of the host"
            yield "", _stray(node, "unknown-cgroup", owner.name, loose, what, remedy)


def _owners(node: Reading) -> list[str]:
    return [each.name for each in node.threads_by_owner if each.pod_uid not in node.own_pods]


NO_STRAY = Check(
    id="AUDIT-08",
    then="every process is in a container that the API knows, in a pod's one sandbox or in a unit of the host",
    expected="owners of processes that the API or the host knows",
    kinds={"unknown-container": 5, "unknown-pod": 5, "escaped-process": 6, "unknown-cgroup": 7},
    observe=_strays,
    examines=_owners,
    about="pods",
    settles=True,
    explaining=True,
)
NO_STRAY_CONTAINER = Check(
    id=None,
    expected="pinned containers on whose CPUs no container may run that the API does not know",
    kinds=NO_STRAY.kinds,
    observe=lambda node: (found for _, found in _in_pods(node) if found.victims),
    examines=victim_names,
    settles=True,
    explaining=True,
)
