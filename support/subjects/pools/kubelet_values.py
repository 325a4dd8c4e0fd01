"""Kubelet settings as a table names them and writes their values."""

import json
from contextlib import suppress
from typing import Any

import yaml

from support.cluster.kinds import Object
from support.cpu.cpulist import parse_list
from support.node.kubelet_fields import ANY_KEY, FIELDS, SWITCH
from support.node.kubelet_table import SETTINGS
from support.quantities import is_quantity, quantity, seconds
from support.userfile import suggestion

NOT_SET = "(not set)"
_DEFAULTS = {row.key: row.default for row in SETTINGS}


def value_at(config: Object, path: str) -> Any:
    """Return the value of a setting by its path, such as `evictionHard.memory.available`. None if it is not set."""
    if path in config:
        return config[path]
    key, _, rest = path.partition(".")
    return value_at(config[key], rest) if isinstance(config.get(key), dict) else None


def setting_of(config: Object, path: str) -> Any:
    """Return a setting's value, or its default. None stands for one that is absent or empty."""
    value = value_at(_DEFAULTS | config, path)
    if value is None and FIELDS.get(path) is SWITCH:
        return False  # /configz leaves it out.
    return None if value in ("", {}, []) else value


def why_unknown(path: str, shape: Any = FIELDS) -> str | None:
    """Return a hint, which may be empty, if no kubelet has the setting. Otherwise None."""
    if not isinstance(shape, dict):
        return ""
    key, _, rest = path.partition(".")
    if ANY_KEY in shape or path in shape:
        return None
    return why_unknown(rest, shape[key]) if key in shape else suggestion(key, shape)


def written(value: Any) -> str:
    return NOT_SET if value is None else value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def is_same(path: str, text: str, value: Any) -> bool:
    """Return whether the text means this value, as 1Gi means 1024Mi and the CPUs 0,1 are 0-1."""
    if value is None or text == NOT_SET:
        return value is None and text == NOT_SET
    with suppress(ValueError, yaml.YAMLError):
        if path == "reservedSystemCPUs":
            return parse_list(text.strip("\"'")) == parse_list(value)
        return _equal(text, value) or _equal(yaml.load(text, yaml.BaseLoader), value)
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
    found = written(value)
    if not isinstance(wanted, str) or wanted == found:
        return bool(wanted == found)
    if wanted.endswith("s") or found.endswith("s"):  # /configz writes each duration with its seconds.
        with suppress(ValueError):
            return seconds(wanted) == seconds(found)
    return is_quantity(wanted) and is_quantity(found) and quantity(wanted) == quantity(found)
