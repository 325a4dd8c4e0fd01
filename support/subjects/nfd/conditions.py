"""The parser that turns a condition in a feature file into the match terms of an NFD rule.

`attribute attr_1 is true and attribute attr_3 is above 5` is one term. A semicolon starts another term
that must match as well, and `or` an alternative.
"""

import re

from support.errors import SuiteError
from support.kube.kinds import Object
from support.kube.nfd_keys import qualified

SUBJECTS = {"flag": "fake.flag", "attribute": "fake.attribute", "instance": "fake.instance", "label": "rule.matched"}
OPERATORS = {
    "exists": "Exists",
    "does not exist": "DoesNotExist",
    "is true": "IsTrue",
    "is false": "IsFalse",
    "is one of": "In",
    "is none of": "NotIn",
    "matches": "InRegexp",
    "is above": "Gt",
    "is at least": "Ge",
    "is below": "Lt",
    "is at most": "Le",
    "is strictly within": "GtLt",
    "is within": "GeLe",
}
ALWAYS = "always"
_CLAUSE = re.compile(rf"({'|'.join(SUBJECTS)}) (\S+) ({'|'.join(OPERATORS)})(?: (.+))?")


def matching(condition: str, marker: str) -> Object:
    """Return a rule's `matchFeatures` and `matchAny` for a condition. Only a node with the marker flag can match."""
    own_node = {"feature": SUBJECTS["flag"], "matchExpressions": {marker: {"op": "Exists"}}}
    alternatives = [] if condition == ALWAYS else [_terms(text) for text in condition.split(" or ")]
    if len(alternatives) > 1:
        return {"matchFeatures": [own_node], "matchAny": [{"matchFeatures": terms} for terms in alternatives]}
    return {"matchFeatures": [own_node, *(term for terms in alternatives for term in terms)]}


def expressions(condition: str) -> list[tuple[str, str]]:
    """Return the field and the operator of each clause. Invalid clauses are skipped: `matching` rejects them."""
    clauses = filter(None, map(_CLAUSE.fullmatch, re.split(" or |; | and ", condition)))
    return [
        ("matchName" if _is_about_names(*each.group(1, 2)) else "matchExpressions", OPERATORS[each[3]])
        for each in clauses
    ]


def _is_about_names(subject: str, element: str) -> bool:
    return element == "name" and subject != "instance"


def _terms(text: str) -> list[Object]:
    terms: dict[tuple[int, str], Object] = {}
    for number, part in enumerate(text.split("; ")):
        for clause in part.split(" and "):
            found = _CLAUSE.fullmatch(clause)
            if not found:
                raise SuiteError(f"{clause!r} is not a condition, such as 'attribute attr_3 is above 5'")
            subject, element, operator, values = found.groups()
            expression = {"op": OPERATORS[operator]} | ({"value": re.split(", | to ", values)} if values else {})
            term = terms.setdefault((number, subject), {"feature": SUBJECTS[subject]})
            if _is_about_names(subject, element):
                term["matchName"] = expression
            else:
                term.setdefault("matchExpressions", {})[qualified(element) if subject == "label" else element] = (
                    expression
                )
    return list(terms.values())
