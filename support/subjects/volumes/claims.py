"""A scenario's storage class, its claims, and the pods that use them."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from hamcrest import assert_that

from support.cluster.pods import (
    any_network,
    await_pod,
    container,
    describe,
    events_of,
    has_ended,
    is_leaving,
    pod_manifest,
)
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.evidence import as_yaml
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun
from support.kube.kinds import NODE, Object, name_of
from support.subjects.volumes import matchers
from support.subjects.volumes.cleanup import lingering_volumes, remove_class, volumes_of
from support.subjects.volumes.driver import Storage
from support.subjects.volumes.kinds import CLAIM, VOLUME
from support.subjects.volumes.settings import VolumeSettings
from support.subjects.volumes.topology import AccessibleTopology, VolumeTopology, by_topology, listed
from support.vocabulary import Context
from support.workloads.placement import confined_to, node_of

MOST_CLAIMS = 6  # Without a limit, a cluster in which each node is a topology would get a volume for every node.
SPARE_TOPOLOGY = "nodes in more topologies than one volume takes"
READ = "cat /data/note > /dev/termination-log"
WRITE = f'echo "$1" > /data/note && sync /data/note && {READ}'


@dataclass
class Claim:
    """A PersistentVolumeClaim, with the newest pod that uses it."""

    obj: Object
    note: str = field(default_factory=lambda: secrets.token_hex(8))  # What its pods write, and expect to find.
    pod: Object = field(default_factory=dict)  # The newest that uses it.
    script: str = ""  # What that pod runs.

    @property
    def user(self) -> Object:
        """The newest pod that uses the claim, which a step must have made."""
        if not self.pod:
            raise missing_step("given the claim a pod", "a pod uses the claim")
        return self.pod


class Claims(ScenarioFixture):
    """The storage class that a scenario creates, its claims, and the topologies of the target nodes."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.driver = Storage.of(world.run).driver
        self.nodes = by_topology((target.node for target in world.targets), self.driver.keys)
        self.allowed = list(self.nodes)
        self.all: list[Claim] = []
        self.steered: dict[VolumeTopology, Claim] = {}
        self._class: Object = {}
        for target in world.targets:
            target.await_departures()

    @classmethod
    def with_class(cls, context: Context) -> "Claims":
        """Return the scenario's claims, for a step that needs a storage class to have been made."""
        if cls not in context.world.fixtures or not cls.of(context)._class:
            raise missing_step("made a storage class", "a storage class")
        return cls.of(context)

    @property
    def newest(self) -> Claim:
        return self.made()[-1]

    def made(self) -> list[Claim]:
        """Return the scenario's claims. Raises if no step has made one."""
        if not self.all:
            raise missing_step("made a claim", "a claim of that class")
        return self.all

    def require_exclusion(self) -> list[VolumeTopology]:
        """Return the topologies that the class excludes. Raises if there is none."""
        if not (excluded := [topology for topology in self.nodes if topology not in self.allowed]):
            raise missing_step(
                "excluded a topology", "a storage class with delayed binding that allows every topology but one"
            )
        return excluded

    def require_topologies(self) -> None:
        """Raise unless the driver has topology keys, without which every node is in the same topology."""
        if not self.driver.keys:
            raise missing_step("asked for topologies", SPARE_TOPOLOGY)

    def out_of_reach(self, reach: AccessibleTopology) -> list[VolumeTopology]:
        """Return the scenario's topologies from which the volume cannot be used. Raises if there is none."""
        if len(self.nodes) < 2:
            raise missing_step("asked for a second topology", SPARE_TOPOLOGY)
        if not (elsewhere := [each for each in self.nodes if each not in reach.topologies]):
            raise NotRun(f"volume {name_of(reach.volume)} can be used from every node, so no pod has to follow it")
        return elsewhere

    def make_class(self, mode: str | None, exclude_one: bool = False) -> None:
        if exclude_one:
            self.world.note(f"The class excludes {self.allowed.pop()}.")
        self.world.note(f"Provisioner {self.driver.name}, as in storage class {name_of(self.driver.model)}.")
        name = self.workspace.name("nodespec")
        manifest = self.driver.storage_class(name, mode or self.driver.usual_mode, self.allowed)
        self._class = self.world.create(manifest, remove=lambda made: remove_class(self.cluster, made))

    def make_claim(self) -> Claim:
        spec = {
            "storageClassName": name_of(self._class),
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": VolumeSettings.of(self.workspace.settings).claim_size}},
        }
        manifest = CLAIM.manifest(self.workspace.name("claim"), spec=spec)
        self.all.append(Claim(self.world.create(manifest, await_deletion=True)))
        return self.newest

    def use(
        self,
        claim: Claim,
        script: str,
        within: Sequence[VolumeTopology] = (),
        preferring: Sequence[VolumeTopology] = (),
    ) -> None:
        """Create a pod that mounts the claim and runs the script.

        It may run in any of the scenario's topologies, unless `within` names some.
        """
        user = container(
            "app",
            self.workspace.settings.image,
            ["sh", "-c", script, "sh", claim.note],
            volumeMounts=[{"name": "data", "mountPath": "/data"}],
            terminationMessagePolicy="FallbackToLogsOnError",
        )
        manifest = pod_manifest(
            self.workspace,
            "user",
            [user],
            "workload",
            affinity=confined_to(self._nodes_in(within or list(self.nodes)), self._nodes_in(preferring)),
            securityContext={"fsGroup": user["securityContext"]["runAsUser"]},
            volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": name_of(claim.obj)}}],
            **any_network(self.workspace),
        )
        claim.pod, claim.script = self.world.create(manifest), script

    def steer_to_each_topology(self) -> None:
        """Create a claim for each topology, up to MOST_CLAIMS, with a pod that can run only there."""
        if rest := list(self.nodes)[MOST_CLAIMS:]:
            self.world.leave_out(f"{listed(rest)}: only the first {MOST_CLAIMS} topologies get a volume")
        for topology in list(self.nodes)[:MOST_CLAIMS]:
            claim = self.steered[topology] = self.make_claim()
            self.use(claim, WRITE, within=[topology])

    def replace_pod(self, claim: Claim) -> None:
        """Replace the claim's pod with one that only reads, and that prefers nodes which cannot use the volume."""
        first = claim.user
        elsewhere = self.out_of_reach(self.reach(claim))
        self.world.delete(first)
        self.use(claim, READ, preferring=elsewhere)

    def delete(self, claim: Claim) -> None:
        """Wait until the claim has a volume, then delete its pod and the claim."""
        pod = claim.user
        self.await_volume(claim)
        self.world.delete(pod)
        self.world.delete(claim.obj)

    def require_deletion(self) -> None:
        """Raise unless a claim that had a volume is gone."""
        bound = [claim.obj for claim in self.made() if matchers.has_a_volume(claim.obj)]
        if not bound:
            raise missing_step("seen a claim get its volume", "the claim is bound")
        found = (self.cluster.get(CLAIM, name_of(each), self.workspace.namespace) for each in bound)
        if all(each and not is_leaving(each) for each in found):
            raise missing_step("deleted a claim", "the pod and the claim are deleted")

    def await_volume(self, claim: Claim) -> Object:
        claim.obj = self.cluster.until(claim.obj, matchers.has_a_volume, Wait.PROVISIONING)
        assert_that(claim.obj, matchers.is_bound(lambda: self._story(claim)))
        volume = self.cluster.call("GET", VOLUME.path(name=claim.obj["spec"]["volumeName"]))
        self.world.attachments[f"volume-{name_of(volume)}.yaml"] = lambda: as_yaml(self.cluster, volume)
        return volume

    def await_end(self, claim: Claim) -> Object:
        pod = claim.user
        self.await_volume(claim)
        claim.pod = await_pod(self.workspace, pod, has_ended)
        return claim.pod

    def await_verdict(self, claim: Claim) -> Object:
        """Return the claim's pod once it is scheduled or refused because of its volume, or on timeout.

        Other refusals do not count: the scheduler may at first refuse a pod whose claim or class it has not seen yet.
        """
        conflict = matchers.is_kept_out_by_its_volume()
        return self.cluster.until(claim.user, lambda pod: bool(node_of(pod)) or conflict.matches(pod), Wait.REACTION)

    def await_decision(self, claim: Claim) -> None:
        """Wait until the claim's pod is refused because of its volume or, with no pod, until binding is delayed."""
        if claim.pod:
            assert_that(self.await_verdict(claim), matchers.is_kept_out_by_its_volume())
        else:
            self.cluster.poll(lambda: events_of(self.cluster, claim.obj), matchers.put_binding_off(), Wait.REACTION)

    def reach(self, claim: Claim) -> AccessibleTopology:
        return AccessibleTopology.of(self.await_volume(claim), self.cluster.each(NODE), self.driver.keys)

    def volumes(self) -> list[Object]:
        return volumes_of(self._class, list(self.cluster.each(VOLUME)))

    def lingering_volumes(self) -> list[Object]:
        return lingering_volumes(self.cluster, self._class)

    def _nodes_in(self, topologies: Sequence[VolumeTopology]) -> list[str]:
        return [node for topology in topologies for node in self.nodes[topology]]

    def _story(self, claim: Claim) -> list[str]:
        pod = [describe(self.cluster.refresh(claim.pod))] if claim.pod else []
        return [*events_of(self.cluster, claim.obj), *pod]
