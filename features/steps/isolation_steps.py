"""Who else may run on the pinned CPUs."""

from support.checks import interrupts, intruders, kernel_arguments, siblings
from support.engine.needs import EVERY_NODE
from support.subjects.audit.assertion import assert_of_pinned
from support.subjects.audit.needs import Isolated, IsolatingArguments
from support.vocabulary import Context, precondition, then

precondition("the nodes whose owner promises isolation", [EVERY_NODE, Isolated()])
precondition("their kernels have isolcpus, nohz_full or rcu_nocbs", [IsolatingArguments()])


@then("no thread of the host may run on a pinned CPU")
def no_host_thread(context: Context) -> None:
    assert_of_pinned(context.world, intruders.have_no_host_thread())


@then("no movable interrupt goes to a pinned CPU")
def no_interrupt(context: Context) -> None:
    assert_of_pinned(context.world, interrupts.get_no_interrupt())


@then("no other pod's sandbox may run on a pinned CPU")
def no_sandbox(context: Context) -> None:
    assert_of_pinned(context.world, intruders.have_no_other_sandbox())


@then("nobody else has the sibling of a pinned CPU")
def no_shared_core(context: Context) -> None:
    assert_of_pinned(context.world, siblings.share_no_core())


@then("those arguments cover every pinned CPU, and no reserved one")
def kernel_isolates(context: Context) -> None:
    assert_of_pinned(context.world, kernel_arguments.are_isolated_by_the_kernel())
