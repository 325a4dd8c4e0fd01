"""Finds out who starts a run, and with what: the selection, the settings, and the digest of each file."""

import getpass
import json
import os
import platform
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from support import redaction
from support.bundles.digest import digest_of, sha256_of
from support.cluster.api import Cluster
from support.cluster.workspace import Workspace
from support.errors import BadInput, SuiteError
from support.report.model import Operator, Provenance
from support.report.text import title
from support.run.feature_file import FEATURES
from support.run.launch import program
from support.run.selection import Scenario, prefix_of, result_of
from support.run.user_files import files_of, files_of_settings
from support.settings import CoreSettings

REVIEW_VERSION = "authentication.k8s.io/v1"


def provenance_of(config: Any, selected: list[Scenario], workspace: Workspace) -> Provenance:
    """Call it as the run begins, since a file may be edited while it goes on. It makes one request."""
    settings = workspace.settings
    values, defaults = _texts(settings), _texts(type(settings)())
    return Provenance(
        operator=Operator(user="" if settings.bundle else _user(workspace.cluster), login=_login()),
        command=shlex.join(map(str, redaction.command_line([*program(), *sys.argv[1:]]))),
        selection=_selection(config, selected),
        unselected=[title(result_of(each, "not-run")) for each in _unselected(selected) if not prefix_of(each)],
        settings={name: text or '""' for name, text in values.items() if text != defaults[name]},
        defaults={name: text for name, text in values.items() if text and text == defaults[name]},
        files=_digests(selected, settings),
        bundle=digest_of(settings.bundle) if settings.bundle else "",
    )


def _user(cluster: Cluster) -> str:
    """Ask as `kubectl auth whoami` does. It takes no role and stores nothing, and is served since Kubernetes 1.28."""
    review = {"apiVersion": REVIEW_VERSION, "kind": "SelfSubjectReview"}
    with suppress(SuiteError, KeyError, TypeError):
        answer = cluster.call("POST", f"/apis/{REVIEW_VERSION}/selfsubjectreviews", review, retry_seconds=0)
        return str(answer["status"]["userInfo"]["username"])
    return ""


def _login() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        name = str(os.getuid())
    return f"{name}@{platform.node()}"


def _selection(config: Any, selected: list[Scenario]) -> dict[str, str]:
    tags = [config.tags] if isinstance(config.tags, str) else config.tags or []
    found = {
        "paths": ", ".join(dict.fromkeys(map(_shown, config.paths))),
        "tags": " and ".join(f"({each})" if tags[1:] else each for each in tags),
        "scenarios": f"{len(selected)} of the {len(selected) + len(list(_unselected(selected)))} in their files",
    }
    return {name: text for name, text in found.items() if text}


def _unselected(selected: list[Scenario]) -> Iterator[Scenario]:
    chosen, features = set(map(id, selected)), {id(each.feature): each.feature for each in selected}
    return (each for feature in features.values() for each in feature.walk_scenarios() if id(each) not in chosen)


def _texts(settings: CoreSettings) -> dict[str, str]:
    """Return each setting as text, which is empty if it has no value. An image's digest only looks like a login."""
    texts = {name: _text(value) for name, value in sorted(settings.model_dump(mode="json", by_alias=True).items())}
    secret = {name for name, text in texts.items() if redaction.is_secret(name, text)} - settings.images().keys()
    return texts | dict.fromkeys(secret, redaction.REDACTED)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{key}={_text(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(json.dumps(each) if isinstance(each, dict) else _text(each) for each in value)
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _digests(selected: list[Scenario], settings: CoreSettings) -> dict[str, str]:
    files = {*(Path(each.filename) for each in selected), *(source for _, source in files_of(selected))}
    try:
        return dict(sorted((_shown(file), sha256_of(file)) for file in files | set(files_of_settings(settings))))
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from None


def _shown(path: Path | str) -> str:
    """Return a path from the working folder if it is below that, and one of the suite's own as in a checkout."""
    whole = Path(path).resolve()
    base = FEATURES.parent if whole.is_relative_to(FEATURES) else Path.cwd()
    return str(whole.relative_to(base) if whole.is_relative_to(base) else whole)
