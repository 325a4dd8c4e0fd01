"""Which published devices a DeviceClass selects, as far as that can be told without an interpreter of CEL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from support.kube.kinds import Object

DeviceName = tuple[str, str, str]  # Its driver, its pool and its own name.
_TEXT = r"""["']([^"'\\]*)["']"""
_DRIVER = re.compile(rf"device\.driver *== *{_TEXT}")
_ATTRIBUTE = re.compile(rf"device\.attributes\[{_TEXT}\](?:\.(\w+)|\[{_TEXT}\]) *== *(?:{_TEXT}|(\d+|true|false))")


@dataclass(frozen=True)
class PublishedDevice:
    """A device of a ResourceSlice."""

    name: DeviceName
    attributes: dict[str, str]  # By the full name, which has a domain. A value is as CEL writes it, without quotes.

    @classmethod
    def all_in(cls, resource_slice: Object) -> Iterator["PublishedDevice"]:
        spec = resource_slice["spec"]
        for device in spec.get("devices", []):
            attributes = {
                name if "/" in name else f"{spec['driver']}/{name}": str(it).lower() if kind == "bool" else str(it)
                for name, value in device.get("attributes", {}).items()
                for kind, it in value.items()
            }
            yield cls((spec["driver"], spec["pool"]["name"], device["name"]), attributes)


class DeviceClass:
    """It understands the terms of a conjunction that compare the driver or an attribute with a constant."""

    def __init__(self, obj: Object) -> None:
        self.name: str = obj["metadata"]["name"]
        self.is_exact = True  # Otherwise it may select fewer devices than `selects` says.
        self._drivers: set[str] = set()
        self._attributes: set[tuple[str, str]] = set()
        for selector in obj["spec"].get("selectors", []):
            for term in _terms(selector.get("cel", {}).get("expression", "")):
                if found := _DRIVER.fullmatch(term):
                    self._drivers.add(found[1])
                elif found := _ATTRIBUTE.fullmatch(term):
                    self._attributes.add((f"{found[1]}/{found[2] or found[3]}", found[5] or found[4]))
                else:
                    self.is_exact = False

    def selects(self, device: PublishedDevice) -> bool:
        return self._drivers <= {device.name[0]} and self._attributes <= device.attributes.items()


def _terms(expression: str) -> list[str]:
    """Return what must all hold, with `_` for whatever is in parentheses."""
    if "//" in expression:
        return ["_"]
    while (shorter := re.sub(r"\([^()]*\)", "_", expression)) != expression:
        expression = shorter
    return ["_"] if re.search(r"[|?]", expression) else [" ".join(term.split()) for term in expression.split("&&")]
