"""A node's labels."""

import re
from typing import Any

from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Rows, has_values, pairs_in
from support.facts.values import ANY, Scale, Wanted, stated
from support.facts.versions import VersionScale
from support.matchers.base import Expectation
from support.step_data import Table

COLUMNS = Table(required=("label", "value"))
# These say which machine it is, where it stands, or when it was looked at.
_INDIVIDUAL = re.compile(
    r"(?i)nodespec\.test/.*|topology\.k8s\.aws/.*|cloud\.google\.com/gce-topology-.*"
    r"|(.*[\W_])?(hostname|zone|zone-id|region|rack|fault-domain|clique|uuid|serial(.?number)?|timestamp|mac|ip"
    r"|(instance|node|worker|host|machine|server|vm|boot).?id|(ip|mac|internal).?addr(ess)?)"
)


class _LabelValues(Scale):
    """Orders numbers and quantities. Numbers with dots are versions, such as a driver's."""

    def why_not(self, text: str) -> str | None:
        if re.fullmatch(r"([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?", text, re.ASCII):
            return None
        return "a label's value has at most 63 letters, digits, dots, dashes and underscores"

    def why_no_bound(self, text: str) -> str | None:
        return None if re.fullmatch(r"v?\d+(\.\d+)*", text) else super().why_no_bound(text)

    def ordered(self, text: str, found: Any) -> list[tuple[Any, Any]]:
        if re.fullmatch(r"v?\d+(\.\d+)*", text) and re.search(r"^v|\.", text + found):
            return VersionScale().ordered(text, found)
        return super().ordered(text, found)


def has_labels(rows: Rows) -> Expectation[NodeConfiguration]:
    pairs = pairs_in(rows, COLUMNS).items()
    wanted = {key: Wanted.of(text, _LabelValues(), f"the label {key}") for key, text in pairs}
    return has_values("label", lambda node: node.labels, wanted, "label {}")


def has_label(label: str) -> Expectation[NodeConfiguration]:
    """Match a node with `key=value`, or with any value for a key alone."""
    key, equals, value = label.partition("=")
    return has_labels([{"label": key, "value": value if equals else ANY}])


def _rows(node: NodeConfiguration) -> list[tuple[str, str]]:
    own = node.identifiers
    return [
        (key, stated(value))
        for key, value in sorted(node.labels.items())
        if value not in own and not _INDIVIDUAL.fullmatch(key)
    ]


LABELS = Fact("Labels", "these labels", COLUMNS, has_labels, _rows)
