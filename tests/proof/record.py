"""The record of a slow test's last good result, and of all that it depended on."""

import json
import os
from dataclasses import dataclass

import platformdirs

from tests.proof import surroundings
from tests.proof.parts import digest


@dataclass(frozen=True)
class Record:
    test: str
    skipped: str | None  # Why, for a test that did not pass but skipped itself.
    seconds: float
    labs: list[str]  # The options of each lab that it ran on.
    uses: list[str]
    code: dict[str, list[str]]  # A Python file's whole digest, and that of the parts that the test used.
    files: dict[str, str]
    listings: dict[str, str]
    builds: dict[str, str | None]
    variables: dict[str, str]
    machine: dict[str, str | None]

    @classmethod
    def of(cls, test, skipped, seconds, used, checkout):
        uses = checkout.uses(used.calls, used.modules, used.files)
        return cls(
            test,
            skipped,
            seconds,
            sorted(used.labs),
            sorted(uses),
            code={path: [checkout.whole(path), checkout.code(path, uses)] for path in sorted(used.modules)},
            files={path: checkout.whole(path) for path in sorted(used.files)},
            listings={path: checkout.listing(path) for path in sorted(used.listings)},
            builds={name: surroundings.build(name) for name in sorted(used.builds)},
            variables={name: surroundings.variable(name) for name in surroundings.VARIABLES if name in uses},
            machine=surroundings.machine(),
        )

    def changes(self, checkout):
        """Return what has changed since. The result counts only if nothing has."""
        uses = set(self.uses)
        touched = {path: used for path, (whole, used) in self.code.items() if checkout.whole(path) != whole}
        compared = [
            ("{}", touched, lambda path: checkout.code(path, uses)),
            ("{}", self.files, checkout.whole),
            ("the list of files in {}/", self.listings, checkout.listing),
            ("the lab's build {}", self.builds, surroundings.build),
            ("${}", self.variables, surroundings.variable),
            ("{}", self.machine, surroundings.machine().get),
        ]
        found = (words.format(key) for words, then, now in compared for key, value in then.items() if now(key) != value)
        return list(dict.fromkeys(found))


def load(test):
    """Return the test's record, or None if it has none that can be read."""
    try:
        return Record(**json.loads(_path(test).read_text()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def save(record):
    path = _path(record.test)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.draft")
    draft.write_text(json.dumps(vars(record)))
    draft.replace(path)


def forget(test):
    _path(test).unlink(missing_ok=True)


def _path(test):
    """A record names files by their content, so all of a user's checkouts can share it."""
    return platformdirs.user_state_path("nodespec") / "proofs" / f"{digest(test)}.json"
