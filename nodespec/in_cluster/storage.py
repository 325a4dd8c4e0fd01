"""Keeps a shard's report in ConfigMaps that its Job owns, so that it outlasts the pod and the caller."""

import base64
import gzip
import io
import tempfile
from dataclasses import dataclass

from nodespec.in_cluster.manifests import owned_by
from support.cluster.api import Cluster, ignoring
from support.errors import SuiteError
from support.kube.kinds import CONFIG_MAP, Object, name_of
from support.report import report_json
from support.report.model import Report
from support.report.spool import Spool

PART_BYTES = 900_000


@dataclass(frozen=True)
class Stored:
    """What a shard has left: its report, and the mistake in the input that stopped it, if one did."""

    report: Report
    bad_input: str | None


def store(cluster: Cluster, job: Object, index: int, stored: Stored) -> None:
    """Write the parts from the last to the first, so that a report is whole once its first part is there."""
    packed = io.BytesIO()
    with gzip.open(packed, "wb") as file:
        report_json.write(stored.report, file)  # type: ignore[arg-type]
    content = packed.getvalue()
    parts = [content[start : start + PART_BYTES] for start in range(0, len(content), PART_BYTES)]
    data = {"parts": str(len(parts)), "bad-input": stored.bad_input or ""}
    for number, part in reversed(list(enumerate(parts))):
        fields = {"immutable": True, "data": data, "binaryData": {"report": base64.b64encode(part).decode()}}
        with ignoring(409):  # After a lost response, the second attempt meets the first.
            cluster.create(CONFIG_MAP.manifest(_name(job, index, number), metadata=owned_by(job), **fields))


def fetch(cluster: Cluster, job: Object, index: int, spool: Spool) -> Stored | None:
    """Return what the shard has stored, or None if it has stored nothing."""
    namespace = job["metadata"]["namespace"]
    if not (first := cluster.get(CONFIG_MAP, _name(job, index, 0), namespace)):
        return None
    with tempfile.TemporaryFile() as packed:
        for number in range(int(first["data"]["parts"])):
            if not (part := cluster.get(CONFIG_MAP, _name(job, index, number), namespace) if number else first):
                raise SuiteError(f"somebody has deleted the ConfigMap {_name(job, index, number)}")
            packed.write(base64.b64decode(part["binaryData"]["report"]))
        packed.seek(0)
        with io.BufferedReader(gzip.open(packed)) as file:
            report = report_json.read(file, f"the report of shard {index}", spool)
    return Stored(report, first["data"]["bad-input"] or None)


def _name(job: Object, index: int, part: int) -> str:
    return f"{name_of(job)}-{index}-{part}"
