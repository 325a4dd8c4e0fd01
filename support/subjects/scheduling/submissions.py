"""What a scenario submits to a scheduler: plain pods, pod groups and Volcano Jobs."""

from dataclasses import dataclass, field
from enum import Enum

from support.cluster.pods import require_admission
from support.cluster.removal import remove_all
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture, World
from support.errors import SuiteError
from support.kube.kinds import PRIORITY_CLASS, Object, name_of
from support.subjects.scheduling.kinds import POD_GROUP, VOLCANO_JOB
from support.subjects.scheduling.queues import Queues
from support.subjects.scheduling.resources import ONE_POD
from support.subjects.scheduling.scene import REMOVAL_ORDER, Scene
from support.subjects.scheduling.volcano import Volcano
from support.workloads.placement import confined_to

SUBMISSION_LABEL = "nodespec.test/submission"
GROUP_ANNOTATION = "scheduling.k8s.io/group-name"


class WorkloadKind(Enum):
    """The form in which pods are submitted. Each value is the phrase that steps use for it."""

    PLAIN = "a batch"  # Unrelated pods, for the default scheduler.
    GANG = "a gang"  # A PodGroup that needs all of its pods.
    ELASTIC = "an elastic gang"  # A PodGroup that needs only one of its pods.
    JOB = "a Volcano Job"


@dataclass(frozen=True)
class SubmitOptions:
    """The queue and the priority class of a submission, by the names that the scenario gives them."""

    queue: str | None = None
    priority: str | None = None


@dataclass
class Submission:
    """A set of pods that one step has submitted."""

    name: str  # Its name in the cluster, not the one that steps use.
    kind: WorkloadKind
    size: int
    owner: Object | None = None  # Its PodGroup or Job.
    pods: list[Object] = field(default_factory=list)  # As they were made; none for a Job.

    @property
    def selector(self) -> str:
        return f"{SUBMISSION_LABEL}={self.name}"


class Submissions(ScenarioFixture):
    """A scenario's submissions and priority classes, by the names that its steps give them."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._scene = Scene.of(world)
        self._priorities: dict[str | None, str] = {None: self.workspace.priority_class}
        self._made: dict[str, Submission] = {}

    def named(self, name: str) -> Submission:
        if name not in self._made:
            raise missing_step(f"submitted {name}", f'a pod "{name}" is submitted')
        return self._made[name]

    def owner_of(self, name: str) -> Object:
        if not (owner := self.named(name).owner):
            raise SuiteError(f"{name} was not submitted to Volcano")
        return owner

    def add_priority(self, name: str, value: int, preempts: bool) -> None:
        policy = "PreemptLowerPriority" if preempts else "Never"
        manifest = PRIORITY_CLASS.manifest(self.workspace.name(name), value=value, preemptionPolicy=policy)
        self._priorities[name] = name_of(self._scene.create(manifest))

    def submit(
        self,
        name: str,
        kind: WorkloadKind,
        size: int,
        options: SubmitOptions,
        app: Object | None = None,
        **spec: object,
    ) -> Submission:
        """Submit `size` pods, confined to the target nodes. Each runs `app`, or else a container of size ONE_POD."""
        if options.priority not in self._priorities:
            raise missing_step(
                f"made a priority class {options.priority}", f'a priority class "{options.priority}" of 100'
            )
        made = self._made[name] = Submission(self.workspace.name(name), kind, size)
        spec["priorityClassName"] = self._priorities[options.priority]
        spec["affinity"] = confined_to([target.name for target in self.world.targets])
        if kind is not WorkloadKind.PLAIN:
            spec["schedulerName"] = Volcano.of(self.world.run).scheduler_name
        pods = [self._scene.pod(name, app or self._scene.burstable(ONE_POD), **spec) for _ in range(size)]
        for pod in pods:
            pod["metadata"]["labels"][SUBMISSION_LABEL] = made.name
        if kind is WorkloadKind.JOB:
            require_admission(self.workspace, pods[0])
            made.owner = self._scene.create(_job(made, self._queue(options), pods[0]))
            return made
        if kind is not WorkloadKind.PLAIN:
            made.owner = self._scene.create(_pod_group(made, self._queue(options), pods[0]))
            for pod in pods:
                pod["metadata"]["annotations"] = {GROUP_ANNOTATION: made.name}
        made.pods = [self._scene.create(pod) for pod in pods]
        return made

    def withdraw(self, name: str) -> None:
        made = self.named(name)
        for kind in REMOVAL_ORDER:
            remove_all(self.cluster, kind, made.selector)
        self.world.made[:] = [obj for obj in self.world.made if obj is not made.owner and obj not in made.pods]

    def _queue(self, options: SubmitOptions) -> str:
        return name_of(Queues.of(self.world).named(options.queue))


def _pod_group(made: Submission, queue: str, pod: Object) -> Object:
    spec = {
        "queue": queue,
        "minMember": 1 if made.kind is WorkloadKind.ELASTIC else made.size,
        "priorityClassName": pod["spec"]["priorityClassName"],
    }
    return POD_GROUP.manifest(made.name, metadata={"labels": {SUBMISSION_LABEL: made.name}}, spec=spec)


def _job(made: Submission, queue: str, pod: Object) -> Object:
    """Return a Volcano Job's manifest. It spells out the webhook's defaults, since a cluster may not run that."""
    template = {"metadata": {"labels": pod["metadata"]["labels"]}, "spec": pod["spec"]}
    spec = {
        "queue": queue,
        "minAvailable": made.size,
        "maxRetry": 3,
        "schedulerName": pod["spec"]["schedulerName"],
        "priorityClassName": pod["spec"]["priorityClassName"],
        "tasks": [{"name": "member", "replicas": made.size, "minAvailable": made.size, "template": template}],
    }
    return VOLCANO_JOB.manifest(made.name, metadata={"labels": {SUBMISSION_LABEL: made.name}}, spec=spec)
