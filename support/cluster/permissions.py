"""The permissions that a run needs, and which of them the user lacks."""

from pathlib import Path

import yaml

from support.cluster.api import Cluster
from support.cluster.kinds import ACCESS_REVIEW

MANIFEST = Path(__file__).with_name("rbac.yaml")


def missing_permissions(cluster: Cluster) -> list[str]:
    """Such as `create, delete pods`. A review stores nothing on the cluster."""
    missing = []
    for rule in yaml.safe_load(MANIFEST.read_text())["rules"]:
        (group,) = rule["apiGroups"]
        for resource in rule["resources"]:
            if verbs := [verb for verb in rule["verbs"] if not _may(cluster, verb, group, resource)]:
                missing.append(f"{', '.join(verbs)} {resource}{f'.{group}' if group else ''}")
    return missing


def _may(cluster: Cluster, verb: str, group: str, path: str) -> bool:
    resource, _, subresource = path.partition("/")
    attributes = {"verb": verb, "group": group, "resource": resource, "subresource": subresource}
    review = ACCESS_REVIEW.manifest("", spec={"resourceAttributes": attributes})
    return bool(cluster.create(review)["status"]["allowed"])
