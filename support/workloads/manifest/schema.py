"""Checks the names and types of an object's fields against the Kubernetes client's model of its kind.

No message quotes a value, since that of a Secret or of `env` may be a password.
"""

import base64
import re
from importlib import import_module
from typing import Any

from support.userfile import fields_of, suggestion
from support.workloads.manifest.documents import Written


def check_fields(written: Written) -> None:
    """Raise BadInput with the line of the first field that the API server would not take."""
    model = getattr(import_module("kubernetes.client"), f"V1{written.kind}")
    body = {key: value for key, value in written.body.items() if key != "status"}
    _check_names(written, body, model, ())
    if written.kind == "Secret":
        _check_secret(written)
    written.document.validated(model, body, written.keys, quote=False)


def _check_names(written: Written, value: Any, annotation: Any, keys: tuple[str | int, ...]) -> None:
    """Refuse unknown names. The models themselves would take Python's spelling, such as node_selector."""
    if isinstance(value, list):
        for number, item in enumerate(value):
            _check_names(written, item, annotation, (*keys, number))
    elif isinstance(value, dict) and (fields := fields_of(annotation)):
        for name, item in value.items():
            if name not in fields:
                may_be_data = written.kind == "Secret" or not re.fullmatch(r"[-.\w]+", name)
                shown = "" if may_be_data else f" {name!r}"
                raise written.mistake((*keys, name), f"unknown name{shown}{suggestion(name, fields)}")
            _check_names(written, item, fields[name], (*keys, name))


def _check_secret(secret: Written) -> None:
    """Refuse what the API server would quote in its own refusal, such as the key `password=x`."""
    for part in ("data", "stringData"):
        if not isinstance(entries := secret.body.get(part, {}), dict):
            raise secret.mistake((part,), f"{part}: expected lines of the form `name: value`")
        for name, value in entries.items():
            if not re.fullmatch(r"[-.\w]{1,253}", name, re.ASCII):
                raise secret.mistake((part, name), f"{part}: expected `name: value`, with a name such as db-password")
            if not isinstance(value, str):
                raise secret.mistake((part, name), f"{part}.{name}: expected text: put the value in quotes")
            if part == "data" and not _is_base64(value):
                raise secret.mistake((part, name), f"data.{name}: expected base64. Plain text belongs in stringData")


def _is_base64(text: str) -> bool:
    try:
        base64.b64decode(re.sub(r"[\r\n]", "", text), validate=True)
    except ValueError:
        return False
    return True
