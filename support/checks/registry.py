"""Every check that a file of this package defines."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import support.checks
from support.checks.base import Check
from support.errors import NotCaptured
from support.kubelet.settings import KubeletSettings


def _defined() -> list[Check[Any]]:
    names = (each.name for each in iter_modules(support.checks.__path__, "support.checks.") if each.name != __name__)
    found = (value for name in names for value in vars(import_module(name)).values() if isinstance(value, Check))
    return sorted(dict.fromkeys(found), key=lambda check: check.id or "")


CHECKS = _defined()
DECLARED_PROBES = [probe for check in CHECKS for probe in check.probes]


def applying(settings: KubeletSettings) -> list[Check[Any]]:
    """Return the checks of the audit that apply under a kubelet with these settings, in the order of their ids."""
    return [check for check in CHECKS if check.id and _may_apply(check, settings)]


def _may_apply(check: Check[Any], settings: KubeletSettings) -> bool:
    try:
        return check.applies(settings)
    except NotCaptured:
        return True
