"""Label and field selectors, as the API server reads them."""

import re

from support.kube.selectors import label_selector as of_labels


def label_selector(text):
    """Returns a test of an object. Raises ValueError if the text is no selector."""
    matches = of_labels(text) if text else lambda labels: True
    return lambda obj: matches(obj["metadata"].get("labels") or {})


def field_selector(text):
    """Returns a test of an object. A field that is not set reads as empty."""
    terms = [re.split("(!=|==|=)", term, maxsplit=1) for term in text.split(",")] if text else []
    return lambda obj: all((_field(obj, path) == value) != (operator == "!=") for path, operator, value in terms)


def _field(obj, path):
    for key in path.split("."):
        obj = (obj or {}).get(key)
    return "" if obj is None else str(obj)
