"""The files of the user's that a selection of scenarios reads."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from nodespec.behave_loader import step_folders
from support.run.feature_file import FEATURES
from support.run.selection import Scenario


def files_of(selected: list[Scenario]) -> Iterator[tuple[Path, Path]]:
    """Yield where each file of the user's belongs, and where it is read from.

    They are the features, the Python files of their steps, and the files that a step names in quotes. Whatever else
    lies beside them, such as a kubeconfig, stays at home.
    """
    folders = set()
    for scenario in selected:
        feature = Path(scenario.filename).resolve()
        if feature.is_relative_to(FEATURES):
            continue
        yield feature, feature
        folders.add(feature.parent)
        for name in (name for step in scenario.all_steps for name in re.findall(r'"([^"]+)"', step.name)):
            source = Path(scenario.filename).parent / name
            if not Path(name).is_absolute() and os.path.isfile(source):  # noqa: PTH113  It takes any text.
                yield Path(os.path.normpath(feature.parent / name)), source
    for folder in set(step_folders(folders)) - {FEATURES / "steps"}:
        yield from ((file, file) for file in folder.rglob("*.py"))
