"""Says how many copies of a manifest's workloads a node would admit."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cache, reduce
from pathlib import Path

from support.bundles.damage import refusing_damage
from support.bundles.target import BundleNode
from support.cluster.api import ApiError
from support.errors import NotCaptured
from support.kube.kinds import Kind, Object
from support.kube.requests import containers_by_role
from support.kubelet.model.applicant import Applicant, is_extended
from support.kubelet.model.copies import copies_by_requests, copies_of, requested_by
from support.kubelet.model.limits import caveats
from support.kubelet.model.prediction import UNKNOWN
from support.kubelet.model.verdicts import Unknown
from support.node.parts import Part
from support.node.pinners import running_plugin
from support.node.target import TargetNode
from support.quantities import is_quantity
from support.report.admission_view import NodeFit
from support.subjects.admission.barriers import barrier, limits, uncounted
from support.subjects.admission.figures import plain, rooms
from support.subjects.admission.node_state import AskKubelet, read_sources, state_of
from support.workloads.manifest.contents import WORKLOADS, read_manifest, template_of
from support.workloads.manifest.documents import Written
from support.workloads.stored_pod import as_stored

RUNTIME_CLASS = Kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", namespaced=False)


@cache
def pods_in(path: Path) -> dict[str, Applicant]:
    """Return the pod of each workload in a file, by the workload's title. Raises BadInput."""
    return {str(each): Applicant(as_stored(_checked(each))) for each in read_manifest(path).workloads}


def _checked(workload: Written) -> Object:
    """Return the workload's pod. No API server will see it, so refuse the mistakes that would change the answer."""
    spec, keys = template_of(workload)["spec"], (*WORKLOADS[workload.kind][1], "spec")
    for place in (("resources", "requests"), ("resources", "limits"), ("overhead",)):
        own = reduce(lambda holder, key: holder.get(key, {}), place, spec)
        for name in (name for name, amount in own.items() if not is_quantity(amount)):
            raise workload.mistake((*keys, *place, name), f"{name}: {own[name]!r} is not a quantity, such as 2 or 1Gi")
    names = [each["name"] for _, each in containers_by_role(spec)]
    for name in (name for name in names if names.count(name) > 1):
        raise workload.mistake((*keys, "containers"), f"{workload} has two containers named {name}")
    return template_of(workload)


def unknown_fit(node: str, why: str) -> NodeFit:
    return NodeFit(name=node, copies=None, reason=UNKNOWN, detail=why)


def fit_on(target: TargetNode, path: Path, ask_kubelet: AskKubelet) -> NodeFit:
    """Return the answer for one node. One that the workload would not come to is not inspected."""
    titles = list(pods_in(path))

    def about(place: int, why: str) -> str:
        return f"in {titles[place]}, {why}" if titles[1:] else why

    try:
        pods = [_with_runtime_class(each, target) for each in pods_in(path).values()]
    except Unknown as unknown:
        return unknown_fit(target.name, str(unknown))
    target.require(Part.NODE)
    for place, pod in enumerate(pods):
        if barred := barrier(pod, target.node):
            copies = None if barred.outcome == UNKNOWN else 0
            return NodeFit(name=target.name, copies=copies, reason=barred.outcome, detail=about(place, barred.why))
    requests, is_bundle = requested_by(pods), isinstance(target, BundleNode)
    with refusing_damage() if is_bundle else nullcontext():
        resources = {name for pod in pods for name in pod.resources}
        sources = read_sources(target, ask_kubelet if any(map(is_extended, resources)) else None)
        state, plugin = state_of(sources, resources), running_plugin(sources.files)
        most = min(limits(pods, list(state.pods.values()), not is_bundle), key=lambda limit: limit[0], default=None)
        found = copies_of(pods, state, most)
    detail, notes = about(pods.index(found.stopped), found.next.why), list(dict.fromkeys(_notes(pods, target)))
    if found.count and plugin and plugin.may_refuse:
        why = f"{plugin.name} may refuse to create a container that the kubelet has admitted"
        return unknown_fit(target.name, f"{why}. The kubelet would admit {found.count}")
    if found.next.outcome == UNKNOWN:
        return NodeFit(name=target.name, copies=found.count or None, reason=UNKNOWN, detail=detail, notes=notes)
    left = {name: found.state.unrequested[name] for name in requests if name not in ("pods", "ephemeral-storage")}
    return NodeFit(
        name=target.name,
        copies=found.count,
        reason=found.next.outcome,
        detail=detail,
        copies_by_requests=copies_by_requests(pods, state),
        scheduler_sends_next=found.is_sent,
        stranded={name: plain(amount) for name, amount in left.items() if amount > 0},
        numa_nodes=rooms(found.state, (name for name in requests if any(name in pod.managed for pod in pods))),
        notes=notes,
    )


def _notes(pods: Sequence[Applicant], target: TargetNode) -> Iterator[str]:
    yield from caveats(target.kubelet.settings)
    for each in pods:
        yield from uncounted(each.pod)


def _with_runtime_class(applicant: Applicant, target: TargetNode) -> Applicant:
    """Add the overhead and the node selector of the pod's runtime class, as the API server would. Raises Unknown."""
    spec = applicant.pod["spec"]
    if not (name := spec.get("runtimeClassName")):
        return applicant
    found = _runtime_class(name, target)
    scheduling = found.get("scheduling") or {}
    added = {
        "overhead": (found.get("overhead") or {}).get("podFixed") or {},
        "nodeSelector": spec.get("nodeSelector", {}) | scheduling.get("nodeSelector", {}),
        "tolerations": spec.get("tolerations", []) + scheduling.get("tolerations", []),
    }
    return Applicant(applicant.pod | {"spec": spec | added})


def _runtime_class(name: str, target: TargetNode) -> Object:
    """If the class cannot be read, a pod of that class on the node shows its overhead."""
    try:
        if found := target.cluster.get(RUNTIME_CLASS, name):
            return found
        raise Unknown(f"the cluster has no RuntimeClass {name}")
    except (NotCaptured, ApiError):
        for pod in (pod for pod in target.pods() if pod["spec"].get("runtimeClassName") == name):
            return {"overhead": {"podFixed": pod["spec"].get("overhead")}}
        raise Unknown(f"the RuntimeClass {name} cannot be read, and no pod on the node shows its overhead") from None
