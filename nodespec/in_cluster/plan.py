"""The plan of a run in the cluster, for its pods and whoever collects it, and the user's files, for its pods."""

import base64
import gzip
import hashlib
from datetime import datetime
from typing import Any, ClassVar, Self

from pydantic import Base64Bytes, BaseModel, ValidationError

from support.errors import BadInput
from support.report.model import Provenance, Result
from support.report.text import size
from support.run.feature_file import FEATURES
from support.version import VERSION

KEY = "plan.json.gz"
FILES_KEY = "files.json.gz"
SIZE_LIMIT = 1_000_000  # A ConfigMap or a Secret holds 1 MiB.


class Packable(BaseModel):
    """What travels as one value of a ConfigMap or a Secret."""

    what: ClassVar[str]

    def packed(self) -> str:
        """Return the model as compressed JSON in base64. Raises BadInput if it does not fit."""
        content = gzip.compress(self.model_dump_json().encode())
        if len(content) > SIZE_LIMIT:
            raise BadInput(
                f"{self.what} take {size(len(content))} compressed, and --in-cluster can carry {size(SIZE_LIMIT)}"
            )
        return base64.b64encode(content).decode()

    @classmethod
    def unpacked(cls, content: bytes) -> Self:
        try:
            return cls.model_validate_json(gzip.decompress(content))
        except ValidationError:
            raise BadInput(f"another release of nodespec than this one, {VERSION}, has started the run") from None


class PackedFiles(Packable):
    """The user's files that a run reads. They travel in a Secret, since a manifest may hold one."""

    what = "the features, their steps and their files"

    contents: dict[str, Base64Bytes] = {}  # By absolute path.


class Selected(BaseModel):
    """One scenario of the selection."""

    path: str  # As `path:line`. One of the suite's own is relative to features/, and any other is absolute.
    blank: Result  # As the caller names it, before it has run.
    spans_nodes: bool  # It needs several nodes, and so runs once even with --each-node.


class Plan(Packable):
    """What to run where. Its paths are those of the caller's machine."""

    what = "the selection and the names of the nodes"

    suite: str  # The `suite_digest` of the caller.
    started: datetime
    selection: list[Selected]
    shards: list[list[str]]  # The nodes of each.
    each_node: bool
    arguments: list[str]  # Of `nodespec run` in a pod, beside the selection and the settings.
    settings: dict[str, Any]
    path_settings: dict[str, tuple[str, str]]  # For each setting that names a file: as given, and its absolute path.
    rerun_command: list[str]
    userdata: dict[str, str]
    provenance: Provenance | None = None  # The caller's.


def suite_digest() -> str:
    """Return a digest of the suite's version and features. With others, a line number would select something else."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(FEATURES.rglob("*.feature")))
    return hashlib.sha256("\0".join([VERSION, *texts]).encode()).hexdigest()[:12]
