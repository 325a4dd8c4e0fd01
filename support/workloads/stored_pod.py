"""A pod's spec with what the API server would fill in, before any kubelet has seen it."""

from support.kube.kinds import Object
from support.kube.requests import requests_and_limits
from support.workloads.containers import QOS_CLASSES
from support.workloads.users_pod import request_of


def as_stored(pod: Object) -> Object:
    """Return a pod or a template with its requests and its QoS class, and no other status."""
    spec = dict(pod["spec"])
    for group in spec.keys() & {"initContainers", "containers"}:
        spec[group] = [
            each | {"resources": dict(zip(("requests", "limits"), requests_and_limits(each), strict=True))}
            for each in spec[group] or ()
        ]
    request = request_of({"spec": spec})
    if request.pod_level:
        spec["resources"] = spec["resources"] | {"requests": {name: str(it) for name, it in request.pod_level.items()}}
    return {"metadata": pod.get("metadata", {}), "spec": spec, "status": {"qosClass": QOS_CLASSES[request.qos]}}
