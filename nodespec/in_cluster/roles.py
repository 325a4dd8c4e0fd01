"""The rights of a run in the cluster. `python -m nodespec.in_cluster.roles` writes the chart's copy of them."""

from collections.abc import Iterator

import yaml

from nodespec import ROOT
from support.cluster.api import Cluster
from support.cluster.kinds import CLUSTER_ROLE, CONFIG_MAP, JOB, Object
from support.cluster.permissions import MANIFEST, OPTIONAL_MANIFEST, held, permit

AUDIT = ROOT / "support/subjects/audit/rbac.yaml"
CHART_FILE = ROOT / "deploy/chart/files/roles.yaml"
# What starting and collecting a run needs in the namespace of its Job.
DIRECTING = [
    permit(JOB.group, JOB.plural, "get list create patch delete"),
    permit(CONFIG_MAP.group, CONFIG_MAP.plural, "get create"),
    permit("", "pods events", "list"),
]


def full_rules() -> list[Object]:
    return [rule for file in (MANIFEST, OPTIONAL_MANIFEST) for rule in yaml.safe_load(file.read_text())["rules"]]


def rules_for_a_job(cluster: Cluster, role: str, pull_secret: str | None) -> Iterator[Object]:
    """Yield the part of a run's rules that the caller has too. The Job gets no more than a local run would have."""
    rules = [*full_rules(), permit(CLUSTER_ROLE.group, CLUSTER_ROLE.plural, "get", [role])]
    if pull_secret:
        rules += [permit("", "secrets", "get", [pull_secret.partition("/")[2]]), permit("", "secrets", "create")]
    return (part for rule in rules for part in held(cluster, rule))


def render_for_chart() -> str:
    roles = [each for each in yaml.safe_load_all(AUDIT.read_text()) if each["kind"] in ("Role", "ClusterRole")]
    cluster, namespace, leases = (each["rules"] for each in roles)
    audit = [rule for rule in cluster if rule["resources"] != ["namespaces"]]  # The chart names its own.
    parts = {"audit": audit, "full": full_rules(), "namespace": namespace, "leases": leases, "shards": DIRECTING}
    text = "# `make docs` generates this file from the roles in support/.\n"
    for name, rules in parts.items():
        text += f"{name}:\n" + "".join(f"  - {yaml.safe_dump(it, default_flow_style=True, width=1000)}" for it in rules)
    return text


if __name__ == "__main__":
    CHART_FILE.write_text(render_for_chart())
