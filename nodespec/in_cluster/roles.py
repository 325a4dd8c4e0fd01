"""The rights of a run in the cluster. `python -m nodespec.in_cluster.roles` writes the chart's copy of them."""

from collections.abc import Iterable, Iterator
from itertools import product

import yaml

from nodespec import ROOT
from support.cluster import node_condition
from support.cluster.api import Cluster, UnknownKind
from support.cluster.permissions import MANIFEST, OPTIONAL_MANIFEST, OWN, held, permit
from support.kube.kinds import (
    CLUSTER_ROLE,
    CLUSTER_ROLE_BINDING,
    CONFIG_MAP,
    JOB,
    ROLE,
    ROLE_BINDING,
    SECRET,
    Object,
)
from support.workloads.manifest.contents import Manifest
from support.workloads.manifest.documents import Written

AUDIT = ROOT / "support/subjects/audit/rbac.yaml"
CHART_FILE = ROOT / "deploy/chart/files/roles.yaml"
# What starting and collecting a run needs in the namespace of its Job.
DIRECTING = [
    permit(JOB.group, JOB.plural, "get list create patch delete"),
    permit(CONFIG_MAP.group, CONFIG_MAP.plural, "get create"),
    permit("", "pods events", "list"),
]
SENDING_FILES = permit(SECRET.group, SECRET.plural, "create")


def full_rules() -> list[Object]:
    return [rule for file in (MANIFEST, OPTIONAL_MANIFEST) for rule in yaml.safe_load(file.read_text())["rules"]]


def rules_for_a_job(cluster: Cluster, name: str, pull_secret: str | None) -> Iterator[Object]:
    """Yield the part of a run's rules that the caller has too. The Job gets no more than a local run would have.

    `name` is that of the Job, its role and its binding.
    """
    rules = [
        *full_rules(),
        permit(CLUSTER_ROLE.group, CLUSTER_ROLE.plural, "get", [name]),
        permit(JOB.group, JOB.plural, "get", [name]),
        permit(CLUSTER_ROLE_BINDING.group, CLUSTER_ROLE_BINDING.plural, "get delete", [name]),
    ]
    if pull_secret:
        rules += [permit("", "secrets", "get", [pull_secret.partition("/")[2]]), permit("", "secrets", "create")]
    return (part for rule in rules for part in held(cluster, rule))


def rules_for_manifests(
    cluster: Cluster, manifests: Iterable[Manifest], shares_namespace: bool
) -> Iterator[tuple[str, Object]]:
    """Yield each rule that running these manifests takes, with what it is for."""
    for manifest in manifests:
        if shares_namespace:
            yield f"the pods of {manifest.path}", permit("", "services", "list")
        for written in manifest.supporting:
            yield from ((f"the {written} of {manifest.path}", rule) for rule in _rules_to_create(cluster, written))


def _rules_to_create(cluster: Cluster, written: Written) -> Iterator[Object]:
    """Yield the rules for the object's kind. RBAC also lets nobody grant what they lack, or bind any role at will."""
    try:
        kind = cluster.kind_of(written.body)
    except UnknownKind:
        return  # The scenario will say that the cluster has no such kind.
    yield permit(kind.group, kind.plural, OWN)
    for rule in written.body.get("rules", []) if kind == ROLE else ():
        for group, name in product(rule.get("apiGroups", []), rule.get("resourceNames") or [None]):
            yield permit(group, " ".join(rule.get("resources", [])), " ".join(rule["verbs"]), [name] if name else None)
    if kind == ROLE_BINDING and (role := written.body["roleRef"])["kind"] == CLUSTER_ROLE.name:
        yield permit(CLUSTER_ROLE.group, CLUSTER_ROLE.plural, "bind", [role["name"]])


def render_for_chart() -> str:
    roles = [each for each in yaml.safe_load_all(AUDIT.read_text()) if each["kind"] in ("Role", "ClusterRole")]
    cluster, namespace, leases = (each["rules"] for each in roles)
    audit = [rule for rule in cluster if rule["resources"] != ["namespaces"]]  # The chart names its own.
    parts = {"audit": audit, "full": full_rules(), "namespace": namespace, "leases": leases}
    parts |= {"shards": [*DIRECTING, SENDING_FILES], "gate": [node_condition.PERMISSION]}
    text = "# `make docs` generates this file from the roles in support/.\n"
    for name, rules in parts.items():
        text += f"{name}:\n" + "".join(f"  - {yaml.safe_dump(it, default_flow_style=True, width=1000)}" for it in rules)
    return text


if __name__ == "__main__":
    CHART_FILE.write_text(render_for_chart())
