"""One scenario's view of its node's NodeResourceTopology."""

from functools import partial

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

from support.cluster.kinds import RESOURCE_TOPOLOGY, Object
from support.cluster.pods import NO_REQUESTS, container, pod_manifest
from support.deadlines import Wait
from support.errors import NotRun
from support.matchers.zones import has_fallen, has_fingerprint_in
from support.node.site import Site
from support.run.evidence import as_yaml
from support.run.world import Part, World
from support.zones.figures import ResourceTopology, fingerprints_of, resource_topology
from support.zones.updater import Updaters


class Zones(Part):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.site = world.site
        self.before = ResourceTopology(self.site.name, {}, {})
        installed = Updaters.of(world.run).is_installed(self.site)
        self._wait = Wait.INSTALLED_SCAN if installed else Wait.REACTION
        manifest = RESOURCE_TOPOLOGY.manifest(self.site.name)
        world.exhibits["noderesourcetopology.yaml"] = partial(as_yaml, self.cluster, manifest)

    def expect(self, matcher: Matcher[ResourceTopology] | None = None, site: Site | None = None) -> ResourceTopology:
        name = (site or self.site).name

        def done(found: list[Object]) -> bool:
            return bool(found) and (not matcher or matcher.matches(resource_topology(found[0])))

        found = self.cluster.watch(RESOURCE_TOPOLOGY, done, self._wait, fields=f"metadata.name={name}")
        assert found, f"node {name} has no NodeResourceTopology"
        if matcher:
            assert_that(resource_topology(found[0]), matcher)
        return resource_topology(found[0])

    def settle(self) -> None:
        """Takes as its baseline a scan that has seen the node as it is now."""
        self.site.settle()
        self.before = self.await_scan()

    def await_scan(self) -> ResourceTopology:
        """Polls, because either of two things may come last: the scan, or the API server's news of a pod."""
        if not self.expect().fingerprint and self._wait is Wait.INSTALLED_SCAN:
            raise NotRun(f"the updater of {self.site.name} publishes no fingerprint of all pods to prove a scan by")
        current = has_fingerprint_in(lambda: fingerprints_of(self.site.pods()))
        return self.cluster.poll(self.expect, current, self._wait)

    def await_later_scan(self) -> ResourceTopology:
        """A scan that has seen a pod made just now has also seen all that the earlier pods were given.

        The kubelet only has to know of that pod. It waits for a volume that never comes, and so needs no sandbox.
        """
        mount = {"name": "never", "mountPath": "/never"}
        volume = {"name": "never", "configMap": {"name": self.workspace.name("absent-on-purpose")}}
        witness = container("witness", self.workspace.settings.image, resources=NO_REQUESTS, volumeMounts=[mount])
        manifest = pod_manifest(self.workspace, "witness", [witness], "tool", nodeName=self.site.name, volumes=[volume])
        self.world.create(manifest, await_deletion=True)
        return self.await_scan()

    def expect_fall(self, resource: str, by: dict[str, int]) -> None:
        self.expect(has_fallen(self.before, resource, by))
