"""Ways to make a node or a subject misbehave. Each takes the node, and is a context that undoes the damage."""

import json
import os
import time
from contextlib import contextmanager, suppress

import yaml

from tests.onlab.tools import KUBELET_CONFIG, RUN_LABEL, give_kubelet, kubectl, lab_settings, objects, on_node, until

FEATURE = "feature.node.kubernetes.io/"
# A kubelet writes each new container's cpuset once more in its next period, which would heal any earlier damage.
RECONCILED = 6


def workload_pods(node):
    pods = objects("pods", "-A", "-l", "nodespec.test/role=workload", f"--field-selector=spec.nodeName={node}")
    living = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def age(pod):
        number = pod["metadata"]["name"].rpartition("-")[2]  # A user's pod has none.
        return pod["metadata"]["creationTimestamp"], int(number) if number.isdigit() else 0

    return sorted(living, key=age)


def _statuses(pod):
    return {
        each["name"]: each for key, some in pod["status"].items() if key.endswith("ontainerStatuses") for each in some
    }


def _container_id(pod, container):
    return _statuses(pod)[container]["containerID"].rpartition("/")[2]


def cgroup_of(node, pod, container):
    return on_node(node, 'find /sys/fs/cgroup -type d -name "*$1*"', _container_id(pod, container)).split()[0]


@contextmanager
def written(node, path, value):
    before = on_node(node, 'cat "$1"; echo "$2" > "$1"', path, value).strip()
    try:
        yield
    finally:
        on_node(node, 'echo "$2" > "$1"', path, before)


def in_cgroup(script, *arguments, container="app", pod=-1):
    """Runs a script in the folder of a container's cgroup. The damage goes with the pod."""

    @contextmanager
    def damage(node):
        pods = [each for each in workload_pods(node) if container in _statuses(each)]
        container_id = _container_id(pods[pod], container)
        time.sleep(RECONCILED)
        on_node(node, f'cd "$(find /sys/fs/cgroup -type d -name "*$1*")"; shift; {script}', container_id, *arguments)
        yield

    return damage


def cgroup(name, value, settled="", **where):
    """Writes a file of a container's cgroup, once the kubelet has written `settled` there."""
    return in_cgroup('until grep -q "$3" "$1"; do sleep 1; done; echo "$2" > "$1"', name, value, settled, **where)


def affinity(**where):
    """Narrows a container's processes to one of its CPUs."""
    return in_cgroup('for p in $(cat cgroup.procs); do taskset -pc "$(cut -d- -f1 cpuset.cpus)" "$p"; done', **where)


def moved_to(cpus, **where):
    """Moves a container, and the shared ones out of its way, so that only its place is wrong."""
    script = """
        for other in $(find /sys/fs/cgroup/kubepods*/*besteffort* -name '*.scope'); do
            echo 0 > "$other/cpuset.cpus"
        done
        echo "$1" > cpuset.cpus
    """
    return in_cgroup(script, cpus, **where)


def kubelet_without(*settings):
    """After the run has read the kubelet's settings, the kubelet loses some."""

    @contextmanager
    def damage(node):
        reported = on_node(node, 'cat "$1"', KUBELET_CONFIG)
        config = {key: value for key, value in yaml.safe_load(reported).items() if key not in settings}
        give_kubelet(node, yaml.safe_dump(config))
        yield
        on_node(node, 'cat > "$1"', KUBELET_CONFIG, stdin=reported)
        for pod in workload_pods(node):
            kubectl("delete", "pod", "-n", pod["metadata"]["namespace"], pod["metadata"]["name"])
        give_kubelet(node, reported)

    return damage


def frozen(program):
    """Stops the program's processes, on whichever node they are."""
    script = """
        for p in $(find /proc/[0-9]*/exe -lname "$1" 2>/dev/null | cut -d/ -f3); do kill -"$2" "$p"; echo; done
    """

    @contextmanager
    def damage(_):
        def stop():
            names = (node["metadata"]["name"] for node in objects("nodes"))
            return [node for node in names if on_node(node, script, f"*/{program}", "STOP")]

        nodes = until(stop, f"a process of {program}")
        yield
        for node in nodes:
            on_node(node, script, f"*/{program}", "CONT")

    return damage


def _node(node):
    return objects(f"node/{node}")[0]


def _set_label(node, key, value):
    kubectl("label", "--overwrite", "node", node, FEATURE + key + ("-" if value is None else f"={value}"))


def label(key, value, once=None):
    """Sets a label, or removes it if `value` is None, once the master has set the label `once`."""

    @contextmanager
    def damage(node):
        until(lambda: not once or FEATURE + once in _node(node)["metadata"]["labels"], f"label {once}")
        before = _node(node)["metadata"]["labels"].get(FEATURE + key)
        _set_label(node, key, value)
        yield
        _set_label(node, key, before)

    return damage


def label_spoiled(key, value=None):
    """Alters or removes a label that the master has set, and freezes the master, whose queued pass would heal it."""

    @contextmanager
    def damage(node):
        until(lambda: FEATURE + key in _node(node)["metadata"]["labels"], f"label {key}")
        with frozen("nfd-master")(node), label(key, value)(node):
            yield

    return damage


