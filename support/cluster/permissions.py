"""The permissions that a run needs, and which of them the user lacks."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from support.cluster.api import Cluster
from support.kube.kinds import ACCESS_REVIEW, SCC, Object

MANIFEST = Path(__file__).with_name("rbac.yaml")
OPTIONAL_MANIFEST = MANIFEST.with_name("rbac-optional.yaml")
READ = "get list watch"
OWN = f"{READ} create delete"


def permit(group: str, resources: str, verbs: str, names: list[str] | None = None) -> Object:
    """Return an RBAC rule. Resources and verbs are separated by spaces."""
    rule = {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}
    return rule | ({"resourceNames": names} if names else {})


def missing_permissions(cluster: Cluster) -> list[str]:
    """Return the permissions that the user lacks, such as `create, delete pods`. The check stores nothing."""
    rules = yaml.safe_load(MANIFEST.read_text())["rules"]
    served = (rule for rule in rules if rule["apiGroups"] != [SCC.group] or cluster.serves(SCC))
    return [each for rule in served for each in lacking(cluster, rule)]


def lacking(cluster: Cluster, rule: Object, namespace: str = "") -> Iterator[str]:
    """Yield what the user lacks of one rule, for each of its resources. Without a namespace it is for all."""
    (group,) = rule["apiGroups"]
    (name,) = rule.get("resourceNames", [""])
    for resource in rule["resources"]:
        if verbs := [verb for verb in rule["verbs"] if not _may(cluster, rule, verb, resource, namespace)]:
            yield f"{', '.join(verbs)} {resource}{f'.{group}' if group else ''} {name}".strip()


def held(cluster: Cluster, rule: Object) -> Iterator[Object]:
    """Yield what the user has of one rule, as a rule for each of its resources."""
    for resource in rule["resources"]:
        if verbs := [verb for verb in rule["verbs"] if _may(cluster, rule, verb, resource, "")]:
            yield rule | {"resources": [resource], "verbs": verbs}


def _may(cluster: Cluster, rule: Object, verb: str, path: str, namespace: str) -> bool:
    (group,), (name,) = rule["apiGroups"], rule.get("resourceNames", [""])
    resource, _, subresource = path.partition("/")
    attributes = {"verb": verb, "group": group, "resource": resource, "subresource": subresource, "name": name}
    attributes["namespace"] = namespace
    review = ACCESS_REVIEW.manifest("", spec={"resourceAttributes": attributes})
    return bool(cluster.create(review)["status"]["allowed"])
