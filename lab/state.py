"""The folder of the running lab: its keys, disks, logs and process ids."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lab import locks, paths
from lab.errors import LabError


@dataclass(frozen=True)
class State:
    """The paths, locks and JSON state files of the running lab."""

    folder: Path = field(default_factory=lambda: paths.state_folder() / "current")

    @property
    def alive_lock(self) -> Path:
        """The lock that every process of the lab holds. When it is free, no process is left."""
        return self.folder.parent / "alive.lock"

    @property
    def change_lock(self) -> Path:
        """The lock that is held while the lab is being started or stopped."""
        return self.folder.parent / "change.lock"

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def snapshots(self) -> Path:
        return self.folder.parent / "snapshots"

    @property
    def settings(self) -> Path:
        return self.folder / "settings.yaml"

    @property
    def bin(self) -> Path:
        return self.folder / "bin"

    @property
    def keys(self) -> Path:
        return self.folder / "keys"

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    def log(self, program: str) -> Path:
        return self.logs / f"{program}.log"

    def is_alive(self) -> bool:
        return locks.is_held(self.alive_lock)

    def is_ready(self) -> bool:
        return self.is_alive() and (self.folder / "ready.json").exists()

    def require_ready(self) -> None:
        if not self.is_ready():
            raise LabError("the lab is still starting" if self.is_alive() else "the lab is down: nodespec lab up")

    def read(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_text())

    def write(self, name: str, value: object) -> None:
        """Replace a JSON state file atomically, since other processes may read it at any time."""
        draft = self.folder / f"{name}.draft"
        draft.write_text(json.dumps(value, indent=2))
        draft.replace(self.folder / f"{name}.json")

    def processes(self) -> dict[str, dict[str, int]]:
        """Return the `pid` and the number of `exits` of the supervisor and of each program, by name."""
        try:
            return dict(self.read("processes"))
        except FileNotFoundError:
            return {}
