"""Devices that pods get by resource claims (DRA)."""

from collections.abc import Iterator
from dataclasses import dataclass

from hamcrest import assert_that

from support.cluster.permissions import OWN, permit
from support.cpu.amounts import Amount
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.needs import Candidate, Need, Permission
from support.engine.run import Run
from support.engine.world import ScenarioFixture, World
from support.errors import NodeLacks, NotRun
from support.kube.kinds import Kind, Object, name_of
from support.matchers.base import Expectation, Finding
from support.node.devices import PCI_ADDRESS
from support.node.inspector import ON_NODE
from support.subjects.devices.holdings import NodeDevices, words_in_environment
from support.subjects.devices.needs import DeviceNeed
from support.workloads.containers import Container, Workloads
from support.workloads.request import PodRequest
from support.workloads.scheduled import Scheduled

API = "resource.k8s.io/v1"
SLICE, CLAIM = Kind(API, "ResourceSlice", "resourceslices", False), Kind(API, "ResourceClaim", "resourceclaims")
READ_SLICES, USE_CLAIMS = permit(SLICE.group, SLICE.plural, "list"), permit(CLAIM.group, CLAIM.plural, OWN)
CLAIMANT = PodRequest.of("burstable", Amount("100m to 200m of CPU"))


def device_class(run: Run) -> str | None:
    return next((name for name in run.settings.device if "/" not in name), None)


def published(run: Run, node: str) -> dict[tuple[str, str, str], Object]:
    """Return the attributes of each of the node's devices, by driver, pool and name."""
    return {
        (spec["driver"], spec["pool"]["name"], device["name"]): device.get("attributes", {})
        for spec in (each["spec"] for each in run.cluster.each(SLICE, fields=f"spec.nodeName={node}"))
        for device in spec.get("devices", [])
    }


def numa_attribute(run: Run, node: str) -> str | None:
    """Return the full name of the attribute in which the node's devices give their NUMA node."""
    names = (
        name if "/" in name else f"{driver}/{name}"
        for (driver, _, _), attributes in published(run, node).items()
        for name in attributes
        if name.rpartition("/")[2].lower() in ("numa", "numanode")
    )
    return min(names, default=None)


@dataclass(frozen=True)
class ClaimableDevices(DeviceNeed):
    """The need for a node on which a DRA driver publishes devices, with their NUMA nodes if `together`."""

    together: bool = False

    def check_node(self, candidate: Candidate) -> None:
        run, node = candidate.run, candidate.target.name
        if not published(run, node):
            raise NodeLacks("has no device from a DRA driver")
        if not device_class(run):
            raise NotRun("has a DRA driver, but the setting `device` names no device class to test with")
        if self.together and not numa_attribute(run, node):
            raise NodeLacks("has a DRA driver that gives its devices no attribute `numaNode` or `numa`")


def needs_of_claim(together: bool) -> list[Need]:
    return [Permission(READ_SLICES), Permission(USE_CLAIMS), ClaimableDevices(together), CLAIMANT]


@dataclass(frozen=True)
class ClaimState:
    """A claim as the API server and the kubelet have it."""

    claim: Object
    prepared: bool  # According to the kubelet's checkpoint.

    @property
    def devices(self) -> list[tuple[str, str, str]]:
        results = self.claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results", [])
        return [(each["driver"], each["pool"], each["device"]) for each in results]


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
        run = self.world.run
        request = {"name": "devices", "exactly": {"deviceClassName": device_class(run), "count": count}}
        constraints = [{"matchAttribute": numa_attribute(run, self._target.name)}] if together else []
        spec = {"devices": {"requests": [request], "constraints": constraints}}
        self._claim, self._count = self.world.create(CLAIM.manifest(self.workspace.name("claim"), spec=spec)), count
        scheduled = Scheduled.of(self.world)
        scheduled.submit(CLAIMANT, [{"name": "devices", "resourceClaimName": name_of(self._claim)}])
        scheduled.expect_running()

    def expect_prepared(self, container: Container) -> None:
        """Assert that the claim is allocated and prepared, and that any address that the container has is its own."""
        assert_that(self._state(), has_devices(self._count))
        everybodys = set(self._addresses(list(published(self.world.run, self._target.name))))
        if told := words_in_environment(Workloads.of(self.world), container) & everybodys:
            own = set(self._addresses(self._state().devices))
            wrong = [f"{container.name} was told of {', '.join(sorted(told))}"] * (told != own)
            assert_that(told, Expectation(f"a container with {', '.join(sorted(own))}", lambda _: wrong))
        else:
            self.world.leave_out(f"what {container.name} was told of its devices: its environment names none")

    def expect_released(self) -> None:
        self.cluster.poll(self._state, has_devices(0), Wait.REACTION)

    def numa_nodes(self) -> dict[str, int]:
        """Return the NUMA node of each of the claim's devices, by the kernel's word."""
        devices = self._state().devices
        if len(addresses := self._addresses(devices)) < len(devices):
            raise NotRun("the DRA driver publishes no PCI address by which the kernel could be asked about a device")
        reading = NodeDevices.of(self._target)
        return {address: reading.numa_node_of(address) for address in addresses}

    def _addresses(self, devices: list[tuple[str, str, str]]) -> list[str]:
        attributes = published(self.world.run, self._target.name)
        texts = ([each.get("string", "") for each in attributes.get(device, {}).values()] for device in devices)
        return [found for each in texts if (found := next(filter(PCI_ADDRESS.fullmatch, each), None))]

    def _state(self) -> ClaimState:
        if not self._claim:
            raise missing_step("made a claim", "a pod runs with a claim for one device")
        inspector = self._target.inspector
        look = ("sh", "-c", 'grep -qsF "$1" "$2/dra_manager_state" && echo prepared || true', "sh")
        told = inspector.shell.run(*ON_NODE, *look, self._claim["metadata"]["uid"], inspector.kubelet_root)
        return ClaimState(self.cluster.refresh(self._claim), bool(told))


def are_on_one_numa_node() -> Expectation[dict[str, int]]:
    def complaints(found: dict[str, int]) -> Iterator[Finding]:
        if len(set(found.values())) > 1:
            yield Finding("remote-device", " and ".join(f"{it} is on NUMA node {n}" for it, n in found.items()))

    return Expectation("devices of one NUMA node", complaints, examined=list)
