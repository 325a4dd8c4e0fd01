"""Devices that pods get by resource claims (DRA)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from hamcrest import assert_that

from support.cluster.leases import RUN_LABEL
from support.cluster.permissions import OWN, permit
from support.cpu.amounts import Amount
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.needs import Candidate, Need, Permission
from support.engine.run import Run
from support.engine.world import ScenarioFixture, World
from support.errors import NodeLacks, NotRun
from support.kube.kinds import Kind, Object, labels_of, name_of
from support.matchers.base import Expectation, Finding
from support.node.devices import PCI_ADDRESS
from support.subjects.devices.device_class import DeviceClass, DeviceName, PublishedDevice
from support.subjects.devices.holdings import UNTOLD, NodeDevices, words_in_environment
from support.subjects.devices.needs import DeviceNeed
from support.workloads.containers import Container, Workloads
from support.workloads.request import PodRequest
from support.workloads.scheduled import Scheduled

API = "resource.k8s.io/v1"
SLICE, CLAIM = Kind(API, "ResourceSlice", "resourceslices", False), Kind(API, "ResourceClaim", "resourceclaims")
CLASS = Kind(API, "DeviceClass", "deviceclasses", False)
PERMISSIONS = [
    permit(CLASS.group, CLASS.plural, "get"),
    permit(SLICE.group, SLICE.plural, "list"),
    permit(CLAIM.group, CLAIM.plural, OWN),
]
CLAIMANT = PodRequest.of("burstable", Amount("100m to 200m of CPU"))


def published(run: Run, node: str) -> list[PublishedDevice]:
    slices = run.cluster.each(SLICE, fields=f"spec.nodeName={node}")
    return [device for each in slices for device in PublishedDevice.all_in(each)]


def _results(claim: Object) -> dict[DeviceName, Object]:
    results = claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results", [])
    return {(each["driver"], each["pool"], each["device"]): each for each in results}


def _taken_by_others(run: Run) -> set[DeviceName]:
    """A share of a device, or an administrator's access to it, leaves it to further claims."""
    claims = (each for each in run.cluster.each(CLAIM) if labels_of(each).get(RUN_LABEL) != run.workspace.id)
    results = (result for claim in claims for result in _results(claim).items())
    return {name for name, each in results if not (each.get("shareID") or each.get("adminAccess"))}


def _shared_numa_attribute(devices: list[PublishedDevice]) -> str | None:
    """Return the full name of an attribute by which two of these devices are on one NUMA node."""
    counts = Counter(pair for each in devices for pair in each.attributes.items())
    shared = (name for (name, _), count in counts.items() if count > 1)
    return min((name for name in shared if name.rpartition("/")[2].lower() in ("numa", "numanode")), default=None)


def claimable(run: Run, node: str, together: bool) -> tuple[DeviceClass, str | None]:
    """Return the first class of the setting `device` that has a free device on the node. Raises NotRun.

    With `together` it has two on one NUMA node, and the attribute that says so comes with it.
    """
    if not (devices := published(run, node)):
        raise NodeLacks("has no device from a DRA driver")
    if not (names := [name for name in run.settings.device if "/" not in name]):
        raise NotRun("has a DRA driver, but the setting `device` names no device class to test with")
    classes = [DeviceClass(found) for name in names if (found := run.cluster.get(CLASS, name))]
    if not classes:
        raise NotRun(f"has a DRA driver, but the cluster has no device class {' or '.join(names)}")

    def first_among(some: list[PublishedDevice]) -> tuple[DeviceClass, str | None] | None:
        for each in classes:
            own = list(filter(each.selects, some))
            attribute = _shared_numa_attribute(own) if together else None
            if attribute or (own and not together):
                return each, attribute
        return None

    wanted = f"{'two devices' if together else 'device'} of the class {' or '.join(names)}"
    if not first_among(devices):
        raise NodeLacks(f"has no {wanted}{' with the same attribute `numaNode` or `numa`' * together}")
    taken = _taken_by_others(run)
    if not (chosen := first_among([each for each in devices if each.name not in taken])):
        raise NotRun(f"has no {wanted} that other claims leave free{' on one NUMA node' * together}")
    return chosen


@dataclass(frozen=True)
class ClaimableDevices(DeviceNeed):
    """The need for a node with a free device of the class to test with, or two on one NUMA node if `together`."""

    together: bool = False

    def check_node(self, candidate: Candidate) -> None:
        claimable(candidate.run, candidate.target.name, self.together)


def needs_of_claim(together: bool) -> list[Need]:
    return [*map(Permission, PERMISSIONS), ClaimableDevices(together), CLAIMANT]


