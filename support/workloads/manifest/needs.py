"""What a user's manifest needs of the cluster and of a node."""

from dataclasses import dataclass
from pathlib import Path

from support.cluster.api import UnknownKind
from support.cluster.pods import pod_title
from support.engine.needs import OWN_SETTINGS, Candidate, EachGivenNode, Need
from support.engine.run import Run
from support.engine.world import World
from support.errors import BadInput, NotRun
from support.kube.host_ports import host_ports
from support.kube.kinds import POD, Kind, labels_of, name_of
from support.kube.selectors import unmet
from support.workloads.manifest.contents import Manifest, read_manifest, refusal_of_cluster_wide, template_of
from support.workloads.manifest.storage import require_storage
from support.workloads.manifest.turns import is_of_this_run, take_turn
from support.workloads.users_pod import request_of

MOST_REPLICAS = 100
_SERVICE = Kind("v1", "Service", "services")


def needs_of_manifest(path: Path, replicas: int = 1, must_run: bool = True) -> list[Need]:
    """Return the needs for running this many pods of each workload on every given node."""
    if not 1 <= replicas <= MOST_REPLICAS:
        raise BadInput(f"a node can be given 1 to {MOST_REPLICAS} replicas, not {replicas}")
    manifest = read_manifest(path)
    specs = [template_of(each)["spec"] for each in manifest.workloads]
    pods = [request_of({"spec": spec}, must_run) for spec in specs for _ in range(replicas)]
    return [EachGivenNode(), OWN_SETTINGS, FitsManifest(manifest), *pods]


@dataclass(frozen=True, eq=False)
class FitsManifest(Need):
    """The need for a cluster that can hold the manifest's objects, and for a node that its pods select."""

    manifest: Manifest

    def check_cluster(self, run: Run) -> None:
        for written in (*self.manifest.supporting, *self.manifest.others):
            try:
                kind = run.cluster.kind_of(written.body)
            except UnknownKind as error:
                if written in self.manifest.supporting:
                    raise NotRun(str(written.mistake(("kind",), str(error)))) from None
            else:
                if not kind.namespaced:
                    raise refusal_of_cluster_wide(written)
        require_storage(run.cluster, self.manifest)
        if run.settings.namespace:
            self._require_no_mix_up(run)

    def check_node(self, candidate: Candidate) -> None:
        candidate.target.refresh()
        for workload in self.manifest.workloads:
            for requirement in unmet(template_of(workload), candidate.target.node):
                raise NotRun(f"is not a node for {workload}, which {requirement}")
            for port in host_ports(template_of(workload)["spec"]):
                for pod in candidate.target.other_pods():
                    if any(map(port.conflicts_with, host_ports(pod["spec"]))):
                        raise NotRun(f"has given the host port {port} of {workload} to the pod {pod_title(pod)}")

    def provide(self, world: World) -> None:
        if world.run.settings.namespace and self.manifest.supporting:
            take_turn(world)

    def _require_no_mix_up(self, run: Run) -> None:
        """Raise NotRun if, in an existing namespace, the run's objects could be taken for those that are there."""
        cluster, namespace = run.cluster, run.workspace.namespace
        clashes = [
            f"has the {each}"
            for each in self.manifest.supporting
            if (found := cluster.get(cluster.kind_of(each.body), each.name, namespace))
            and not is_of_this_run(run.workspace, found)
        ]
        services = [each for each in cluster.each(_SERVICE, namespace) if not is_of_this_run(run.workspace, each)]
        pods = [each for each in cluster.each(POD, namespace) if not is_of_this_run(run.workspace, each)]
        for workload in self.manifest.workloads:
            labels = template_of(workload).get("metadata", {}).get("labels", {}) | run.settings.pod_labels
            clashes += [
                f"has the Service {name_of(each)}, which would send its traffic to a pod of {workload}"
                for each in services
                if (selector := each["spec"].get("selector")) and selector.items() <= labels.items()
            ]
            own = labels.items() - run.settings.pod_labels.items()
            clashes += [
                f"has the pod {name_of(each)} with the labels of {workload}"
                for each in pods
                if own and own <= labels_of(each).items()
            ]
        if clashes:
            raise NotRun(f"namespace {namespace} {clashes[0]}. Name another `namespace`, or none")
