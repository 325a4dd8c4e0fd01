"""From the tracer's events to the things in the checkout that a test depended on."""

import os
from dataclasses import dataclass
from pathlib import Path

from lab import paths
from tests.proof.checkout import TOP

PROOF = "tests/proof/"  # Its own code counts whole, and uses nothing for a test.
# What a program that is not traced reads, though none of its arguments names it.
UNSEEN = {"tests/deploy": ["deploy"]}


@dataclass(frozen=True)
class Dependencies:
    labs: set[str]
    calls: set[str]
    modules: set[str]
    files: set[str]  # Each file or folder counts whole, as does its absence.
    listings: set[str]
    builds: set[str]


def dependencies(events, test_file, other_tests, checkout):
    def values(kind):
        return {value for each, value in events if each == kind}

    def relative(kind):
        return {os.path.relpath(path, checkout.root) for path in values(kind)}

    calls = {call for call in relative("call") if _file_of(call) in checkout.files and not call.startswith(PROOF)}
    calls = _own(calls, test_file, other_tests, checkout)
    absent = {path for path in relative("file") if not _is_generated(path, checkout)}
    files = absent | {path for path in relative("file") | relative("argument") if path in checkout}
    files |= {str(folder / "conftest.py") for folder in Path(test_file).parents} - checkout.files
    files |= {path for path in checkout.files if path.startswith(PROOF) and not _is_test_module(path)} - {
        f"{PROOF}toy.py"
    }
    files |= {path for folder in Path(test_file).parents for path in UNSEEN.get(str(folder), ())}
    files |= {"lab"} if values("lab") else set()
    # Whether a file exists is asked unseen. At the top, a new one may be behave's configuration or hide a package.
    listings = {TOP} | {path for path in relative("listing") if path in checkout}
    locks = (Path(path) for path in values("file"))
    builds = {lock.name for lock in locks if lock.parent == paths.cache_folder() / "locks"}
    return Dependencies(values("lab"), calls, set(map(_file_of, calls)), files, listings, builds)


def _own(calls, test_file, other_tests, checkout):
    """Return the calls without those of the session's other tests and test modules, unless the rest names them."""
    named_by = {}
    for call in calls:
        path, _, function = call.rpartition("::")
        if path != test_file and _is_test_module(path):
            named_by[call] = Path(path).stem
        elif function in other_tests:
            named_by[call] = function.rpartition(".")[2]
    own = calls - named_by.keys()
    while True:
        uses = checkout.uses(own, set(map(_file_of, own)), set())
        named = {call for call, name in named_by.items() if {name, f"import {name}"} & uses} - own
        if not named:
            return own
        own |= named


def _file_of(call):
    return call.rpartition("::")[0]


def _is_test_module(path):
    return Path(path).name.startswith("test_")


def _is_generated(path, checkout):
    """Tell a file that git ignores, or that lies elsewhere, from one that was looked for in vain."""
    return str(Path(path).parent) not in checkout or (checkout.root / path).exists()