@dataclass(frozen=True)
class ClaimState:
    """A claim as the API server and the kubelet have it."""

    claim: Object
    prepared: bool  # According to the kubelet's checkpoint.

    @property
    def devices(self) -> list[DeviceName]:
        return list(_results(self.claim))


def has_devices(count: int) -> Expectation[ClaimState]:
    """Match a claim with this many devices, which the kubelet has prepared if there are any."""

    def complaints(found: ClaimState) -> Iterator[Finding]:
        name = name_of(found.claim)
        if len(set(found.devices)) != count:
            yield Finding("wrong-allocation", f"claim {name} is allocated {len(set(found.devices))}")
        if found.prepared != bool(count):
            yield Finding("wrong-preparation", f"the kubelet has {'' if found.prepared else 'not '}got {name} prepared")

    expected = f"a claim that is allocated {count} and prepared" if count else "a claim that is released"
    return Expectation(expected, complaints, examined=lambda found: [f"claim {name_of(found.claim)}"])


class ResourceClaims(ScenarioFixture):
    """The claim of a scenario, and the container that uses it."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._target = world.target
        self._claim: Object | None = None
        self._count = 0

    def run_pod(self, count: int, together: bool) -> None:
        device_class, attribute = claimable(self.world.run, self._target.name, together)
        request = {"name": "devices", "exactly": {"deviceClassName": device_class.name, "count": count}}
        constraints = [{"matchAttribute": attribute}] if together else []
        spec = {"devices": {"requests": [request], "constraints": constraints}}
        self._claim, self._count = self.world.create(CLAIM.manifest(self.workspace.name("claim"), spec=spec)), count
        scheduled = Scheduled.of(self.world)
        scheduled.submit(CLAIMANT, [{"name": "devices", "resourceClaimName": name_of(self._claim)}])
        if not device_class.is_exact and not _results(
            self.cluster.until(self._claim, lambda claim: bool(_results(claim)), Wait.POD_START)
        ):
            why = "whose selector is too intricate to tell whether the node has such devices"
            raise NotRun(f"the scheduler has allocated nothing of the class {device_class.name}, {why}")
        scheduled.expect_running()

    def expect_prepared(self, container: Container) -> None:
        """Assert that the claim is allocated and prepared, and that any address that the container has is its own."""
        assert_that(state := self._state(), has_devices(self._count))
        addresses, drivers = self._addresses(), {driver for driver, _, _ in state.devices}
        everybodys = {address for (driver, _, _), address in addresses.items() if driver in drivers}
        if told := words_in_environment(Workloads.of(self.world), container) & everybodys:
            own = {addresses[each] for each in state.devices if each in addresses}
            wrong = [f"{container.name} was told of {', '.join(sorted(told))}"] * (told != own)
            assert_that(told, Expectation(f"a container with {', '.join(sorted(own))}", lambda _: wrong))
        else:
            self.world.leave_out(UNTOLD.format(container.name))

    def expect_released(self) -> None:
        self.cluster.poll(self._state, has_devices(0), Wait.REACTION)

    def numa_nodes(self) -> dict[str, int]:
        """Return the NUMA node of each of the claim's devices, by the kernel's word."""
        devices, addresses = self._state().devices, self._addresses()
        if not addresses.keys() >= set(devices):
            raise NotRun("the DRA driver publishes no PCI address by which the kernel could be asked about a device")
        reading = NodeDevices.of(self._target)
        return {addresses[each]: reading.numa_node_of(addresses[each]) for each in devices}

    def _addresses(self) -> dict[DeviceName, str]:
        """Return the PCI address of each of the node's devices that has one among its attributes."""
        devices = published(self.world.run, self._target.name)
        found = {each.name: next(filter(PCI_ADDRESS.fullmatch, each.attributes.values()), "") for each in devices}
        return {name: address for name, address in found.items() if address}

    def _state(self) -> ClaimState:
        if not self._claim:
            raise missing_step("made a claim", "a pod runs with a claim for one device")
        inspector = self._target.inspector
        look = ("sh", "-c", 'grep -qsF "$1" "/proc/1/root$2/dra_manager_state" && echo prepared || true', "sh")
        told = inspector.shell.run(*look, self._claim["metadata"]["uid"], inspector.checkpoint_folder)
        return ClaimState(self.cluster.refresh(self._claim), bool(told))


def are_on_one_numa_node() -> Expectation[dict[str, int]]:
    def complaints(found: dict[str, int]) -> Iterator[Finding]:
        if len(set(found.values())) > 1:
            yield Finding("remote-device", " and ".join(f"{it} is on NUMA node {n}" for it, n in found.items()))

    return Expectation("devices of one NUMA node", complaints, examined=list)
