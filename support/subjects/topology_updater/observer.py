"""One scenario's view of its node's NodeResourceTopology."""

from functools import partial

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

from support.cluster.pods import NO_REQUESTS, container, held_back, pod_manifest
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.evidence import as_yaml
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun, SuiteError
from support.kube.kinds import POD, Object
from support.node.target import TargetNode
from support.subjects.nfd.installed_updaters import InstalledUpdaters
from support.subjects.nfd.kinds import RESOURCE_TOPOLOGY
from support.subjects.topology_updater.figures import ResourceTopology, fingerprints_of, resource_topology
from support.subjects.topology_updater.matchers import has_fallen, has_fingerprint_in, hides
from support.subjects.topology_updater.updater import TopologyUpdater
from support.userfile import suggestion


class Zones(ScenarioFixture):
    """Assertions on the target node's NodeResourceTopology, and the baseline that they compare with."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.target = world.target
        self.before = ResourceTopology(self.target.name, {}, {})
        installed = InstalledUpdaters.of(world.run).cover(self.target)
        self._updaters = [need for need in world.needs if isinstance(need, TopologyUpdater)]
        if not installed and not self._updaters:
            raise missing_step("asked for a topology updater", "a topology updater")
        self._settled = False
        self._fallen: dict[str, bool] = {}  # Whether the latest Then about a resource saw less of it.
        self._wait = Wait.INSTALLED_SCAN if installed else Wait.REACTION
        manifest = RESOURCE_TOPOLOGY.manifest(self.target.name)
        world.attachments["noderesourcetopology.yaml"] = partial(as_yaml, self.cluster, manifest)

    def expect(
        self, matcher: Matcher[ResourceTopology] | None = None, target: TargetNode | None = None
    ) -> ResourceTopology:
        """Wait until the node's NodeResourceTopology exists and matches, assert that it does, and return it."""
        name = (target or self.target).name

        def done(found: list[Object]) -> bool:
            return bool(found) and (not matcher or matcher.matches(resource_topology(found[0])))

        found = self.cluster.watch(RESOURCE_TOPOLOGY, done, self._wait, fields=f"metadata.name={name}")
        assert found, f"node {name} has no NodeResourceTopology"
        if matcher:
            assert_that(resource_topology(found[0]), matcher)
        return resource_topology(found[0])

    def settle(self) -> None:
        """Wait for a scan that has seen the node as it is now, and keep it as the baseline."""
        self.target.cpus.settle()
        self.before = self.await_scan()
        self._settled = True

    def await_scan(self) -> ResourceTopology:
        """Return the NodeResourceTopology once its fingerprint is that of the pods now on the node.

        It polls instead of watching, because either may change last: the scan, or the API server's list of pods.
        """
        if not self.expect().fingerprint and self._wait is Wait.INSTALLED_SCAN:
            raise NotRun(f"the updater of {self.target.name} publishes no fingerprint of all pods to prove a scan by")
        current = has_fingerprint_in(lambda: fingerprints_of(self.target.pods()))
        return self.cluster.poll(self.expect, current, self._wait)

    def await_later_scan(self) -> ResourceTopology:
        """Create a witness pod, and return a scan that has seen it, and so has seen what all earlier pods were given.

        The kubelet only has to know of the witness.
        """
        witness = container("witness", self.workspace.settings.image, resources=NO_REQUESTS)
        manifest = pod_manifest(self.workspace, "witness", [witness], "tool", nodeName=self.target.name)
        self.world.create(held_back(self.workspace, manifest), await_deletion=True)
        return self.await_scan()

    def expect_fall(self, resource: str, by: dict[str, int]) -> None:
        """Wait until each zone has that much less available than at the baseline.

        Figures that never left the baseline match at once, so they count only from a scan that has seen the pods.
        """
        if not any(by.values()) and not self._fallen.get(resource):
            self.expect_no_fall(resource)
            return
        self._require_baseline()
        self.expect(has_fallen(self.before, resource, by))
        self._fallen[resource] = any(by.values())

    def expect_no_fall(self, resource: str) -> None:
        """Assert that a scan which has seen the scenario's pods finds what the baseline did."""
        self._require_baseline()
        if not any(made["kind"] == POD.name for made in self.world.made):
            raise missing_step("run a pod", "a best-effort pod runs")
        assert_that(self.await_later_scan(), has_fallen(self.before, resource, {}))

    def expect_hidden(self, resource: str) -> None:
        """Assert that no zone shows a resource which the node has."""
        known = {"cpu", "memory", *self.target.node["status"].get("capacity", {})}
        if resource not in known:
            raise SuiteError(f"node {self.target.name} has no resource {resource}{suggestion(resource, known)}")
        excluded = any(resource in need.config.get("excludeList", {}).get("*", []) for need in self._updaters)
        is_memory = resource == "memory" or resource.startswith("hugepages-")
        if excluded and is_memory and self.target.kubelet.settings.memory_policy != "Static":
            raise missing_step(f"had the kubelet report {resource} to the updater", "the static memory manager")
        assert_that(self.expect(), hides(resource))

    def _require_baseline(self) -> None:
        if not self._settled:
            raise missing_step("taken the figures to compare with", "the updater has seen the node at rest")
