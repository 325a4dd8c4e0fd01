"""The list of the suite's subjects, and their combined settings and known faults."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import create_model

from support.engine.known_faults import KnownFault
from support.engine.subject import Subject
from support.settings import CoreSettings, read_settings

# Each is a folder in support/subjects/. `nodespec clean` loads no steps, so it finds the subjects here.
NAMES = (
    "cpu_manager",
    "memory",
    "devices",
    "resize",
    "host",
    "nfd",
    "topology_updater",
    "volumes",
    "scheduling",
    "audit",
    "pools",
    "admission",
)
SUBJECTS: tuple[Subject, ...] = tuple(import_module(f"support.subjects.{name}.subject").SUBJECT for name in NAMES)
BY_PREFIX = {prefix: subject for subject in SUBJECTS for prefix in subject.prefixes}

_BASES: Any = (CoreSettings, *(subject.settings for subject in SUBJECTS if subject.settings))
Settings: type[CoreSettings] = create_model("Settings", __base__=_BASES)


def load_settings(userdata: Mapping[str, str], environ: Mapping[str, str] = os.environ) -> CoreSettings:
    """Return the settings of a run, those of every subject included."""
    return read_settings(Settings, userdata, environ)


def known_faults() -> list[KnownFault]:
    """Return the known faults of every subject."""
    return [fault for subject in SUBJECTS for fault in subject.known_faults]
