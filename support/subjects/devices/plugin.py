"""What happens to a device plugin and its devices while pods use them."""

from collections import Counter

from support.cluster.pods import is_leaving, is_running
from support.cluster.taints import admitting
from support.deadlines import Wait, attempts
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun, SuiteError
from support.kube.kinds import DAEMON_SET, POD, Object, name_of
from support.matchers.nodes import reports
from support.node.devices import pci_device_of
from support.node.kubelet_control import SysfsWrite
from support.subjects.devices.holdings import NodeDevices
from support.subjects.devices.pod_resources import Allocatable, ask
from support.subjects.devices.settings import DeviceSettings
from support.workloads.supplies import Devices

PCI = "/sys/bus/pci"


class Plugin(ScenarioFixture):
    """The device plugin of a scenario's node, and how many devices it had at first."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._target = world.target
        self._target.refresh()
        self.resource = Devices(world.candidates[0]).resource
        self._at_first = int(self._target.node["status"]["allocatable"][self.resource])
        self._unplugged = False
        world.afterwards(self._leave_as_found)

    def unplug(self) -> None:
        """Remove from the PCI bus a device that has no driver, that no container holds, and that has no other id."""
        devices, running = NodeDevices.of(self._target), self._target.cpus.snapshot().containers
        held = {each for one in running for each in devices.held_by(one).get(self.resource, ())}
        idle = (pci_device_of(devices.files, it) for it in devices.checkpoint.healthy[self.resource] if it not in held)
        ids = Counter(pci_device_of(devices.files, it) for some in devices.checkpoint.healthy.values() for it in some)
        if not (device := next((each for each in idle if each and not each.driver and ids[each] == 1), None)):
            lack = f"no idle, unshared {self.resource} without a driver"
            raise NotRun(f"{self._target.name} has {lack}, which alone is safe to unplug")
        self._unplugged = True
        write = SysfsWrite(f"{PCI}/devices/{device.address}/remove", "1", f"{PCI}/rescan", "1")
        self._target.kubelet.control.alter(write)

    def plug_in(self) -> None:
        if not self._unplugged:
            raise missing_step("unplugged a device", "an idle device is unplugged")
        self._target.kubelet.control.revert()
        self._unplugged = False

    def restart(self) -> None:
        """Delete the plugin's pod on the node, and wait until another has registered its devices."""
        namespace, _, name = str(DeviceSettings.of(self.world.run.settings).device_plugin).partition("/")

        def of_plugin(pods: list[Object]) -> list[Object]:
            owners = ((pod, owner) for pod in pods for owner in pod["metadata"].get("ownerReferences", []))
            return [pod for pod, owner in owners if (owner["kind"], owner["name"]) == (DAEMON_SET.name, name)]

        if not (old := of_plugin([pod for pod in self._target.pods() if pod["metadata"]["namespace"] == namespace])):
            raise NotRun(f"{self._target.name} has no pod of the DaemonSet {namespace}/{name}")

        def is_back(pods: list[Object]) -> bool:
            found = of_plugin(pods)
            fresh = (name_of(pod) not in map(name_of, old) and is_running(pod) and not is_leaving(pod) for pod in found)
            return bool(found) and all(fresh)

        fields = f"spec.nodeName={self._target.name}"
        with admitting(self.cluster, self._target.node, old[0]):
            for pod in old:
                self.cluster.delete(pod)
            pods = self.cluster.watch(POD, is_back, Wait.POD_START, namespace, fields=fields)
        if not is_back(pods):
            raise SuiteError(f"the DaemonSet {namespace}/{name} has started no new pod on {self._target.name}")
        self._await_registration()

    def _await_registration(self) -> None:
        """Ask the kubelet itself. The Node's status lags, and may still have the old plugin's devices."""
        with self.cluster.timing(Wait.REACTION):
            for _ in attempts(self.cluster.seconds(Wait.REACTION)):
                listed = ask(self._target, "GetAllocatableResources", Allocatable).devices
                healthy = {name for each in listed if each.resource == self.resource for name in each.ids}
                if len(healthy) >= self._at_first:
                    return
        raise AssertionError(
            f"the kubelet of {self._target.name} has {len(healthy)} healthy {self.resource} "
            f"since their plugin restarted, and had {self._at_first}"
        )

    def expect_offer(self, fewer: int) -> None:
        self.cluster.expect(self._target.node, reports("allocatable", self.resource, self._at_first - fewer))

    def _leave_as_found(self) -> None:
        if self._unplugged:
            self.plug_in()
        self.expect_offer(0)
