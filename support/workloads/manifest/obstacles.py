"""Recognises what keeps a user's pod from running through no fault of the cluster's."""

import re

from support.cluster.api import Cluster
from support.cluster.pods import containers_of, is_leaving, lack_of_room
from support.errors import NotRun, SuiteError
from support.kube.kinds import EVENT, Object, name_of, statuses_of
from support.redaction import free_text
from support.workloads.manifest.contents import WORKLOADS, template_of
from support.workloads.manifest.documents import Written
from support.workloads.placement import refusal_of

# The scheduler's other refusals pass by themselves, as while a claim is bound or a device plugin registers.
_LASTING_REFUSAL = re.compile(r"didn't have free ports|anti-affinity rules|topology spread constraints")
# What a container's status says of a mistake in its spec, by the field that has the mistake.
_MISTAKES = {
    "image": re.compile(r"(?i)(pull|manifest).*(: not found|manifest unknown|repository does not exist)", re.DOTALL),
    "command": re.compile(r"executable file .*not found|exec: \S+ stat .*no such file or directory"),
    "env": re.compile(r'^(configmap|secret) "[^"]+" not found|couldn\'t find key'),
    "securityContext": re.compile(r"container has runAsNonRoot and"),
}
_MISSING_SOURCE = re.compile(r'(configmap|secret) "[^"]+" not found|references non-existent (config|secret) key')
# The kubelet's fifth try comes after about 8 s. By then a controller has added its Secret, such as a certificate.
MOUNT_TRIES = 5


def obstacle_in(written: Written, pod: Object) -> Exception | None:
    """Return the error or the NotRun that the pod's status calls for, if any."""
    if is_leaving(pod):
        return deletion_of(written, pod)
    if (refusal := refusal_of(pod)) and _LASTING_REFUSAL.search(refusal):
        return NotRun(f"the scheduler has no place for the pod of {written}: {refusal}")
    if why := lack_of_room(pod):
        return SuiteError(f"the node has no room for the pod of {written}: {why}")
    statuses = statuses_of(pod)
    for container in containers_of(pod):
        for text in _start_errors(statuses.get(container["name"], {})):
            if field := next((field for field, pattern in _MISTAKES.items() if pattern.search(text)), None):
                what = f"the container {container['name']} of {written} cannot start: {text}"
                return _mistake(written, (*_place_of(written, container["name"]), field), what)
    return None


def missing_volume_source(cluster: Cluster, written: Written, pod: Object) -> SuiteError | None:
    """Return an error if a volume names a ConfigMap, Secret or key that does not exist. Only an event tells that."""
    for event in warnings_about(cluster, pod):
        if event.get("count", 1) >= MOUNT_TRIES and _MISSING_SOURCE.search(event["message"]):
            return _mistake(written, ("volumes",), f"the pod of {written} cannot start: {event['message']}")
    return None


def warnings_about(cluster: Cluster, pod: Object) -> list[Object]:
    fields = f"involvedObject.uid={pod['metadata']['uid']},type=Warning"
    events = cluster.each(EVENT, pod["metadata"]["namespace"], fields=fields)
    return [each | {"message": free_text(each.get("message", ""), cluster.secrets)} for each in events]


def deletion_of(written: Written, pod: Object) -> SuiteError:
    """Return the error for a pod that the run did not delete. A preemption or an eviction leaves its reason."""
    disruptions = (each for each in pod["status"].get("conditions", []) if each["type"] == "DisruptionTarget")
    why = "".join(f": {each.get('message') or each.get('reason')}" for each in disruptions)
    return SuiteError(f"pod {name_of(pod)} of {written} was deleted by someone else{why}")


def _start_errors(status: Object) -> list[str]:
    """Return the messages of the kubelet and the runtime. That of a container which ran is the workload's own text."""
    state, earlier = status.get("state", {}), status.get("lastState", {})
    ends = [each.get("terminated", {}) for each in (state, earlier)]
    details = [state.get("waiting", {}), *(each for each in ends if each.get("reason") == "StartError")]
    return [each["message"] for each in details if "message" in each]


def _place_of(written: Written, container: str) -> tuple[str | int, ...]:
    spec = template_of(written)["spec"]
    groups = ("initContainers", "containers")
    places = ((group, number, each) for group in groups for number, each in enumerate(spec.get(group, [])))
    return next(((group, number) for group, number, each in places if each["name"] == container), ())


def _mistake(written: Written, keys: tuple[str | int, ...], text: str) -> SuiteError:
    """Return an error that points into the pod's spec. It is no BadInput, which would end the run on every node."""
    return SuiteError(str(written.mistake((*WORKLOADS[written.kind][1], "spec", *keys), text)))
