"""The files of the user's that a selection of scenarios reads."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from support.run.feature_file import FEATURES
from support.run.selection import Scenario
from support.settings import CoreSettings

_NO_INPUT = ("bundle", "reports", "metrics_file")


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


def files_of_settings(settings: CoreSettings) -> Iterator[Path]:
    """Yield the files that the settings give a run to read, such as its waivers."""
    return (value for name, value in settings if isinstance(value, Path) and name not in _NO_INPUT)


def step_folders(feature_folders: Iterable[Path]) -> Iterable[Path]:
    """Yield the nearest steps/ at or above each feature folder, which is where behave looks."""
    for folder in feature_folders:
        yield from [place / "steps" for place in (folder, *folder.parents) if (place / "steps").is_dir()][:1]
