"""The grants of the DRA CPU driver, from its CDI files and the claims that the kubelet has prepared."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, parse_list, union
from support.cpu.topology import Topology
from support.kube.kinds import Object
from support.node.containers import spec_of
from support.node.files import NodeFiles
from support.node.grants import DRIFT, Grant, Pinner

DRIVER, NAME = "dra.cpu", "the DRA CPU driver"


class DraCpuDriver:
    """It gives a container the CPUs of its claims, and every other container all that is not claimed or reserved."""

    def __init__(self, files: NodeFiles) -> None:
        self._cpus = {uid: parse_list(cpus) for uid, cpus in files.fields("dra-cpus", "=").items()}
        self._claims = _prepared(files.get("dra-state"))
        self.pinner = _pinner("dracpu" in (files.get("pinner") or "").split())

    def knows_any(self, containers: Sequence[RunningContainer]) -> bool:
        return bool(self._cpus or self._claims)

    def grants(
        self, containers: Sequence[RunningContainer], pods: Mapping[str, Object], topology: Topology
    ) -> Iterator[Grant]:
        held = [self._claims_of(pods[each.pod_uid], each) for each in containers]
        pool = None
        # Before a claim's container has started, and after it has ended, containers may have either pool.
        if {uid for claims in held for uid in claims} == self._cpus.keys():
            # The driver's reserved CPUs are not known, so the pool is what most containers have.
            pools = Counter(each.cgroup.cpus for each, claims in zip(containers, held, strict=True) if not claims)
            claimed = union(self._cpus.values())
            pool = next((cpus for cpus, _ in pools.most_common() if cpus.isdisjoint(claimed)), None)
        for each, claims in zip(containers, held, strict=True):
            if not claims:
                yield Grant(self.pinner, Cpus(), pool, why_shared=f"it has no claim for CPUs from {NAME}")
            elif all(uid in self._cpus for uid in claims):
                yield Grant(self.pinner, union(self._cpus[uid] for uid in claims))
            else:
                yield Grant(self.pinner, each.cgroup.cpus, doubt=f"{NAME} has no file for its claim in /run/cdi")

    def _claims_of(self, pod: Object, container: RunningContainer) -> list[str]:
        """Return the UIDs of the container's claims for CPUs."""
        lists = (pod["spec"].get("resourceClaims", []), pod["status"].get("resourceClaimStatuses", []))
        names = {each["name"]: each.get("resourceClaimName") for entries in lists for each in entries}
        found = []
        for used in spec_of(pod, container).get("resources", {}).get("claims", []):
            uid, requests = self._claims.get((pod["metadata"]["namespace"], names.get(used["name"]) or ""), ("", ()))
            if uid and (not used.get("request") or not requests or used["request"] in requests):
                found.append(uid)
        return found


def _prepared(text: str | None) -> dict[tuple[str, str], tuple[str, set[str]]]:
    """Return the UID of each claim for CPUs and the requests that are for those, by its namespace and name."""
    try:
        return {
            (claim["Namespace"], claim["ClaimName"]): (
                claim["ClaimUID"],
                {name.partition("/")[0] for each in state["Devices"] or [] for name in each["RequestNames"] or []},
            )
            for claim in json.loads(json.loads(text or "")["Data"]).get("ClaimInfoStateList") or []
            if (state := claim["DriverState"].get(DRIVER))
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        return {}  # A container that has CPUs to itself is then pinned by nobody who is known.


def _pinner(runs: bool) -> Pinner:
    repair = f"restart the pod of {NAME} on this node, which writes every cpuset again"
    remedies = dict.fromkeys(DRIFT, repair if runs else f"start {NAME}, which does not run") | {
        "not-pinned": f"give it a resource claim for as many CPUs of the class {DRIVER}",
        "wrong-cpu-count": "claim as many CPUs as it requests",
        "shared-core": "claim whole cores",
        "wrong-numa-nodes": "claim all of its CPUs from one NUMA node",
        "remote-memory": f"have the program bind its memory, as with numactl, since {NAME} pins none",
    }
    return Pinner(NAME, f"the record of {NAME}", remedies, runs)
