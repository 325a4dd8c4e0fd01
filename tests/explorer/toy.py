"""A toy kubelet behind the stand-in for the API server: it pins the lowest free CPUs, and can be given a bug."""

import json
from pathlib import PurePosixPath
from types import SimpleNamespace

from support.cpu.cpulist import format_list, union
from support.kube.kinds import POD, name_of
from support.node import target
from support.node.kubelet_install import DEFAULT_ROOT, KubeletInstall
from support.quantities import millis
from support.subjects.admission.checkpoints import CHECKPOINTS
from tests.cpu.machines import LAB
from tests.node.readings import constructed, constructed_process, constructed_v2
from tests.standin.builders import STATIC_KUBELET, api_server, node
from tests.standin.inspector import SYSTEM, sysfs

RESERVED = frozenset({0})
QUICK_KUBELET = STATIC_KUBELET | {"cpuManagerReconcilePeriod": "1ms"}


class Toy:
    """`bug` is None, `leak` (of an init container's CPUs), `sidecar` (such pods are rejected), `hang` or `lie`.

    With `lie` the checkpoint is wrong and the cgroups are right.
    """

    checkpoint_folder = kubelet_root = DEFAULT_ROOT
    kubelet = KubeletInstall("kubelet.service", {"config": "/config.yaml"}, PurePosixPath("/"))
    shell = SimpleNamespace(run=lambda *_, **__: "0")

    def __init__(self, monkeypatch, bug=None, labels=None):
        self.bug, self.node, self._pinned = bug, "a", {}
        own = node("a", capacity={"cpu": "11"})
        own["metadata"]["labels"] |= labels or {}
        self.server = api_server(own, kubelet=QUICK_KUBELET)
        self.server.hooks.append(self._admit)
        self.machine = constructed(sysfs(LAB))
        monkeypatch.setattr(target, "Inspector", lambda *_, **__: self)

    def kubelet_log(self):
        return ""

    def _entries(self):
        live = {pod["metadata"]["uid"] for pod in self.server.all(POD)}
        return {uid: held for uid, held in self._pinned.items() if uid in live}

    def _pool(self):
        return LAB.online - union(cpus for held in self._entries().values() for cpus in held.values())

    def _admit(self, request):
        if (request.verb, request.kind) != ("create", POD) or request.query.get("dryRun"):
            return
        pod = request.body
        uid = pod["metadata"]["uid"] = f"uid-{name_of(pod)}"
        specs = [*pod["spec"]["initContainers"], *pod["spec"]["containers"]]
        qos = name_of(pod).split("-")[0].title()
        pod["status"] = {"phase": "Pending", "qosClass": qos}
        has_sidecar = any("restartPolicy" in each for each in specs)
        if self.bug == "hang" and has_sidecar:
            return
        if self.bug == "sidecar" and has_sidecar:
            pod["status"] |= {"phase": "Failed", "reason": "UnexpectedAdmissionError"}
            return
        free, held, statuses = sorted(self._pool() - RESERVED), {}, []
        for each in specs:
            count, fraction = divmod(millis(each["resources"]["requests"]["cpu"]), 1000)
            cpus = frozenset(free[: 0 if fraction else count])
            ends = each in pod["spec"]["initContainers"] and "restartPolicy" not in each
            if not ends or self.bug == "leak":
                free = free[len(cpus) :]
                held |= {each["name"]: cpus} if cpus else {}
            state = {"terminated": {"message": f":{format_list(cpus)}"}} if ends else {"running": {}}
            statuses.append({"name": each["name"], "state": state, "containerID": f"x://{_id(uid, each['name'])}"})
        self._pinned[uid] = held
        unstarted = [{"name": each["name"], "state": {"waiting": {}}} for each in pod["spec"]["containers"]]
        pod["status"] |= {"startTime": "now", "containerStatuses": unstarted}
        if not any("configMap" in each for each in pod["spec"]["volumes"]):
            inits = len(pod["spec"]["initContainers"])
            pod["status"] |= {
                "phase": "Running",
                "initContainerStatuses": statuses[:inits],
                "containerStatuses": statuses[inits:],
            }

    def read(self, *probes):
        return self._files(self._pool() - {11} if self.bug == "lie" and CHECKPOINTS in probes else self._pool())

    def _files(self, pool):
        entries = {uid: {name: format_list(it) for name, it in held.items()} for uid, held in self._entries().items()}
        checkpoint = {"policyName": "static", "defaultCpuSet": format_list(pool), "entries": entries}
        files = {f"{DEFAULT_ROOT}/cpu_manager_state": json.dumps(checkpoint), "/proc/cmdline": ""}
        for number in LAB.numa_nodes:
            files[f"{SYSTEM}/node/node{number}/meminfo"] = "Node 0 MemTotal: 2097152 kB\nNode 0 MemFree: 1024 kB"
        for pod in (pod for pod in self.server.all(POD) if pod["status"]["phase"] == "Running"):
            uid = pod["metadata"]["uid"]
            for each in (*pod["spec"]["initContainers"], *pod["spec"]["containers"]):
                if each in pod["spec"]["containers"] or "restartPolicy" in each:
                    own = self._pinned[uid].get(each["name"])
                    cpus, cgroup = format_list(own or pool), f"/pod/{_id(uid, each['name'])}"
                    quota = "max" if own else millis(each["resources"]["limits"]["cpu"]) * 100
                    files |= constructed_process(len(files), f"0::{cgroup}", cpus)
                    files |= constructed_v2(cgroup, f"{quota} 100000", cpus)
                    files[f"/sys/fs/cgroup{cgroup}/cpuset.mems.effective"] = "0-1"
        return constructed(files)


def _id(uid, container):
    return f"{uid}{container}".replace("-", "")
