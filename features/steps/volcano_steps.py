"""Volcano's queues, what it says of gangs, and its command line."""

from hamcrest import assert_that

import support.subjects.scheduling.phrases
import support.workloads.phrases  # noqa: F401
from support.cpu.amounts import Amount
from support.kube.kinds import name_of
from support.subjects.scheduling import matchers as scheduling
from support.subjects.scheduling.gang import run_gang
from support.subjects.scheduling.outcomes import Outcomes
from support.subjects.scheduling.queues import Queues
from support.subjects.scheduling.resources import ONE_POD
from support.subjects.scheduling.submissions import Submissions
from support.subjects.scheduling.vcctl import Vcctl, vcctl
from support.subjects.scheduling.volcano import VOLCANO, PreemptsByPriority, QueueShares, VolcanoWith
from support.vocabulary import Context, given, precondition, step, then, when
from support.workloads.request import PodRequest

precondition('Volcano has the {part:VolcanoPart} "{name:w}"', lambda part, name: [VolcanoWith(name, part)])
precondition("Volcano chooses its victims by priority", [VOLCANO, PreemptsByPriority()])


@given('a queue "{name:Nickname}"', needs=[VOLCANO])
def queue(context: Context, name: str) -> None:
    Queues.of(context).open(name)


@given('a queue "{name:Nickname}" that deserves room for {pods:PodCount}', needs=[VOLCANO, QueueShares()])
def deserving_queue(context: Context, name: str, pods: int) -> None:
    Queues.of(context).open(name, deserved=pods)


@given('a queue "{name:Nickname}" with a capability of {pods:PodCount}', needs=[VOLCANO, QueueShares()])
def capped_queue(context: Context, name: str, pods: int) -> None:
    Queues.of(context).open(name, capability=pods)


@when(
    'a queue "{name:Nickname}" is made with weight {weight:d}, deserving room for {pods:PodCount}',
    needs=[VOLCANO, QueueShares()],
)
def new_queue(context: Context, name: str, weight: int, pods: int) -> None:
    Queues.of(context).create(name, weight, deserved=pods)


@when('the queue "{name:Nickname}" is told to close')
def close_queue(context: Context, name: str) -> None:
    Queues.of(context).close(name)


@given('the queue "{name:Nickname}" is {state:Shut}')
def shut_queue(context: Context, name: str, state: str) -> None:
    Queues.of(context).close(name)
    Queues.of(context).expect(name, state)


@then('the queue "{name:Nickname}" becomes {state:w}')
def queue_state(context: Context, name: str, state: str) -> None:
    Queues.of(context).expect(name, state)


@then('the queue "{name:Nickname}" has weight {weight:d} and deserves room for {pods:PodCount}')
def queue_share(context: Context, name: str, weight: int, pods: int) -> None:
    queue = context.world.cluster.refresh(Queues.of(context).named(name))
    assert_that(queue, scheduling.has_share(weight, ONE_POD * pods))


@when('the queue "{name:Nickname}" is deleted')
def delete_queue(context: Context, name: str) -> None:
    context.world.cluster.delete(Queues.of(context).named(name))


@then('the queue "{name:Nickname}" is gone')
def queue_is_gone(context: Context, name: str) -> None:
    assert_that(Queues.of(context).lingering(name), scheduling.is_gone())


@step('Volcano reports "{name:Nickname}" as {state:w}')
def gang_state(context: Context, name: str, state: str) -> None:
    Outcomes.of(context).expect_report(name, scheduling.is_in_state(state))


@then('Volcano reports "{name:Nickname}" as unschedulable with "{reason:w}"')
def gang_is_unschedulable(context: Context, name: str, reason: str) -> None:
    Outcomes.of(context).expect_report(name, scheduling.is_unschedulable_for(reason))


@when(
    "a gang of {size:d} guaranteed pods runs, each with {amount:Amount}",
    needs=lambda size, amount: [VOLCANO, *(PodRequest.of("guaranteed", amount) for _ in range(size))],
)
def pinned_gang(context: Context, size: int, amount: Amount) -> None:
    run_gang(context.world, size, PodRequest.of("guaranteed", amount))


@then('vcctl lists the queue "{name:Nickname}" as {state:w}', needs=[Vcctl()])
def lists_queue(context: Context, name: str, state: str) -> None:
    listing = vcctl(context.world.run, "queue", "list")
    assert_that(listing, scheduling.lists(name_of(Queues.of(context).named(name)), state))


@then('vcctl lists the job "{name:Nickname}" as {state:w}', needs=[Vcctl()])
def lists_job(context: Context, name: str, state: str) -> None:
    listing = vcctl(context.world.run, "job", "list", "--namespace", context.world.workspace.namespace)
    assert_that(listing, scheduling.lists(Submissions.of(context).named(name).name, state))
