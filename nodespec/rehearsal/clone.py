"""Makes a lab's node like one of the user's, up to the moment before its kubelet restarts."""

import json
import time
from dataclasses import dataclass
from functools import partial
from itertools import chain

from nodespec.local_kubelet import last_error
from nodespec.rehearsal import bookings, settings
from nodespec.rehearsal.hardware import Pages
from nodespec.rehearsal.lab_node import NAME, LabNode, until
from nodespec.rehearsal.scale import Scale
from nodespec.rehearsal.stand_ins import Devices, StandIn
from support.checks.next_start import NextStart
from support.cluster.pods import describe, has_ended, is_ending, is_running
from support.errors import NotRun
from support.kube.kinds import Object, name_of, statuses_of
from support.kube.patches import merge_patch
from support.kubelet.checkpoints import CpuCheckpoint, MemoryCheckpoint
from support.node.kubelet_install import DEFAULT_ROOT
from support.node.reading import Reading
from support.workloads.supplies import page_size

# While its folder of static pods is a pipe, a kubelet does not know that it has seen all pods. So it keeps the
# bookings of those that are yet to come, and the stand-ins can be bound one by one, after the device plugin is back.
HOLD = "/run/rehearsal"
CHECKPOINTS = [f"{DEFAULT_ROOT}/{form.file}" for form in (CpuCheckpoint, MemoryCheckpoint)]
_SAID = "jsonpath={.items[*].message}"
_PLUGIN = ("--namespace=devices", "daemonset/devices")


@dataclass
class Clone:
    """The node's settings, devices and pods on the lab's node."""

    lab: LabNode
    scale: Scale
    devices: Devices
    stand_ins: list[StandIn]

    def set_up_host(self, pages: Pages, start: NextStart) -> None:
        sysctls = start.host.sysctls if start.host else {}
        files = {f"/proc/sys/{name.replace('.', '/')}": value for name, value in sysctls.items()}
        for resource, counts in pages.items():
            for number, count in counts.items():
                pool = f"node{self.scale.numa_nodes[number]}/hugepages/hugepages-{page_size(resource) // 1024}kB"
                files[f"/sys/devices/system/node/{pool}/nr_hugepages"] = str(count)
        if self.devices:
            self._plug_in()
        self.lab.sh('systemctl stop kubelet; rm -f "$@"', *CHECKPOINTS)
        self.lab.sh('while [ $# -gt 0 ]; do echo "$2" > "$1"; shift 2; done', *chain(*files.items()))

    def start_pods(self) -> Reading:
        """Return the clone once each stand-in has its pod's place, and the kubelet has written that down itself."""
        node = self.scale.node
        own = settings.cloned(node.settings.config, node.settings, self.scale, bool(self.devices))
        self.lab.configure(merge_patch(own, settings.LENIENT | {"staticPodPath": HOLD}, keep_empty=True))
        self.lab.sh('mkfifo "$1"', HOLD)
        self._start_kubelet()
        empty = self.lab.read()
        uids = {each.uid: self._create(each) for each in self.stand_ins}
        self.lab.sh("systemctl stop kubelet")
        for name, text in bookings.checkpoints(self.scale, uids, empty):
            self.lab.write(f"{DEFAULT_ROOT}/{name}", text)
        self._start_kubelet()
        until(self.offers_devices, "the device plugin")
        for each in self.stand_ins:
            self._bind(each)
        for each in self.stand_ins:
            until(partial(self._has_started, each), f"the stand-in of {each.title}")
        self.lab.sh('rm "$1"; mkdir "$1"', HOLD)
        until(self._has_own_checkpoints, "the kubelet to write its checkpoints")
        return self._as_on_the_node(self.lab.read(), uids)

    def offers_devices(self) -> bool:
        """Return whether the plugin has registered with this very kubelet, and the Node has its devices."""
        metrics = self.lab.metrics() if self.devices else ""
        offered = self.lab.get(f"nodes/{NAME}")["status"]["allocatable"]
        return all(
            f'device_plugin_registration_total{{resource_name="{name}"}}' in metrics and offered.get(name, "0") != "0"
            for name in self.devices
        )

    def _plug_in(self) -> None:
        places = {
            name: [-1 if each.numa_node is None else self.scale.numa_nodes.get(each.numa_node, -1) for each in own]
            for name, own in self.devices.items()
        }
        self.lab.kubectl("set", "env", *_PLUGIN, f"STAND_INS={json.dumps(places)}")
        self.lab.kubectl("rollout", "status", *_PLUGIN)

    def _start_kubelet(self) -> None:
        if log := self.lab.restart_kubelet():
            why = last_error(log) or log[-200:]
            raise NotRun(f"the lab's kubelet does not start with the settings that the node's has: {why}")

    def _create(self, stand_in: StandIn) -> str:
        """A restarted kubelet takes pods in the order of their creation, which is known only to the second."""
        time.sleep(1 - time.time() % 1)
        return str(self.lab.create(stand_in.manifest)["metadata"]["uid"])

    def _bind(self, stand_in: StandIn) -> None:
        name = name_of(stand_in.manifest)
        binding: Object = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": {"name": NAME}}
        self.lab.kubectl("create", f"--raw=/api/v1/namespaces/default/pods/{name}/binding", "-f=-", given=binding)

    def _has_started(self, stand_in: StandIn) -> bool:
        pod = self.lab.get(f"namespaces/default/pods/{name_of(stand_in.manifest)}")
        if has_ended(pod) or is_ending(pod):
            why = self.lab.kubectl("get", "events", f"--field-selector=involvedObject.name={name_of(pod)}", "-o", _SAID)
            raise NotRun(f"the stand-in of {stand_in.title} does not start: {why.strip() or describe(pod)}")
        return is_running(pod) if stand_in.runs else bool(statuses_of(pod))

    def _has_own_checkpoints(self) -> bool:
        self.lab.witness()  # The memory manager looks for pods that have gone only when one comes.
        return bookings.GHOST not in self.lab.sh('cat "$@"', *CHECKPOINTS)

    def _as_on_the_node(self, clone: Reading, uids: bookings.Uids) -> Reading:
        due = bookings.pinned(self.scale, uids)
        seen = {each.pod_uid for each in clone.containers}
        for missing in (each for each in self.stand_ins if each.runs and uids[each.uid] not in seen):
            raise NotRun(f"the lab's kernel shows no container of the stand-in of {missing.title}")
        for each in clone.containers:
            uid, name = each.checkpoint_key
            if each.cgroup.cpus != due.get(uid, {}).get(name, each.cgroup.cpus):
                raise NotRun(f"the lab's kubelet has not given {each.name} the CPUs that stand for those on the node")
        return clone
