"""Tells whose each cgroup is: a container's, a pod's one sandbox's, a unit's of the host, or a stray one in a pod."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from support.cpu.allocation import RunningContainer
from support.node.threads import Threads

_POD = re.compile(r"[/-]pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12})")  # A static pod's has no dashes.
_ID = re.compile(r"[0-9a-f]{64}")
UNITS = (".service", ".scope", ".mount", ".socket", ".swap")


class Owner(NamedTuple):
    """The owner of a thread."""

    kind: Literal["container", "sandbox", "stray", "host", "kernel"]
    name: str
    pod_uid: str = ""

    @property
    def is_handmade(self) -> bool:
        """Whether it is a cgroup of a name that no runtime gives, and so no container that is starting."""
        return self.kind in ("stray", "host") and self.name.startswith("the cgroup ") and self.name != "the cgroup /"


KERNEL = Owner("kernel", "the kernel")


def pod_uid_in(cgroup: str) -> str | None:
    return found[1].replace("_", "-") if (found := _POD.search(cgroup)) else None


def scope_of(cgroup: str) -> str:
    """Return the cgroup that a runtime has made in a pod's, given that one or any below it."""
    if not (pod := _POD.search(cgroup)):
        return cgroup
    named, _, below = cgroup[pod.end() :].partition("/")
    # A runtime that takes systemd's name for a path puts the pod and the container in one name.
    return cgroup[: pod.end()] + named + ("" if ":" in named or not below else f"/{below.partition('/')[0]}")


def owner_of(cgroup: str, containers: Mapping[str, RunningContainer], pods: Mapping[str, str]) -> Owner:
    """Return the owner by a cgroup's name alone, which does not tell a stray from a sandbox.

    `containers` are by id, and `pods` has each pod's name by its UID.
    """
    if not (uid := pod_uid_in(cgroup)):
        units = [name for name in cgroup.split("/") if name.endswith(UNITS)]
        return Owner("host", units[0] if units else f"the cgroup {cgroup}")
    # CRI-O's monitor process has the container's id in the name of its cgroup, and is not in the container.
    for word in () if "conmon" in cgroup else re.split("[-:./]", cgroup):
        if container := containers.get(word):
            return Owner("container", container.name, container.pod_uid)
    return Owner("sandbox", f"the sandbox of {pods.get(uid, f'the pod with the UID {uid}')}", uid)


class Owners:
    """The owner of each cgroup of one node."""

    def __init__(
        self,
        containers: Iterable[RunningContainer],
        pods: Mapping[str, str],
        threads: Threads,
        mounts: Mapping[int, tuple[str, str]],
    ) -> None:
        self._containers, self._pods = {each.id: each for each in containers}, pods
        self._by_name: dict[str, Owner] = {}
        self._strays = dict(self._find_strays(threads, mounts))

    def of(self, cgroup: str) -> Owner:
        owner = self._named(cgroup)
        return self._strays.get(scope_of(cgroup), owner) if self._strays and owner.kind == "sandbox" else owner

    def _named(self, cgroup: str) -> Owner:
        if cgroup not in self._by_name:
            self._by_name[cgroup] = owner_of(cgroup, self._containers, self._pods)
        return self._by_name[cgroup]

    def _find_strays(self, threads: Threads, mounts: Mapping[int, tuple[str, str]]) -> Iterator[tuple[str, Owner]]:
        unknown: dict[str, dict[str, float]] = defaultdict(dict)  # When each scope started, by pod.
        first_container: dict[str, float] = {}
        names: dict[str, str] = {}
        for thread in threads.threads:
            owner = self._named(cgroup := threads.cgroups[thread.pid])
            if owner.kind == "container":
                first_container[owner.pod_uid] = min(first_container.get(owner.pod_uid, thread.started), thread.started)
            elif owner.kind == "sandbox" and not ("conmon" in cgroup and owner.pod_uid in self._pods):
                scopes, scope = unknown[owner.pod_uid], scope_of(cgroup)
                scopes[scope] = min(scopes.get(scope, thread.started), thread.started)
                if mounts.get(thread.pid, ("",))[0] == owner.pod_uid:
                    names[scope] = mounts[thread.pid][1]
        for uid, scopes in unknown.items():
            if uid not in self._pods:
                yield from ((scope, Owner("stray", f"the pod with the UID {uid}", uid)) for scope in scopes)
                continue
            sandboxes = sorted((each for each in scopes if each not in names and _id_in(each)), key=scopes.__getitem__)
            # A pod's containers start after its sandbox.
            earlier = [each for each in sandboxes if scopes[each] <= first_container.get(uid, scopes[each])]
            for scope in scopes.keys() - (earlier or sandboxes)[-1:]:
                yield scope, Owner("stray", f"{_stray_name(scope, names.get(scope))} in {self._pods[uid]}", uid)


def _id_in(scope: str) -> str | None:
    return found[0] if (found := _ID.search(scope.rpartition("/")[2])) else None


def _stray_name(scope: str, container: str | None) -> str:
    if not (runtime_id := _id_in(scope)):
        return f"the cgroup {scope.rpartition('/')[2]}"
    return f"the container {container} ({runtime_id[:13]})" if container else f"the sandbox {runtime_id[:13]}"
