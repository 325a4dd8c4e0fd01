"""The ClusterRole of the setting `owner`. When it is deleted, Kubernetes removes what its runs have left."""

from support.kube.kinds import POD, SWEPT, Kind, Object, name_of


def reference_to(obj: Object) -> Object:
    """Return an entry of `ownerReferences` that names the object."""
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": name_of(obj), "uid": obj["metadata"]["uid"]}


def belongs_to(obj: Object, owner: Object) -> bool:
    return any(each["uid"] == owner["metadata"]["uid"] for each in obj["metadata"].get("ownerReferences") or [])


def creatable_kinds(role: Object) -> set[Kind]:
    """Return the kinds that a run with this role may have left. Pods are among them, since a Role may allow those."""

    def creates(rule: Object, kind: Kind) -> bool:
        wanted = {"verbs": "create", "apiGroups": kind.group, "resources": kind.plural}
        return all({value, "*"} & set(rule.get(key, [])) for key, value in wanted.items())

    return {POD} | {kind for kind in SWEPT for rule in role.get("rules") or [] if creates(rule, kind)}
