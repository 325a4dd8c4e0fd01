"""A scenario's pods and containers, and their cgroup state on the node."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

from support.cluster.pods import any_network, await_pod, has_ended, lack_of_room, pod_manifest, require_room, settled
from support.cluster.shell import Shell
from support.cluster.workspace import NOBODY
from support.cpu.allocation import Allocation, NodeSnapshot
from support.cpu.amounts import EVERY_FREE_CPU
from support.cpu.cpulist import Cpus, named, parse_list, union
from support.cpu.drawing import cpu_map
from support.deadlines import Wait
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun, SuiteError
from support.kube.kinds import Object, statuses_of
from support.workloads.container_references import named_by
from support.workloads.matchers import is_undisturbed_since, runs
from support.workloads.request import COMPARES_WITH_BEFORE, RUNS_ONCE, PodRequest, UntouchedCores
from support.workloads.workload import Container as Container
from support.workloads.workload import Workload as Workload

QOS_CLASSES = {"guaranteed": "Guaranteed", "burstable": "Burstable", "best-effort": "BestEffort"}


class Workloads(ScenarioFixture):
    """The pods that a scenario runs on its target node, and the snapshots that show which CPUs they have."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.target = world.target
        self.capacity = world.candidates[0].capacity
        self.all: list[Workload] = []
        self.last_named = "each pinned container"  # What `its` and `their` refer to.
        self._snapshot: NodeSnapshot | None = None
        self._freed = Cpus()  # The CPUs that deleted pods had. Tracked only if a Then asks about whole cores.
        self._read_in = 0  # The number of the step that took `_snapshot`.
        # Every snapshot, with the number of its step. One taken just before step n acts is at n - 0.25.
        self._history: list[tuple[float, NodeSnapshot]] = []
        world.attachments["kubelet.log"] = self.target.inspector.kubelet_log
        self._settle()

    def submit(self, request: PodRequest, **spec: object) -> Workload:
        """Create the pod and wait for the kubelet's decision. If `request.must_run`, assert that it runs.

        `spec` has further fields of the pod's spec.
        """
        request = request.on(self.world.candidates[0])
        pod = self._start(self.manifest(request, nodeName=self.target.name, **spec))
        if "resources" not in spec and pod["status"]["qosClass"] != QOS_CLASSES[request.qos]:
            raise SuiteError(f"with these amounts a pod is {pod['status']['qosClass']}, not {request.qos}")
        workload = Workload(request, self._await(pod))
        takes_all = any(each.amount and each.amount.text == EVERY_FREE_CPU for each in request.containers)
        if takes_all and (why := lack_of_room(workload.pod)):
            raise NotRun(f'{self.target.name} has no room for a pod with "{EVERY_FREE_CPU}": {why}')
        self.add(workload)
        return workload

    def has_started(self) -> Matcher[Object]:
        return runs()

    def _settle(self) -> None:
        self.target.cpus.settle()

    def _start(self, manifest: Object) -> Object:
        return self.world.create(manifest)

    def _await(self, pod: Object) -> Object:
        return await_pod(self.workspace, pod)

    def _remove(self, pod: Object) -> None:
        self.world.delete(pod)

    def _read(self) -> NodeSnapshot:
        return self.target.cpus.snapshot()

    def manifest(self, request: PodRequest, **spec: object) -> Object:
        image = self.workspace.settings.image
        by_role = [(each.role, each.manifest(image, request.qos, self.capacity)) for each in request.containers]
        if request.volumes() and not self.workspace.on_openshift:  # There, admission chooses the group.
            spec["securityContext"] = {"fsGroup": NOBODY}  # Otherwise only root may write to hugetlbfs.
        return pod_manifest(
            self.workspace,
            request.qos,
            [container for role, container in by_role if role == "app"],
            "workload",
            initContainers=[container for role, container in by_role if role != "app"],
            volumes=request.volumes(),
            restartPolicy="Never" if RUNS_ONCE in self.world.needs else "Always",
            **any_network(self.workspace),
            **spec,
        )

    def add(self, workload: Workload) -> None:
        """Let later steps refer to a pod on which the kubelet has decided. If it must run, assert that it does."""
        self.all.append(workload)
        self.invalidate()
        if workload.request.must_run:
            require_room(workload.pod)
            assert_that(workload.pod, self.has_started())
        if COMPARES_WITH_BEFORE in self.world.needs:
            self.snapshot()  # The next step may be user-defined, and act without taking a snapshot first.

    def delete(self, qos: str) -> None:
        """Delete all of the scenario's pods of this QoS class."""
        doomed = [each for each in self.all if each.request.qos == qos]
        if not doomed:
            raise SuiteError(f"no earlier step has made a {qos} pod")
        self.delete_these(doomed)

    def delete_these(self, doomed: list[Workload]) -> None:
        for workload in doomed:
            workload.require_ours()
        if any(isinstance(need, UntouchedCores) for need in self.world.needs):
            self._freed |= self._pinned_by(self._lasting(doomed))
        for workload in doomed:
            self._remove(workload.pod)
            self.all.remove(workload)
        self.invalidate()

    @property
    def newest(self) -> Workload:
        if not self.all:
            raise SuiteError("no earlier step has made a pod")
        return self.all[-1]

    def containers(self, who: str) -> list[Container]:
        """Return the containers that a phrase such as `each container` refers to. `the container` is the newest."""
        chosen = named_by(who, self.all, self.asked_for)
        self.last_named = who
        return chosen

    def asked_for(self, container: Container) -> int:
        """Return how many whole CPUs the container asked for, or 0 if its amount cannot be pinned."""
        return container.request.millicpus(self.capacity).whole_cpus

    def free_before(self, container: Container) -> Cpus:
        """Return the CPUs that were certainly free to pin when the container got its own."""
        if not container.workload.ours:
            raise SuiteError(f"{container.name} already ran, so what was free when it started is not known")
        started = self._lasting(self.all)
        return self.capacity.free - self._freed - self._pinned_by(started[: started.index(container)])

    def lasting(self) -> list[Container]:
        """Return every container that should be running, sidecars included."""
        if not (found := self._lasting(self.all)):
            raise SuiteError("no earlier step has made a pod")
        return found

    def _lasting(self, workloads: list[Workload]) -> list[Container]:
        running = [each for each in workloads if not has_ended(each.pod)]
        return [Container(each, one) for each in running for one in each.request.containers if one.role != "init"]

    def _pinned_by(self, containers: list[Container]) -> Cpus:
        names = {container.name for container in containers}
        return union(each.cgroup.cpus for each in self.snapshot().containers if each.pinned and each.name in names)

    def invalidate(self) -> None:
        """Drop the cached snapshot, so that the next one is read from the node."""
        self._snapshot = None

    def remember(self) -> NodeSnapshot:
        """Keep a snapshot from before the running step acts, for later steps to compare with."""
        earlier = self.snapshot()
        self._history.append((self.world.timeline.now - 0.25, earlier))
        self.invalidate()
        return earlier

    def before(self, container: Container) -> Allocation:
        """Return the container's allocation from before the latest series of When steps.

        If one of those steps created the container, return its earliest snapshot from before the last of them.
        """
        timeline = self.world.timeline
        seen = [
            (moment, Allocation(running, reading, container.workload.request.is_users))
            for moment, reading in sorted(self._history, key=lambda entry: entry[0])
            for running in reading.containers
            if running.name == container.name and moment < timeline.last_action
        ]
        if not seen:
            raise SuiteError(f"no step has done anything since container {container.name} was first seen")
        return next((found for moment, found in reversed(seen) if moment < timeline.first_when), seen[0][1])

    def snapshot(self) -> NodeSnapshot:
        """Return a snapshot of the node. Consecutive Then steps share one; a Given or a When makes it stale."""
        timeline = self.world.timeline
        if not self._snapshot or (self._read_in != timeline.now and self._read_in <= timeline.last_action):
            self._snapshot, self._read_in = self._read(), timeline.now
            self._history.append((timeline.now, self._snapshot))
            for each in self._snapshot.unexamined:
                if each.running and not each.ours:
                    self.world.leave_out(f"{each.name} on {self.target.name}: {each.reason}")
            self.world.cpu_map = cpu_map(self._snapshot)
            before, now = self.capacity.held_by_others, self._snapshot.held_by_others
            if now != before and all(each.ours for each in self.all):
                raise SuiteError(
                    f"other people's pinned pods changed during the scenario, from {named(before)} to {named(now)}"
                )
        return self._snapshot

    def allocation(self, container: Container, snapshot: NodeSnapshot | None = None) -> Allocation:
        snapshot = snapshot or self.snapshot()
        for running in snapshot.containers:
            if running.name == container.name:
                return Allocation(running, snapshot, container.workload.request.is_users)
        before = container.workload.pod
        undisturbed = is_undisturbed_since(before)
        if not before["spec"].get("runtimeClassName"):  # A sandbox may hide the processes of a container that runs.
            self.cluster.until(before, lambda now: bool(undisturbed.judge(now).findings), Wait.REACTION)
        pod = settled(self.cluster, before)  # Its status follows the kernel by a moment.
        assert_that(pod, runs())
        assert_that(pod, undisturbed)
        raise SuiteError(f"no process on {snapshot.node} is in a cgroup of container {container.name}")

    def check(self, who: str, matcher: Matcher[Allocation]) -> None:
        for container in self.containers(who):
            assert_that(self.allocation(container), matcher)

    def check_once_reconciled(self, container: Container, matcher: Matcher[Allocation]) -> None:
        """Assert that the container's allocation matches, giving the kubelet time to reconcile it.

        The kubelet updates the cpusets of running containers only once in each reconcile period.
        """

        def read() -> Allocation:
            self.invalidate()
            return self.allocation(container)

        if not matcher.matches(self.allocation(container)):
            self.cluster.poll(read, matcher, Wait.RECONCILE, self.target.cpus.reconcile_deadline)

    def init_cpus(self) -> tuple[Container, Cpus]:
        """Return the newest init container, and the CPUs that it had."""
        if not (inits := self._inits()):
            raise SuiteError("no earlier step has made a pod with an init container")
        return inits[-1]

    def cpus_of_inits(self) -> Cpus:
        return union(cpus for _, cpus in self._inits())

    def _inits(self) -> list[tuple[Container, Cpus]]:
        return [
            (Container(workload, request), parse_list(told.partition(":")[2]))
            for workload in self.all
            for request in workload.request.containers
            if request.role == "init" and not workload.request.is_users
            for told in [statuses_of(workload.pod)[request.name]["state"]["terminated"].get("message", "")]
        ]

    @contextmanager
    def shell(self, container: Container) -> Iterator[Shell]:
        container.workload.require_ours()
        pod, name = container.workload.pod, container.request.name
        with closing(Shell(self.cluster, pod, name)) as shell, self.cluster.timing(Wait.EXEC):
            shell.open()
            yield shell
