"""Runs the pods of a user's manifest to completion, or for a stated time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hamcrest import assert_that

from support.cluster.pods import await_pod, has_ended, has_run
from support.deadlines import Wait
from support.engine.needs import Need, Passive
from support.engine.world import World
from support.kube import readiness
from support.kube.kinds import Object, statuses_of
from support.workloads.containers import Workload, Workloads
from support.workloads.manifest.contents import WORKLOADS, Manifest, read_manifest, template_of
from support.workloads.manifest.documents import Written
from support.workloads.manifest.lifetime import ManifestPods, advice_on_images, has_failed_for_good
from support.workloads.manifest.matchers import has_completed, has_lasted, has_stayed_ready
from support.workloads.manifest.needs import needs_of_manifest
from support.workloads.manifest.running import create_pods
from support.workloads.outcomes import JUDGES, Outcomes
from support.workloads.users_pod import request_of

BACKOFF_LIMIT = 6  # A Job's default.
LONGEST_PAUSE = 5
Watcher = Callable[[list[Workload]], object]  # It is called again and again while the pods run.


@dataclass(frozen=True, eq=False)
class Lasts(Passive):
    """Declares for how long a step may take on each node. None is the usual time for a workload to complete."""

    seconds: int | None


def needs_of_completion(path: Path, seconds: int | None) -> list[Need]:
    jobs = [each for each in read_manifest(path).workloads if readiness.may_finish(template_of(each))]
    if not jobs:
        first = read_manifest(path).workloads[0]
        advice = "Make it a Job, or write `runs for 5 minutes`"
        raise first.mistake((*WORKLOADS[first.kind][1], "spec"), f"{first} restarts whenever it ends. {advice}")
    return [*needs_of_manifest(path), Lasts(seconds or _own_deadline(jobs))]


def _job_of(workload: Written) -> Object:
    spec: Object = workload.body["spec"]
    return dict(spec.get("jobTemplate", {}).get("spec", spec))


def _own_deadline(jobs: list[Written]) -> int | None:
    stated = [
        _job_of(each).get("activeDeadlineSeconds") or template_of(each)["spec"].get("activeDeadlineSeconds")
        for each in jobs
    ]
    return int(max(stated)) if all(stated) else None


def _moments(seconds: float) -> Iterator[None]:
    """Yield at once, then less and less often, and last when the time is up."""
    began = time.monotonic()
    while (spent := time.monotonic() - began) < seconds:
        yield
        time.sleep(max(min(max(spent / 20, 1), LONGEST_PAUSE, began + seconds - time.monotonic()), 0))
    yield


def run_to_completion(world: World, path: Path, seconds: int | None, watch: Watcher) -> None:
    """Run the file's workloads until those that can end have. Any other must be Ready, as under `runs`."""
    manifest, pods = read_manifest(path), ManifestPods.of(world)
    created = create_pods(world, manifest)
    jobs = [(written, pod) for written, pod in created if readiness.may_finish(pod)]
    if servers := [each for each in created if each not in jobs]:
        pods.expect_running(manifest, servers)
    seconds = (
        seconds or _own_deadline([written for written, _ in jobs]) or round(world.cluster.seconds(Wait.COMPLETION))
    )
    workloads = _started(world, manifest, jobs)
    with world.cluster.timing(Wait.COMPLETION):
        for _ in _moments(seconds):
            jobs = pods.refreshed(jobs)
            for workload, (_, pod) in zip(workloads, jobs, strict=True):
                workload.pod = pod
            watch(workloads)
            if all(_is_over(world, *each) for each in jobs):
                break
    for workload in workloads:
        Workloads.of(world).add(workload)
    Outcomes.of(world).expect_no_other_crash(workloads)
    for written, pod in jobs:
        assert_that(pod, has_completed(seconds, _is_over(world, written, pod)))


def _started(world: World, manifest: Manifest, jobs: list[tuple[Written, Object]]) -> list[Workload]:
    """Return the pods once a container of each has run. Its init containers' time counts as the workload's."""
    ManifestPods.of(world).await_sandboxes(manifest, jobs)
    found = [await_pod(world.workspace, pod, has_run, advice_on_images(manifest, written)) for written, pod in jobs]
    return [Workload(request_of(pod, must_run=False), pod) for pod in found]


def _is_over(world: World, written: Written, pod: Object) -> bool:
    """Return whether the pod has ended, or has failed as often as its Job would let it."""
    restarts = sum(each.get("restartCount", 0) for each in statuses_of(pod).values())
    gives_up = restarts >= max(_job_of(written).get("backoffLimit", BACKOFF_LIMIT), 1) and not readiness.is_ready(pod)
    has_crashed = has_failed_for_good(pod) and JUDGES["exit code"] not in world.needs
    return has_ended(pod) or readiness.has_finished(pod) or has_crashed or gives_up


def run_for(world: World, path: Path, seconds: int, watch: Watcher) -> None:
    """Assert that the file's pods become Ready and stay so for that long. A Then about restarts may allow some."""
    manifest, pods = read_manifest(path), ManifestPods.of(world)
    created = create_pods(world, manifest)
    pods.await_sandboxes(manifest, created)
    followed = [pods.follow(manifest, written, pod) for written, pod in created]
    workloads, may_restart = [each.workload for each in followed], JUDGES["restarts"] in world.needs
    for workload in workloads:
        Workloads.of(world).add(workload)
    began = time.monotonic()
    with world.cluster.timing(Wait.COMPLETION):
        for _ in _moments(seconds):
            spent = time.monotonic() - began
            for each, (_, pod) in zip(followed, pods.refreshed(created), strict=True):
                each.workload.pod = pod
                if spent < seconds:
                    assert_that(pod, has_lasted(seconds, spent))
                if not (may_restart and _has_exited(pod) and not has_ended(pod)):
                    assert_that(pod, has_stayed_ready(each.ready))
            watch(workloads)
    Outcomes.of(world).expect_no_other_crash(workloads)
    pods.keep_ready([each for each in followed if not _has_exited(each.workload.pod)])


def _has_exited(pod: Object) -> bool:
    statuses = readiness.lasting_statuses(pod).values()
    return any("terminated" in each.get(state, {}) for each in statuses for state in ("state", "lastState"))
