"""The `nodespec` command. Importing it makes `support` and `lab` importable."""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the suite's tree in nodespec/suite. In a checkout, it is this package's parent folder.
ROOT = _PACKAGE / "suite" if (_PACKAGE / "suite").is_dir() else _PACKAGE.parent

sys.path.insert(0, str(ROOT))
