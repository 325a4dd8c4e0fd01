"""Building and creating the run's pods, waiting for them, and describing their state."""

import re
from collections.abc import Callable
from typing import Any

from support import progress
from support.cluster.api import ApiError, Cluster
from support.cluster.workspace import NOBODY, Workspace
from support.cluster.workspace import ROLE_LABEL as ROLE_LABEL
from support.deadlines import Wait
from support.errors import BadInput, NotRun, SuiteError
from support.kube.kinds import EVENT, POD, Object, name_of, statuses_of
from support.kube.nodes import LIFECYCLE_TAINTS
from support.kube.requests import requests_and_limits
from support.quantities import millis

IDLE = ["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]
UNPRIVILEGED = {
    "runAsNonRoot": True,
    "runAsUser": NOBODY,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
# Explicit zeros, so that a LimitRange does not fill in requests that would get a helper pod pinned.
NO_REQUESTS = {"requests": {"cpu": "0", "memory": "0"}}
# A denial is recognised by its text, since policies and webhooks choose their own HTTP status.
# A policy's default, 422, is also the status for an invalid manifest.
_DENIAL = re.compile(r"ValidatingAdmissionPolicy '.*denied request|admission webhook \S+ denied the request")
_HOPELESS_PULLS = {"InvalidImageName", "ErrImageNeverPull"}
_PULL_FAILURES = {"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", *_HOPELESS_PULLS}
_START_FAILURES = {"CreateContainerConfigError", "RunContainerError", "CrashLoopBackOff"}
# A kubelet that has just started gives these as a failure to start, and tries again.
_COLD_CACHE = re.compile(r"services have not yet been read|failed to sync \w+ cache")


def container(name: str, image: str, command: list[str] = IDLE, **fields: Any) -> Object:
    basics = {"name": name, "image": image, "imagePullPolicy": "IfNotPresent", "command": command}
    return basics | {"securityContext": UNPRIVILEGED} | fields


def pod_manifest(workspace: Workspace, stem: str, containers: list[Object], role: str, **spec: Any) -> Object:
    settings = workspace.settings
    tolerations = [each.model_dump(by_alias=True, exclude_defaults=True) for each in settings.tolerations]
    if settings.may_reboot:  # A server may take longer to boot than the five minutes that a pod is usually given.
        tolerations += [{"key": key, "operator": "Exists", "effect": "NoExecute"} for key in sorted(LIFECYCLE_TAINTS)]
    defaults = {
        "containers": containers,
        "restartPolicy": "Never",
        "priorityClassName": workspace.priority_class,
        "terminationGracePeriodSeconds": 5,
        "automountServiceAccountToken": "serviceAccountName" in spec,
        "enableServiceLinks": False,
        "imagePullSecrets": workspace.pull_secrets,
        "tolerations": tolerations + spec.pop("tolerations", []) if role == "workload" else [{"operator": "Exists"}],
    }
    metadata = {"labels": settings.pod_labels | {ROLE_LABEL: role}}
    return POD.manifest(workspace.name(stem), metadata=metadata, spec=defaults | spec)


def any_network(workspace: Workspace) -> Object:
    """Return the spec fields for a pod that listens on no port, and so can go without a network of its own.

    An existing namespace may not admit the host's network, so its pods always get their own.
    """
    return {"hostNetwork": True} if workspace.settings.host_network and not workspace.settings.namespace else {}


def held_back(workspace: Workspace, manifest: Object) -> Object:
    """Give the pod a volume that never comes, and return it. Its kubelet admits it, and starts no sandbox."""
    spec = manifest["spec"]
    spec.setdefault("volumes", []).append({"name": "never", "configMap": {"name": workspace.name("absent-on-purpose")}})
    spec["containers"][0].setdefault("volumeMounts", []).append({"name": "never", "mountPath": "/never"})
    return manifest


def create(workspace: Workspace, manifest: Object) -> Object:
    """Create an object that lasts until the run ends. Raises NotRun if it is a pod that admission refuses or alters."""
    if manifest.get("kind") != POD.name:
        return workspace.create(manifest)
    if _is_workload(manifest):  # With other resources it must never start. Any other pod needs no dry run.
        require_admission(workspace, manifest)
        return workspace.create(manifest)
    return _admitted(workspace, manifest, dry_run=False)


def require_admission(workspace: Workspace, manifest: Object) -> None:
    """Raise NotRun if a dry run shows that admission would refuse the pod, or change a workload's resources."""
    admitted = _admitted(workspace, manifest, dry_run=True)
    if _is_workload(manifest) and _resources(admitted) != _resources(manifest):
        raise NotRun("admission (a LimitRange or a webhook) would change the pod's resources. Name another `namespace`")


def _admitted(workspace: Workspace, manifest: Object, dry_run: bool) -> Object:
    """Create the pod and return it. Raises NotRun if admission refuses it."""
    try:
        return workspace.create(manifest, dry_run)
    except ApiError as error:
        forbidden = error.status == 403 and "cannot create resource" not in str(error)
        if not (forbidden or _DENIAL.search(str(error))):
            raise
        name = (manifest.get("metadata") or {}).get("name")
        reason = re.sub(rf'(?<=["/]){re.escape(name)}(?![\w-])', "...", str(error)) if name else str(error)
        raise NotRun(f"admission refuses the run's pod: {reason}. Name another `namespace`") from None


def _is_workload(manifest: Object) -> bool:
    return bool(((manifest.get("metadata") or {}).get("labels") or {}).get(ROLE_LABEL, "workload") == "workload")


def _resources(pod: Object) -> list[dict[tuple[str, str], Any]]:
    """Return each container's CPU and memory as the API server stores them: a missing request equals the limit."""
    return [
        {
            (side, resource): millis(str(amount))
            for side, amounts in zip(("requests", "limits"), requests_and_limits(each), strict=True)
            for resource, amount in amounts.items()
            if resource in ("cpu", "memory")
        }
        for each in containers_of(pod)
    ]


def pod_title(pod: Object) -> str:
    return f"{pod['metadata']['namespace']}/{name_of(pod)}"


def containers_of(pod: Object) -> list[Object]:
    """Return the pod's init, regular and ephemeral containers."""
    spec = pod["spec"]
    return [*(spec.get("initContainers") or []), *spec["containers"], *(spec.get("ephemeralContainers") or [])]


def has_ended(pod: Object) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def has_run(pod: Object) -> bool:
    return any(each.get("containerID") for each in statuses_of(pod).values())


def is_leaving(pod: Object) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def lack_of_room(pod: Object) -> str | None:
    """Return the kubelet's message if it has rejected the pod because the node has too little left to request."""
    reason = pod["status"].get("reason", "")
    return (pod["status"].get("message") or reason) if reason.startswith("OutOf") else None


def require_room(pod: Object) -> None:
    if why := lack_of_room(pod):
        raise SuiteError(f"the node has no room for the pod: {why}")


def is_ending(pod: Object) -> bool:
    """Return whether the kubelet has rejected or ended the pod, and its phase does not say so yet.

    A kubelet holds the phase and its reason back while the pod may still have a running container. Meanwhile a rejected
    pod has a start time and no containers, and one that is being stopped has its end as the reason of a condition.
    """
    status = pod["status"]
    rejected = "startTime" in status and not statuses_of(pod)
    reasons = (each.get("reason") for each in status.get("conditions", []) if each["type"] == "ContainersReady")
    stopping = any(reason in ("PodFailed", "PodCompleted") for reason in reasons)
    return (rejected or stopping) and not has_ended(pod)


def is_running(pod: Object) -> bool:
    statuses = pod["status"].get("containerStatuses", [])
    all_run = bool(statuses) and all("running" in each["state"] for each in statuses)
    return pod["status"].get("phase") == "Running" and all_run and not is_ending(pod)


def has_settled(pod: Object) -> bool:
    """Return whether a pod that was admitted runs, has ended, has yet to start or cannot start.

    Otherwise it is between two of those, as while a container that has exited awaits its restart or the pod's end.
    """
    statuses = statuses_of(pod).values()
    unstarted = pod["status"].get("phase") == "Pending" and not has_run(pod)
    partly_done = pod["spec"].get("restartPolicy") == "Never" and any("running" in each["state"] for each in statuses)
    at_rest = is_running(pod) or unstarted or partly_done or _cannot_start(pod)
    return has_ended(pod) or (at_rest and not is_ending(pod))


def settled(cluster: Cluster, pod: Object) -> Object:
    """Return the pod once its status has settled, or as it is at the deadline. A Then judges only a settled status."""
    return cluster.until(pod, has_settled, Wait.DELETION)


def _cannot_start(pod: Object) -> bool:
    failed = _waiting(pod, _HOPELESS_PULLS | _START_FAILURES)
    return any(not _COLD_CACHE.search(each["state"]["waiting"].get("message", "")) for each in failed)


def _waiting(pod: Object, reasons: set[str]) -> list[Object]:
    statuses = statuses_of(pod).values()
    return [each for each in statuses if each["state"].get("waiting", {}).get("reason") in reasons]


def await_pod(
    workspace: Workspace, pod: Object, done: Callable[[Object], bool] = is_running, advice: str = ""
) -> Object:
    """Return the pod once `done` accepts it, once it has ended or cannot start, or at the deadline.

    Raises SuiteError if an image has still not been pulled by then, or BadInput if no node seems able to. The kubelet
    retries, so one failed pull is enough only on a node that has had its time for that image. `advice` says what to do
    then, for an image that no setting names.
    """
    pulls = workspace.pulls
    images: dict[str, str] = {}
    failed_pulls: dict[str, str] = {}  # The kubelet's error message, by container.

    def is_over(now: Object) -> bool:
        images.update({each["name"]: each["image"] for each in containers_of(now)})
        gives_up = False
        for status in _waiting(now, _PULL_FAILURES):
            name, waiting = status["name"], status["state"]["waiting"]
            gives_up |= pulls.has_failed(images[name], now["spec"]["nodeName"])
            if name not in failed_pulls and not gives_up and waiting["reason"] not in _HOPELESS_PULLS:
                progress.say(f"Node {now['spec']['nodeName']} has failed to pull {images[name]}, and will try again")
            if name not in failed_pulls or waiting["reason"] != "ImagePullBackOff":  # A back-off may omit the cause.
                failed_pulls[name] = waiting.get("message", waiting["reason"])
        return done(now) or has_ended(now) or gives_up or (_cannot_start(now) and not is_ending(now))

    pod = workspace.cluster.until(pod, is_over, Wait.POD_START)
    for name, status in statuses_of(pod).items():
        if status.get("imageID"):
            pulls.digests[images[name]] = status["imageID"].rpartition("@")[2]
    for status in _waiting(pod, {*_PULL_FAILURES, "ContainerCreating", "PodInitializing"}):
        if (name := status["name"]) in failed_pulls and not done(pod):
            node = pod["spec"]["nodeName"]
            usual = f"Check the settings `{'`, `'.join(workspace.settings.images())}`, `registry` and `pull_secret`"
            complaint = f"node {node} cannot pull {images[name]}: {failed_pulls[name]}. {advice or usual}"
            is_invalid = status["state"]["waiting"]["reason"] == "InvalidImageName"
            raise BadInput(complaint) if is_invalid else pulls.fail(images[name], node, complaint)
    return pod


def await_tool(workspace: Workspace, pod: Object, done: Callable[[Object], bool] = is_running) -> Object:
    """Wait for a helper pod that is not itself under test. Raises SuiteError if `done` does not accept it."""
    pod = await_pod(workspace, pod, done)
    if not done(pod):
        raise SuiteError(f"{describe(pod)}\n{log_tail(workspace.cluster, pod)}".strip())
    return pod


def describe(pod: Object) -> str:
    status = pod["status"]
    details = [_why(status), *(_why(each) for each in status.get("conditions", []) if each.get("message"))]
    for name, each in statuses_of(pod).items():
        for state, detail in each["state"].items():
            code = f" with exit code {detail['exitCode']}" if "exitCode" in detail else ""
            details.append(f"container {name} is {state}{code} {_why(detail)}".strip())
    where = f" on {pod['spec']['nodeName']}" if pod["spec"].get("nodeName") else ""
    return "; ".join(filter(None, [f"pod {name_of(pod)}{where} is {status.get('phase')}", *dict.fromkeys(details)]))


def _why(holder: Object) -> str:
    return ": ".join(filter(None, (holder.get("reason"), holder.get("message", "").strip())))


def events_of(cluster: Cluster, obj: Object) -> list[str]:
    fields = f"involvedObject.uid={obj['metadata']['uid']}"
    return [_why(event) for event in cluster.each(EVENT, obj["metadata"].get("namespace"), fields=fields)]


def log_tail(cluster: Cluster, pod: Object) -> str:
    """Return the last lines of a pod's log, or its last events if it has no log."""
    try:
        return cluster.logs(pod, pod["spec"]["containers"][0]["name"], lines=5)
    except ApiError:
        return "\n".join(events_of(cluster, pod)[-3:])
