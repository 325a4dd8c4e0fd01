"""ConfigMaps that record each undeclared kind that a run creates, so that any later clean-up finds its objects."""

from support.cluster.api import Cluster
from support.cluster.leases import RUN_LABEL
from support.kube.kinds import CONFIG_MAP, Kind, Object

NOTE_LABEL = "nodespec.test/kind-note"


def note(name: str, kind: Kind) -> Object:
    """Return the manifest of a ConfigMap that records this kind."""
    data = {"apiVersion": kind.api_version, "kind": kind.name, "plural": kind.plural}
    data["scope"] = "Namespaced" if kind.namespaced else "Cluster"
    return CONFIG_MAP.manifest(name, metadata={"labels": {NOTE_LABEL: "true"}}, data=data)


def noted_kinds(cluster: Cluster, run_id: str) -> list[Kind]:
    """Return the kinds that a run has recorded. Call this before the run's namespace is deleted."""
    notes = [each["data"] for each in cluster.each(CONFIG_MAP, labels=f"{RUN_LABEL}={run_id},{NOTE_LABEL}=true")]
    return [Kind(each["apiVersion"], each["kind"], each["plural"], each["scope"] == "Namespaced") for each in notes]
