"""Whether a node matches a pod's node selector and required node affinity, and labels a label selector."""

from collections.abc import Iterator

from support.kube.kinds import Object, labels_of, name_of


def unmet(pod: Object, node: Object) -> Iterator[str]:
    """Describe each requirement of the pod that the node does not meet."""
    labels = labels_of(node)
    for key, value in (pod["spec"].get("nodeSelector") or {}).items():
        if labels.get(key) != value:
            yield f"selects {key}={value}"
    affinity = (pod["spec"].get("affinity") or {}).get("nodeAffinity") or {}
    terms = (affinity.get("requiredDuringSchedulingIgnoredDuringExecution") or {}).get("nodeSelectorTerms") or []
    failures = [_failures(term, labels, {"metadata.name": name_of(node)}) for term in terms]
    if failures and all(failures):
        yield f"requires {' or '.join(' and '.join(each) for each in failures)}"


def selects(selector: Object | None, labels: dict[str, str]) -> bool:
    """Return whether a label selector matches. An empty one matches everything, and an absent one nothing."""
    if selector is None:
        return False
    rules = selector.get("matchExpressions") or []
    holds = all(_holds(rule["operator"], labels.get(rule["key"]), rule.get("values") or []) for rule in rules)
    return holds and (selector.get("matchLabels") or {}).items() <= labels.items()


def _failures(term: Object, labels: dict[str, str], fields: dict[str, str]) -> list[str]:
    rules = [(rule, labels) for rule in term.get("matchExpressions") or []]
    rules += [(rule, fields) for rule in term.get("matchFields") or []]
    return [
        f"{rule['key']} {rule['operator']} {','.join(rule.get('values') or [])}".strip()
        for rule, facts in rules
        if not _holds(rule["operator"], facts.get(rule["key"]), rule.get("values") or [])
    ] + ([] if rules else ["an empty term, which matches no node"])


def _holds(operator: str, value: str | None, values: list[str]) -> bool:
    if operator in ("Gt", "Lt"):
        try:
            return int(value or "") > int(values[0]) if operator == "Gt" else int(value or "") < int(values[0])
        except ValueError:
            return False
    matches = value in values if operator in ("In", "NotIn") else value is not None
    return matches == (operator in ("In", "Exists"))
