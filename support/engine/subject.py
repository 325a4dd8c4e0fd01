"""The declaration through which a subject plugs into the suite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from support.cluster.api import Cluster
from support.engine.known_faults import KnownFault
from support.kube.kinds import Kind, Object
from support.node.record import ChangeRecord
from support.settings import CoreSettings, SubjectSettings


def _nothing(*_: object) -> None:
    """Do nothing. This is the default for a subject's optional callbacks."""


@dataclass(frozen=True)
class Subject:
    """One area that the suite tests, such as NFD. Only the title is required."""

    title: str
    # The prefixes of its bundled scenarios' ids, each with its heading in the report.
    prefixes: Mapping[str, str] = field(default_factory=dict)
    add_ons: Sequence[str] = ()  # The software beyond Kubernetes that those scenarios use, such as "nfd".
    only_reads: bool = False  # Those scenarios disrupt no node.
    settings: type[SubjectSettings] | None = None
    check_input: Callable[[CoreSettings], object] = _nothing  # Raises BadInput before the cluster is touched.
    permissions: Sequence[Object] = ()  # RBAC rules, beyond those of every run.
    programs: Sequence[str] = ()  # The programs to look for among the cluster's pods.
    known_faults: Sequence[KnownFault] = ()
    # The stages of the sweep, in order. Within a list, each kind is gone before the next is deleted.
    delete_before_restore: Sequence[Kind] = ()  # Kinds that act on nodes, or create pods.
    clean_node: Callable[[Cluster, Object, ChangeRecord], None] = _nothing
    delete_after_restore: Sequence[Kind] = ()
    remove_last: Mapping[Kind, Callable[[Cluster, Object], None]] = field(default_factory=dict)
    before_sweep: Callable[[Cluster, str], None] = _nothing  # Gets the run's id, before any stage.
    optional_permissions: Sequence[Object] = ()  # The rules of its Permission needs.
