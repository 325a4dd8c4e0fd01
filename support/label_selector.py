"""Label selectors, for where there is no API server to evaluate them."""

import re
from collections.abc import Callable, Mapping

Labels = Mapping[str, str]
_KEY, _VALUE = r"[A-Za-z0-9][-\w./]*", r"[-\w.]*"


def label_selector(text: str) -> Callable[[Labels], bool]:
    """Return a function that tells whether labels match the selector. Raises ValueError if it is not one."""
    terms = [_term(term.strip()) for term in re.split(r",(?![^(]*\))", text)]
    return lambda labels: all(term(labels) for term in terms)


def _term(term: str) -> Callable[[Labels], bool]:
    if exists := re.fullmatch(rf"(!?)\s*({_KEY})", term):
        return lambda labels: (exists[2] in labels) != bool(exists[1])
    if equal := re.fullmatch(rf"({_KEY})\s*(==?|!=)\s*({_VALUE})", term):
        return lambda labels: (labels.get(equal[1]) == equal[3]) != (equal[2] == "!=")
    if among := re.fullmatch(rf"({_KEY})\s+(in|notin)\s*\(([-\w.,\s]*)\)", term):
        values = {value.strip() for value in among[3].split(",")}
        return lambda labels: (labels.get(among[1]) in values) == (among[2] == "in")
    raise ValueError("expected a label selector, such as pool=test")
