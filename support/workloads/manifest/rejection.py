"""Submits a user's manifest that a node may refuse, and judges what the scheduler or the kubelet has decided."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hamcrest import assert_that

from support.cluster.pods import has_ended, has_run, is_ending, is_leaving
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun
from support.findings import Observed
from support.kube.kinds import Object, name_of, statuses_of
from support.kubelet.model.verdicts import REJECTIONS
from support.matchers.base import Expectation, Finding
from support.workloads.containers import Workload, Workloads
from support.workloads.manifest.contents import read_manifest
from support.workloads.manifest.documents import Written
from support.workloads.manifest.obstacles import deletion_of
from support.workloads.manifest.running import create_pods
from support.workloads.matchers import about_pod, wrong_state
from support.workloads.placement import refusal_of
from support.workloads.users_pod import request_of

# Any other refusal of the scheduler's says nothing of what the node can hold.
_NO_ROOM = re.compile(r"Insufficient [\w./-]*\w|Too many pods|cannot allocate all claims|cannot align \w+")


def rejection_of(pod: Object, named: str = "") -> str | None:
    """Return why the scheduler or the kubelet has no place for the pod. Another end counts only if it is `named`."""
    status = pod["status"]
    if lacks := _NO_ROOM.findall(refusal_of(pod) or ""):
        return ", ".join(lacks)
    reason = status.get("reason") if status.get("phase") == "Failed" and not has_run(pod) else None
    if reason and (reason.startswith(REJECTIONS) or reason == named):
        return f"{reason}: {status.get('message', '')}"
    return None


def is_rejected(written: Written, reason: str, node: str) -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[Finding]:
        if not (found := rejection_of(pod, reason)):
            is_aside = pod["status"].get("reason") and not has_run(pod)
            yield wrong_state(pod, "that is no verdict on its resources" if is_aside else "the node has admitted it")
        elif reason not in found:
            yield Finding("pod-rejected", f"pod {name_of(pod)} was rejected with {found}", node)

    def observed(pod: Object) -> list[Observed]:
        found = (rejection_of(pod, reason) or pod["status"].get("reason") or "admitted").partition(":")[0]
        return [Observed(f"the rejection of {written}", found, reason or "any", node)]

    return replace(about_pod(f"is rejected with {reason}" if reason else "is rejected", complaints), observed=observed)


class Submitted(ScenarioFixture):
    """The pods that a scenario has last submitted to one node, without asking that they run."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._node = world.target.name
        self._pods: list[tuple[Written, Object]] = []

    def submit(self, path: Path) -> None:
        created = create_pods(self.world, read_manifest(path))
        self._pods = [(written, self._decided(written, pod)) for written, pod in created]
        for _, pod in self._pods:
            Workloads.of(self.world).add(Workload(request_of(pod, must_run=False), pod))

    def _decided(self, written: Written, pod: Object) -> Object:
        def is_decided(now: Object) -> bool:
            is_admitted = bool(statuses_of(now)) and not is_ending(now)
            return bool(rejection_of(now)) or is_admitted or has_ended(now) or is_leaving(now)

        pod = self.cluster.until(pod, is_decided, Wait.POD_START)
        if is_leaving(pod):
            raise deletion_of(written, pod)
        if not is_decided(pod):
            raise NotRun(f"nobody has decided on the pod of {written}: {refusal_of(pod) or 'it is still pending'}")
        return pod

    def expect_rejected(self, reason: str = "") -> None:
        """Assert it of each pod. One that waits for room is then deleted, so that it takes none which comes free."""
        if not self._pods:
            raise missing_step("submitted a workload", 'When the workload in "big.yaml" is submitted')
        for written, pod in self._pods:
            assert_that(pod, is_rejected(written, reason, self._node))
        workloads, names = Workloads.of(self.world), {name_of(pod) for _, pod in self._pods}
        workloads.delete_these([each for each in workloads.all if name_of(each.pod) in names])
