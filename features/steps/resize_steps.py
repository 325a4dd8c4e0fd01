"""Resizing a container while it runs."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cpu.amounts import Amount
from support.matchers import cpus
from support.subjects.resize.needs import SHRINKS_MEMORY, needs_of_resize
from support.subjects.resize.resizing import DEFERRED, DONE, INFEASIBLE, Resizes
from support.vocabulary import Context, Need, precondition, then, when
from support.workloads.containers import Workloads

precondition("a kubelet that can lower a memory limit in place", [SHRINKS_MEMORY])


def to_happen(amount: Amount, **_: object) -> list[Need]:
    return needs_of_resize(amount, must_happen=True)


@when("{who:Who} is resized to {amount:Amount}", needs=to_happen)
@when("{who:Who} is resized to {amount:Amount} and {memory:Size} of memory", needs=to_happen)
def is_resized(context: Context, who: str, amount: Amount, memory: int | None = None) -> None:
    Resizes.of(context).request(who, amount, memory)
    Resizes.of(context).expect(DONE)


@when("{who:Who} asks to be resized to {amount:Amount}", needs=lambda who, amount: needs_of_resize(amount, False))
def asks_for_resize(context: Context, who: str, amount: Amount) -> None:
    Resizes.of(context).request(who, amount)


@then("the resize is deferred")
def is_deferred(context: Context) -> None:
    Resizes.of(context).expect(DEFERRED)


@then("the resize happens")
def happens(context: Context) -> None:
    Resizes.of(context).expect(DONE)


@then("it either has the new amount to itself, or the resize is infeasible and it keeps its CPUs")
def grows_or_stays(context: Context) -> None:
    workloads = Workloads.of(context)
    for resize in Resizes.of(context).expect(DONE, INFEASIBLE):
        if resize.answer == DONE:
            count = resize.amount.on(workloads.capacity).whole_cpus
            workloads.check_once_reconciled(resize.container, cpus.is_pinned_to(count))
        else:
            context.world.note(f"The resize of {resize.container.name} is infeasible: {resize.why}")
            as_before = cpus.is_on(workloads.before(resize.container).cpus, "as before")
            assert_that(workloads.allocation(resize.container), as_before)
        workloads.check_once_reconciled(resize.container, cpus.has_no_company())