def taint(text, once):
    """Sets or, with a trailing -, removes a taint once the master has recorded one with `once` in it."""

    @contextmanager
    def damage(node):
        recorded = "nfd.node.kubernetes.io/taints"
        until(lambda: once in _node(node)["metadata"]["annotations"].get(recorded, ""), f"taint {once}")
        kubectl("taint", "--overwrite", "node", node, FEATURE + text)
        yield
        with suppress(RuntimeError):
            kubectl("taint", "node", node, f"{FEATURE}{text.partition('=')[0].rstrip('-')}-")

    return damage


@contextmanager
def zones_frozen(node):
    """Stops the updater once it has published the node's zones."""
    until(lambda: objects("noderesourcetopologies", f"--field-selector=metadata.name={node}"), "zones")
    with frozen("nfd-topology-updater")(node):
        yield


def zone_figure(figure, value):
    """Alters a figure of the first zone's CPUs, with the updater frozen so that it does not put it right."""

    @contextmanager
    def damage(node):
        with zones_frozen(node):
            resources = objects(f"noderesourcetopology/{node}")[0]["zones"][0]["resources"]
            cpu = [each["name"] for each in resources].index("cpu")  # The updater lists them in any order.
            patch = [{"op": "replace", "path": f"/zones/0/resources/{cpu}/{figure}", "value": value}]
            kubectl("patch", "noderesourcetopology", node, "--type=json", "-p", json.dumps(patch))
            yield

    return damage


@contextmanager
def stale_features(node):
    """A NodeFeature that contradicts the worker's."""
    metadata = {"name": "stale", "namespace": "default", "labels": {"nfd.node.kubernetes.io/node-name": node}}
    spec = {"labels": {f"{FEATURE}cpu-model.vendor_id": "i386"}}
    stale = json.dumps(
        {"apiVersion": "nfd.k8s-sigs.io/v1alpha1", "kind": "NodeFeature", "metadata": metadata, "spec": spec}
    )
    kubectl("create", "-f-", stdin=stale)
    yield
    kubectl("delete", "-f-", stdin=stale)
    until(lambda: "i386" not in _node(node)["metadata"]["labels"].values(), "the worker's label to return")


@contextmanager
def stowaway(node):
    """A pinned pod that the scenario knows nothing of."""
    name = f"stowaway-{os.getpid()}"
    container = {"name": name, "image": lab_settings()["image"], "command": ["sleep", "3600"]}
    container["resources"] = {"limits": {"cpu": "2", "memory": "50Mi"}}
    spec = {"nodeName": node, "terminationGracePeriodSeconds": 1, "containers": [container]}
    pod = json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
    kubectl("create", "-f-", stdin=pod)
    kubectl("wait", "--for=condition=Ready", "--timeout=180s", "-f-", stdin=pod)
    yield
    kubectl("delete", "-f-", stdin=pod)


def _newest(kind, stem):
    made = objects(kind, "-A", "-l", RUN_LABEL)
    return max(
        (each for each in made if each["metadata"]["name"].startswith(stem)),
        key=lambda each: each["metadata"]["creationTimestamp"],
    )


@contextmanager
def topologies_ignored(_):
    name = _newest("storageclasses", "")["metadata"]["name"]
    kubectl("patch", "storageclass", name, "--type=merge", "-p", '{"allowedTopologies": null}')
    yield


@contextmanager
def data_lost(_):
    name = _newest("persistentvolumeclaims", "")["spec"]["volumeName"]  # An earlier scenario's may still be going.
    volume = objects(f"persistentvolume/{name}")[0]["spec"]
    (node,) = volume["nodeAffinity"]["required"]["nodeSelectorTerms"][0]["matchExpressions"][0]["values"]
    on_node(node, 'echo something else > "$1/note"', (volume.get("hostPath") or volume["local"])["path"])
    yield


@contextmanager
def room_that_is_not_there(_):
    namespace = _newest("pods", "placeholder")["metadata"]["namespace"]
    names = [pod["metadata"]["name"] for pod in objects("pods", "-n", namespace)]
    kubectl("delete", "pod", "-n", namespace, *(name for name in names if name.startswith("placeholder")))
    yield


@contextmanager
def priority_ignored(_):
    """The urgent pod comes back with the lowest priority of the run."""
    pod = _newest("pods", "urgent")
    pod["metadata"] = {key: pod["metadata"][key] for key in ("name", "namespace", "labels")}
    pod["spec"]["priorityClassName"] = f"nodespec-{pod['metadata']['labels'][RUN_LABEL]}"
    del pod["spec"]["priority"], pod["status"]
    kubectl("replace", "--force", "-f-", stdin=json.dumps(pod))
    yield


@contextmanager
def undeletable_garbage(_):
    name = _newest("noderesourcetopologies", "gone")["metadata"]["name"]

    def set_finalizers(*finalizers):
        patch = json.dumps({"metadata": {"finalizers": finalizers}})
        kubectl("patch", "noderesourcetopology", name, "--type=merge", "-p", patch)

    set_finalizers("nodespec.test/stuck")
    yield
    set_finalizers()
