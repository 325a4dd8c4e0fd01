"""A kubelet's settings, as a table names them and writes their values."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import yaml

from support import redaction
from support.cpu.cpulist import parse_list
from support.errors import SuiteError
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, node_with, of_each, pairs_in
from support.facts.sightings import seen
from support.facts.values import NOT_SET, Scale, Wanted, amounts, stated
from support.kube.kinds import Object
from support.kubelet.schema import FIELDS, NAME, SWITCH, Scalar, shape_of
from support.kubelet.table import SETTINGS
from support.matchers.base import Expectation
from support.node.partial_map import PartialMap
from support.step_data import Table

COLUMNS = Table(required=("setting", "value"))
# The settings that decide what a pod gets of the hardware. The others may differ from node to node.
PROFILED = """
    cpuManagerPolicy cpuManagerPolicyOptions cpuManagerReconcilePeriod reservedSystemCPUs cpuCFSQuota cpuCFSQuotaPeriod
    topologyManagerPolicy topologyManagerScope topologyManagerPolicyOptions memoryManagerPolicy reservedMemory
    kubeReserved systemReserved evictionHard enforceNodeAllocatable cgroupDriver maxPods failSwapOn featureGates
""".split()  # noqa: SIM905
_DEFAULTS = {row.key: row.default for row in SETTINGS}
_CPU_LIST = "reservedSystemCPUs"


def _value_at(config: Object, path: str) -> Any:
    """Return the value of a setting by its path, such as `evictionHard.memory.available`. None if it is not set."""
    if path in config:
        return config[path]
    key, _, rest = path.partition(".")
    return _value_at(config[key], rest) if isinstance(config.get(key), dict) else None


def _setting_of(config: Object, path: str) -> Any:
    """Return a setting's value, or its default. None stands for one that is absent or empty."""
    key = path.partition(".")[0]
    value = _value_at({key: config.get(key, _DEFAULTS.get(key))}, path)
    if value is None and FIELDS.get(path) is SWITCH:
        return False  # /configz leaves it out.
    return None if value in ("", {}, []) else value


def _written(value: Any) -> str:
    return NOT_SET if value is None else value if isinstance(value, str) else json.dumps(value, sort_keys=True)


@dataclass(frozen=True)
class _Setting(Scale):
    """Compares a setting by what it means, as 1Gi means 1024Mi and the CPUs 0,1 are 0-1."""

    path: str

    def why_not(self, text: str) -> str | None:
        shape, bare = shape_of(self.path), text.strip("\"'")
        if not bare:
            return f"write {NOT_SET} for one that is empty"
        if shape is SWITCH:
            return None if bare in ("true", "false") else f"it is {SWITCH.expected}"
        try:
            if self.path == _CPU_LIST:
                parse_list(bare)
            elif isinstance(shape, Scalar):
                shape.convert(bare)
        except ValueError:
            return "it is a list of CPUs, such as 0-1" if self.path == _CPU_LIST else f"it is {shape.expected}"
        return None

    def why_no_bound(self, text: str) -> str | None:
        shape = shape_of(self.path)
        if shape in (SWITCH, NAME) or isinstance(shape, dict | list) or self.path == _CPU_LIST:
            return "its values have no order"
        return self.why_not(text) or super().why_no_bound(text)

    def is_same(self, text: str, found: Any) -> bool:
        with suppress(ValueError, yaml.YAMLError):
            if self.path == _CPU_LIST:
                return parse_list(text.strip("\"'")) == parse_list(found)
            return _equal(text, found) or _equal(yaml.load(text, yaml.BaseLoader), found)
        return False


def _equal(wanted: Any, value: Any) -> bool:
    if isinstance(value, dict):
        return (
            isinstance(wanted, dict)
            and wanted.keys() == value.keys()
            and all(_equal(wanted[k], value[k]) for k in value)
        )
    if isinstance(value, list):
        return isinstance(wanted, list) and len(wanted) == len(value) and all(map(_equal, wanted, value))
    found = _written(value)
    return isinstance(wanted, str) and (wanted == found or any(one == other for one, other in amounts(wanted, found)))


def has_kubelet_settings(rows: Rows) -> Expectation[NodeConfiguration]:
    wanted = {path: Wanted.of(text, _Setting(path), path) for path, text in pairs_in(rows, COLUMNS).items()}

    def complaints(node: NodeConfiguration, path: str) -> Remarks:
        value, asked = _setting_of(node.kubelet, path), wanted[path]
        if value is None and isinstance(hint := shape_of(path), str):  # Or a slip would pass as not set.
            raise SuiteError(f"a kubelet has no setting {path}{hint}")
        key = path.partition(".")[0]
        shown = redaction.kubelet_config({key: str(asked)})[key] if asked.operand else asked
        yield (observed := replace(seen(path, value, asked, _written(value)), wanted=str(shown)))
        if observed.wrong:
            yield f"has {path} {_written(value)}, not {shown}"

    return node_with("these kubelet settings", "wrong-setting", wanted, of_each(wanted, complaints))


def _rows(node: NodeConfiguration) -> list[tuple[str, str]]:
    if not node.kubelet:
        _setting_of(node.kubelet, PROFILED[0])  # A bundle without any setting says here why.
    known = (key for key in PROFILED if key in node.kubelet or not isinstance(node.kubelet, PartialMap))
    values = {key: _setting_of(node.kubelet, key) for key in known}
    return [(key, NOT_SET if value is None else stated(_written(value))) for key, value in values.items()]


KUBELET_SETTINGS = Fact("Kubelet settings", "these kubelet settings", COLUMNS, has_kubelet_settings, _rows)
