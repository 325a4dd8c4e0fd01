"""How the nodes are set up. These Thens change nothing, and see a node's own settings whatever the run has changed."""

from collections.abc import Callable
from typing import Any

from hamcrest import assert_that

from support.engine.needs import Need
from support.facts.configuration import NodeConfiguration
from support.facts.cpu_settings import GROUPS, has_cpu_settings, no_slower_idle_state
from support.facts.fact import Fact
from support.facts.kernel_arguments import SOME_KERNEL_ARGUMENTS, has_kernel_arguments, lacks_kernel_argument
from support.facts.kubelet_settings import has_kubelet_settings
from support.facts.labels import has_label
from support.facts.pci_devices import shares_a_switch
from support.facts.profile import FACTS
from support.matchers.base import Expectation
from support.subjects.pools.needs import EVERY_GIVEN_NODE
from support.vocabulary import Context, Table, parameter_type, then

parameter_type("CpuGroup", "|".join(group for group in GROUPS if group != "all"))


def every_node_has(
    phrase: str, build: Callable[..., Expectation[NodeConfiguration]], table: Table | None = None
) -> None:
    """Define a Then about each given node. `build` makes its matcher from the step's arguments."""

    def needs(**words: Any) -> tuple[Need, ...]:
        build(**words)  # A mistake in the table then stops the run before it starts.
        return EVERY_GIVEN_NODE

    @then(f"every given node has {phrase}", needs, table)
    def check(context: Context, **words: Any) -> None:
        matcher = build(**words, **({"table": context.table} if table else {}))
        assert_that(NodeConfiguration(context.world.target), matcher)


def define_step_of(fact: Fact) -> None:
    every_node_has(f"{fact.phrase}:", lambda table: fact.matcher(table), fact.columns)


for each in (*FACTS, SOME_KERNEL_ARGUMENTS):
    define_step_of(each)

every_node_has('the kernel argument "{argument}"', lambda argument: has_kernel_arguments([{"argument": argument}]))
every_node_has('no kernel argument "{argument}"', lambda argument: lacks_kernel_argument(argument))
every_node_has(
    'the kubelet setting "{key}" at "{value}"',
    lambda key, value: has_kubelet_settings([{"setting": key, "value": value}]),
)
every_node_has('the label "{label}"', has_label)
every_node_has(
    "no idle state slower than {limit:d} microseconds", lambda limit: has_cpu_settings(no_slower_idle_state(limit))
)
every_node_has(
    "no idle state slower than {limit:d} microseconds on its {group:CpuGroup} CPUs",
    lambda limit, group: has_cpu_settings(no_slower_idle_state(limit, group)),
)
every_node_has('each device "{name}" under a PCIe switch with a device "{other}"', shares_a_switch)
