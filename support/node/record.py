"""The change record: a Node annotation that lists a run's changes to the node, written before each is made."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from support.cluster.api import Cluster
from support.cluster.leases import RUN_LABEL
from support.cluster.taints import taint_patch
from support.errors import NodeUnavailable, SuiteError
from support.kube.kinds import Object, annotations_of, labels_of, name_of

ANNOTATION = "nodespec.test/changes"


class KubeletChange(BaseModel):
    """The kubelet's systemd unit, root folder and configuration files, as needed to undo a change.

    The files' original contents stay on the node itself, since they may hold secrets.
    """

    unit: str
    root: str
    files: list[str]


class ChangeRecord(BaseModel):
    """What a run has changed on one node. A subject may add fields of its own, and reads them in `model_extra`."""

    model_config = ConfigDict(extra="allow")

    format: Literal[1] = 1
    run: str
    kubelet: KubeletChange | None = None
    nfd_master: bool = False  # Whatever NFD has put on the node came from the run's own master.
    taints: list[str] = []  # By key.
    resource_topology: bool = False  # The node's NodeResourceTopology came from the run's own updater.
    trace: Annotated[str, Field(pattern=r"^nodespec-[a-z0-9-]+$")] | None = None  # The name of its tracefs instance.


def record_of(node: Object) -> ChangeRecord | None:
    text = annotations_of(node).get(ANNOTATION)
    try:
        return ChangeRecord.model_validate_json(text) if text else None
    except ValidationError:
        raise SuiteError(
            f"cannot read annotation {ANNOTATION} of node {name_of(node)}; if a newer nodespec wrote it, use that"
        ) from None


def require_not_reconfigured(node: Object, run_id: str) -> None:
    """Raise NodeUnavailable if another run has changed the node's kubelet, whose own settings are then unknown."""
    record = record_of(node)
    if record and record.kubelet and record.run != run_id:
        raise NodeUnavailable(f"has a kubelet that run {record.run} has reconfigured")


def record_change(cluster: Cluster, node: Object, run_id: str, **changes: Any) -> None:
    """Add to the node's change record. Raises SuiteError if the record belongs to another run."""

    def amend(current: Object) -> Object:
        record = (record_of(current) or ChangeRecord(run=run_id)).model_copy(update=changes)
        if record.run != run_id:
            raise SuiteError(f"{name_of(node)} bears the changes of run {record.run}, so this run leaves it alone")
        return {"metadata": {"labels": {RUN_LABEL: run_id}, "annotations": {ANNOTATION: record.model_dump_json()}}}

    cluster.update(node, amend)


def erase(cluster: Cluster, node: Object) -> None:
    """Remove the node's change record, run label and taint, unless the label has changed since `node` was read."""

    def clear(current: Object) -> Object:
        if labels_of(current).get(RUN_LABEL) != labels_of(node).get(RUN_LABEL):
            return {}
        metadata = {"labels": {RUN_LABEL: None}, "annotations": {ANNOTATION: None}}
        return {"metadata": metadata} | taint_patch(current, False)

    cluster.update(node, clear)
