"""What the kubelet owes any pod, whatever its size."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cluster.pods import settled
from support.subjects.admission.crashes import CountsCrashes, Crashes
from support.subjects.admission.decisions import Admissions
from support.vocabulary import Context, then
from support.workloads.containers import Workloads
from support.workloads.matchers import lives


@then("the pod runs if it fits")
def runs_if_it_fits(context: Context) -> None:
    Admissions.of(context).expect_running_if_it_fits()


@then("the kubelet has ended no pod")
def has_ended_none(context: Context) -> None:
    for pod in (each.workload.pod for each in Workloads.of(context).lasting()):
        assert_that(settled(context.world.cluster, pod), lives())


@then("the kubelet has not exited by itself", needs=[CountsCrashes()])
def has_not_exited(context: Context) -> None:
    Crashes.of(context).expect_none()
