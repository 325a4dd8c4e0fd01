"""Label selectors, node selectors and node affinity, for where there is no API server to evaluate them."""

import re
from collections.abc import Callable, Iterator, Mapping

from support.kube.kinds import Object, labels_of, name_of

Labels = Mapping[str, str]
_KEY, _VALUE = r"[A-Za-z0-9][-\w./]*", r"[-\w.]*"


def selects(selector: Object | None, labels: Labels) -> bool:
    """Return whether a label selector matches. An empty one matches everything, and an absent one nothing."""
    if selector is None:
        return False
    holds = all(_holds(rule, labels) for rule in selector.get("matchExpressions") or [])
    return holds and (selector.get("matchLabels") or {}).items() <= labels.items()


def label_selector(text: str) -> Callable[[Labels], bool]:
    """Return a function that tells whether labels match a selector as kubectl takes it. Raises ValueError."""
    selector = {"matchExpressions": [_rule(term.strip()) for term in re.split(r",(?![^(]*\))", text)]}
    return lambda labels: selects(selector, labels)


def _rule(term: str) -> Object:
    if exists := re.fullmatch(rf"(!?)\s*({_KEY})", term):
        return {"key": exists[2], "operator": "DoesNotExist" if exists[1] else "Exists"}
    if equal := re.fullmatch(rf"({_KEY})\s*(==?|!=)\s*({_VALUE})", term):
        return {"key": equal[1], "operator": "NotIn" if equal[2] == "!=" else "In", "values": [equal[3]]}
    if among := re.fullmatch(rf"({_KEY})\s+(in|notin)\s*\(([-\w.,\s]*)\)", term):
        values = [value.strip() for value in among[3].split(",")]
        return {"key": among[1], "operator": "In" if among[2] == "in" else "NotIn", "values": values}
    raise ValueError("expected a label selector, such as pool=test")


def unmet(pod: Object, node: Object) -> Iterator[str]:
    """Describe each requirement of the pod that the node does not meet."""
    for key, value in (pod["spec"].get("nodeSelector") or {}).items():
        if labels_of(node).get(key) != value:
            yield f"selects {key}={value}"
    affinity = (pod["spec"].get("affinity") or {}).get("nodeAffinity") or {}
    terms = (affinity.get("requiredDuringSchedulingIgnoredDuringExecution") or {}).get("nodeSelectorTerms") or []
    if lacks := unmet_terms(terms, node):
        yield f"requires {lacks}"


def unmet_terms(terms: list[Object], node: Object) -> str | None:
    """Describe what the node lacks for each term of a node affinity. None if it meets one, or there are none."""
    failures = [_failures(term, node) for term in terms]
    return " or ".join(" and ".join(each) for each in failures) if failures and all(failures) else None


def _failures(term: Object, node: Object) -> list[str]:
    rules = [(rule, labels_of(node)) for rule in term.get("matchExpressions") or []]
    rules += [(rule, {"metadata.name": name_of(node)}) for rule in term.get("matchFields") or []]
    return [
        f"{rule['key']} {rule['operator']} {','.join(rule.get('values') or [])}".strip()
        for rule, facts in rules
        if not _holds(rule, facts)
    ] + ([] if rules else ["an empty term, which matches no node"])


def _holds(rule: Object, labels: Labels) -> bool:
    operator, value, values = rule["operator"], labels.get(rule["key"]), rule.get("values") or []
    if operator in ("Gt", "Lt"):
        # Python would read the label 1_000 as a number, and Kubernetes does not.
        if value is None or not all(re.fullmatch(r"[-+]?[0-9]+", each) for each in (value, values[0])):
            return False
        return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])
    matches = value in values if operator in ("In", "NotIn") else value is not None
    return matches == (operator in ("In", "Exists"))
