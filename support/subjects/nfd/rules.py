"""NFD rules, built from the tables in feature files."""

import re
from collections.abc import Iterable, Mapping

from support.errors import SuiteError
from support.kube.kinds import Object
from support.kube.nfd_keys import qualified
from support.subjects.nfd.conditions import ALWAYS, SUBJECTS, matching

Row = Mapping[str, str]
EACH_INSTANCE = "{instance}"
NO_PREFIX = "(no prefix) "
OUTPUTS = {"label": "labels", "annotation": "annotations", "resource": "extendedResources"}
COLUMNS = (*OUTPUTS, "taint", "when")
FAKE_INSTANCES = ("instance_1", "instance_2", "instance_3")


def rows_of(table: Iterable[Row]) -> list[Row]:
    """Return a behave table's rows without their empty cells. Rows that are entirely empty are dropped."""
    return [{name: cell for name, cell in row.items() if cell} for row in table if any(cell for _, cell in row.items())]


def pair(text: str) -> tuple[str, str]:
    """Split `key=value` into its key and value. A key with no prefix gets NFD's default one."""
    key, _, value = text.partition("=")
    return qualified(key), value


def taint(text: str) -> Object:
    """Parse `key=value:effect` into a taint."""
    rest, _, effect = text.rpartition(":")
    key, value = pair(rest.removeprefix(NO_PREFIX))
    return {"key": key.rpartition("/")[2] if text.startswith(NO_PREFIX) else key, "value": value, "effect": effect}


def outputs(row: Row) -> list[tuple[str, str]]:
    """Return the aspect and the key of everything that a row could put on a node."""
    found = [("taint", taint(row["taint"])["key"])] if "taint" in row else []
    for aspect in OUTPUTS:
        if aspect in row:
            key = pair(row[aspect])[0]
            found += dict.fromkeys((aspect, key.replace(EACH_INSTANCE, name)) for name in FAKE_INSTANCES)
    return found


def rule(number: int, row: Row, marker: str) -> Object:
    made: Object = {"name": f"rule-{number}", **matching(row.get("when", ALWAYS), marker)}
    for column, field in OUTPUTS.items():
        if column in row:
            key, value = pair(row[column])
            source = re.fullmatch(r"the value of attribute (\w+)", value)
            made[field] = {key: f"@{SUBJECTS['attribute']}.{source[1]}" if source else value}
    if EACH_INSTANCE in row.get("label", ""):
        ((key, value),) = made.pop("labels").items()
        line = f"{key.replace(EACH_INSTANCE, '{{ .name }}')}={value}"
        made["labelsTemplate"] = "{{ range .fake.instance }}" + line + "\n{{ end }}"
    if "taint" in row:
        made["taints"] = [taint(row["taint"])]
    return made


def node_name_rule(label: str, named: str, node: str) -> Object:
    """Return a worker's custom rule that sets a label by node name, in the way that `named` describes.

    The pattern has a wildcard for the name's last character, so that it cannot match as a literal name.
    """
    expressions = {
        "its own name": {"op": "In", "value": [node]},
        "a pattern that fits its name": {"op": "InRegexp", "value": [f"^{re.escape(node[:-1])}.$"]},
        "another node's name": {"op": "In", "value": [f"{node}-other"]},
    }
    if not label:
        raise SuiteError("a custom rule needs a label, and a row of the table has none")
    if named not in expressions:
        raise SuiteError(f"a rule cannot name a node by {named!r}, only by: {'; '.join(expressions)}")
    term = {"feature": "system.name", "matchExpressions": {"nodename": expressions[named]}}
    return {"name": label, "labels": dict([pair(label)]), "matchFeatures": [term]}
