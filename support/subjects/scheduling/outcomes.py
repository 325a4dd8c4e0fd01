"""Waits for what a scheduler does with a submission, and for proof that it does no more."""

import time

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

from support.cluster.pods import await_pod
from support.deadlines import Wait
from support.engine.world import ScenarioFixture
from support.kube.kinds import POD, Object, name_of
from support.subjects.scheduling.matchers import stands_at
from support.subjects.scheduling.pod_counts import PodCounts, SubmissionStatus
from support.subjects.scheduling.queues import Queues
from support.subjects.scheduling.submissions import Submission, Submissions, SubmitOptions, WorkloadKind
from support.workloads.matchers import runs

LONGEST_BACKOFF = 10  # Seconds: kube-scheduler's default podMaxBackoffSeconds.
WITNESS = "witness"


class Outcomes(ScenarioFixture):
    """Assertions on what the scheduler does with a scenario's submissions."""

    def expect(self, name: str, expected: PodCounts, lasting: bool = True) -> SubmissionStatus:
        """Wait until the submission has the expected pod counts, and assert that its placed pods run.

        With `lasting`, also assert that the counts still hold after the scheduler's next round.
        """
        made = Submissions.of(self.world).named(name)
        status = self._await(made, expected)
        for pod in status.placed:
            assert_that(await_pod(self.workspace, pod), runs())
        if lasting:
            self._await_round(made.kind)
            pods = list(self.cluster.each(POD, self.workspace.namespace, labels=made.selector))
            status = _status_of(made, pods)
            assert_that(status, stands_at(expected))
        return status

    def expect_report(self, name: str, matcher: Matcher[Object]) -> None:
        """Wait for the submission's PodGroup or Job to match, and assert that it does."""
        self.cluster.expect(Submissions.of(self.world).owner_of(name), matcher)

    def outlast_backoff(self) -> None:
        """Sleep for the scheduler's longest back-off. No object or event shows when a pod's back-off ends."""
        with self.cluster.timing(Wait.REACTION):
            time.sleep(LONGEST_BACKOFF)

    def _await(self, made: Submission, expected: PodCounts) -> SubmissionStatus:
        def decided(pods: list[Object]) -> bool:
            now = _status_of(made, pods)
            return now.counts == expected or now.rules_out(expected)

        pods = self.cluster.watch(POD, decided, Wait.REACTION, self.workspace.namespace, labels=made.selector)
        status = _status_of(made, pods)
        assert_that(status, stands_at(expected))
        return status

    def _await_round(self, kind: WorkloadKind) -> None:
        """Wait until the scheduler has acted on everything submitted so far.

        The proof is that it refuses a newly submitted pod that fits on no node.
        """
        submissions, queues = Submissions.of(self.world), Queues.of(self.world)
        if kind is not WorkloadKind.PLAIN:
            kind = WorkloadKind.GANG
            if WITNESS not in queues:
                queues.open(WITNESS)
        nowhere = {"nodespec.test/nowhere": self.workspace.id}
        self._await(
            submissions.submit(WITNESS, kind, 1, SubmitOptions(WITNESS), nodeSelector=nowhere), PodCounts(waiting=1)
        )
        submissions.withdraw(WITNESS)


def _status_of(made: Submission, pods: list[Object]) -> SubmissionStatus:
    return SubmissionStatus(made.name, pods, frozenset(map(name_of, made.pods)))
