"""Reads and checks the --kubelet-config file. The kubelet would only log a misspelt key, and start without it."""

import re
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from lab.errors import LabError
from lab.progress import say
from support.errors import BadInput
from support.kubelet.schema import ANY_KEY, FIELDS, NEWEST_RELEASE, Scalar
from support.userfile import UserFile, go_values, suggestion


def read_kubelet_config(path: Path, release: str, binaries: Path | None) -> dict[str, Any]:
    """Return the file's settings, each converted to the type that the kubelet expects. A null stays None."""
    try:
        file = UserFile(path)
        if file.data is None:
            raise BadInput(f"{path}:1: there is no setting in the file")
        settings: dict[str, Any] = _SettingsReader(file, release, binaries).typed(file.values, FIELDS, ())
    except BadInput as error:
        raise LabError(f"--kubelet-config: {error}") from None
    return settings


class _SettingsReader:
    def __init__(self, file: UserFile, release: str, binaries: Path | None) -> None:
        self._file = file
        self._release = tuple(map(int, release.split(".")[:2]))
        self._own_kubelet = binaries / "kubelet" if binaries and (binaries / "kubelet").is_file() else None

    def typed(self, value: Any, shape: object, keys: tuple[str | int, ...]) -> Any:
        match shape, value:
            case _, None:
                return None
            case dict() as fields, dict():
                return {name: self._field(item, fields, (*keys, name)) for name, item in value.items()}
            case [item_shape], list():
                return [self.typed(item, item_shape, (*keys, index)) for index, item in enumerate(value)]
            case Scalar(convert=convert), str():
                with suppress(ValueError):
                    return convert(value)
        collection = "a list" if isinstance(shape, list) else "lines of the form `name: value`"
        expected = shape.expected if isinstance(shape, Scalar) else collection
        found = f" (found {value!r})" if isinstance(value, str) else ""
        raise BadInput(f"{self._file.where(keys)}: {'.'.join(map(str, keys))}: expected {expected}{found}")

    def _field(self, value: Any, fields: dict[str, object], keys: tuple[str | int, ...]) -> Any:
        name = str(keys[-1])
        if shape := fields.get(name) or fields.get(ANY_KEY):
            return self.typed(value, shape, keys)
        if not self._may_be_newer(name):
            raise BadInput(f"{self._file.where(keys)}: unknown name {name!r}{suggestion(name, fields)}")
        say(f"{self._file.where(keys)}: {name} goes to the kubelet unchecked, since the lab does not know it")
        return reduce(getitem, keys, go_values(self._file.path, self._file.content))

    def _may_be_newer(self, name: str) -> bool:
        """Return whether the kubelet may have a field that the lab does not know.

        A user's own kubelet is searched for the name, since a Go binary contains the JSON names of all its fields.
        """
        if not self._own_kubelet:
            return self._release > NEWEST_RELEASE
        try:
            return bool(re.search(f'json:"{re.escape(name)}[,"]'.encode(), self._own_kubelet.read_bytes()))
        except OSError as error:
            raise LabError(f"--binaries: cannot read {self._own_kubelet}: {error.strerror}") from None
