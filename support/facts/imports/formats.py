"""Tells a tuned profile from a PerformanceProfile."""

import re
from pathlib import Path

from support.facts.imports.performance_profile import from_performance_profile
from support.facts.imports.tuned import from_tuned
from support.facts.imports.tuned_files import FILE_NAME
from support.userfile import content_of


def feature_from(path: Path) -> str:
    """Return the feature that a profile stands for. Raises BadInput with the file, the line and the cause."""
    if path.is_dir():
        path /= FILE_NAME
    is_tuned = path.suffix == ".conf" or (path.is_file() and re.search(rb"(?m)^\[\w[^\n]*\]", content_of(path)))
    return (from_tuned if is_tuned else from_performance_profile)(path).text()
