"""Whether a pod's containers are Ready, or have done their work."""

from support.kube.kinds import Object, statuses_of, true_condition
from support.kube.requests import containers_by_role


def may_finish(pod: Object) -> bool:
    """Return whether the pod is meant to come to an end, as that of a Job is."""
    return bool(pod["spec"].get("restartPolicy", "Always") != "Always")


def has_finished(pod: Object) -> bool:
    """Return whether each container has exited with 0 for good. The phase Succeeded follows once the sidecars stop."""
    return pod["status"].get("phase") == "Succeeded" or len(finished_in(pod)) == len(pod["spec"]["containers"])


def finished_in(pod: Object) -> set[str]:
    statuses = pod["status"].get("containerStatuses", []) if may_finish(pod) else []
    return {each["name"] for each in statuses if each["state"].get("terminated", {}).get("exitCode") == 0}


def lasting_statuses(pod: Object) -> dict[str, Object]:
    """Return the status of each container and sidecar. It is empty until the kubelet has reported one."""
    known = statuses_of(pod)
    names = (each["name"] for role, each in containers_by_role(pod["spec"]) if role != "init")
    return {name: known.get(name, {}) for name in names}


def unready_in(pod: Object) -> list[str]:
    """Return the containers and sidecars that should be Ready and are not."""
    if has_finished(pod):
        return []
    finished = finished_in(pod)
    return [
        name
        for name, status in lasting_statuses(pod).items()
        if name not in finished and not (status.get("ready") and "running" in status["state"])
    ]


def is_ready(pod: Object) -> bool:
    """Return whether every container is Ready or has finished. Readiness gates are for others to open, and ignored."""
    return pod["status"].get("phase") in ("Running", "Succeeded") and not unready_in(pod)


def ready_since(pod: Object) -> str | None:
    """Return when the containers last became Ready together, or None if they are not."""
    ready = true_condition(pod, "ContainersReady")
    return str(ready.get("lastTransitionTime")) if ready else None
