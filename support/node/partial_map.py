"""A mapping of which a bundle holds only some keys."""

from collections.abc import Mapping
from typing import Any

from support.errors import NotCaptured


class PartialMap(dict[str, Any]):
    """To ask for a missing key raises NotCaptured, with `what` as the words for it. `{}` there stands for the key."""

    def __init__(self, known: Mapping[str, Any], what: str) -> None:
        super().__init__(known)
        self._what = what

    def __missing__(self, key: str) -> Any:
        raise NotCaptured(self._what.replace("{}", key))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key]
