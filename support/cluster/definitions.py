"""The CRDs that a run installs if the cluster lacks them. Runs share them, and the last run to end removes them."""

from support import progress
from support.cluster.api import Cluster, ignoring
from support.cluster.leases import RUN_LABEL
from support.cluster.workspace import Workspace
from support.deadlines import Wait
from support.errors import SuiteError
from support.kube.kinds import CRD, Kind, Object, name_of, true_condition


def define(workspace: Workspace, *kinds: Kind, with_status: tuple[Kind, ...] = ()) -> None:
    """Create a CRD for each kind that the cluster does not serve, and wait until it is established."""
    cluster = workspace.cluster
    for kind in kinds:
        if cluster.serves(kind):
            continue
        manifest = definition(kind, kind in with_status)
        with ignoring(409):  # Another run has just created it.
            workspace.create(manifest)
        if not _is_established(cluster.until(manifest, _is_established, Wait.REACTION)):
            raise SuiteError(f"CRD {name_of(manifest)} was not established")


def _is_established(crd: Object) -> bool:
    return bool(true_condition(crd, "Established"))


def definition(kind: Kind, with_status: bool = False) -> Object:
    """Return the manifest of a CRD for this kind, with a schema that accepts any fields."""
    version = {
        "name": kind.api_version.rpartition("/")[2],
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"status": {}} if with_status else {},
    }
    spec = {
        "group": kind.group,
        "names": {"kind": kind.name, "plural": kind.plural},
        "scope": "Namespaced" if kind.namespaced else "Cluster",
        "versions": [version],
    }
    approval = {"api-approved.kubernetes.io": "unapproved, stands in for the project's own during a test"}
    return CRD.manifest(f"{kind.plural}.{kind.group}", metadata={"annotations": approval}, spec=spec)


def remove_definitions(cluster: Cluster) -> None:
    """Delete the CRDs that runs have installed, except those that have been edited or still have objects.

    Call this only when no run is left that may use them.
    """
    doomed = []
    for crd in list(cluster.each(CRD, labels=RUN_LABEL)):
        spec = crd["spec"]
        kind = Kind(f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["kind"], spec["names"]["plural"])
        if crd["metadata"]["generation"] > 1 or next(cluster.each(kind), None):
            progress.say(f"Keeping CRD {name_of(crd)}: somebody else uses it now")
            cluster.patch(crd, {"metadata": {"labels": {RUN_LABEL: None}}})
        else:
            cluster.delete(crd)
            doomed.append(crd)
    for crd in doomed:
        cluster.until_gone(crd)
