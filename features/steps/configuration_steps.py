"""How the nodes are set up. These Thens change nothing, and see a node's own settings whatever the run has changed."""

from collections.abc import Callable
from typing import Any

from hamcrest import assert_that

from support.engine.needs import Need
from support.facts import kernel_arguments, kubelet_settings, labels
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Node, Rows
from support.facts.profile import FACTS
from support.matchers.base import Expectation
from support.subjects.pools.needs import EVERY_GIVEN_NODE
from support.vocabulary import Context, Table, then

Matcher = Expectation[Node]


def every_node_has(phrase: str, table: Table | None = None) -> Callable[[Callable[..., Matcher]], None]:
    """Return a decorator that turns a function which builds a matcher into a Then about each given node."""

    def register(build: Callable[..., Matcher]) -> None:
        def needs(**words: Any) -> tuple[Need, ...]:
            build(**words)  # A mistake in the table then stops the run before it starts.
            return EVERY_GIVEN_NODE

        @then(f"every given node has {phrase}", needs, table)
        def check(context: Context, **words: Any) -> None:
            matcher = build(**words, **({"table": context.table} if table else {}))
            assert_that(NodeConfiguration(context.world.target), matcher)

    return register


def define_step_of(fact: Fact) -> None:
    every_node_has(f"{fact.phrase}:", fact.columns)(lambda table: fact.matcher(table))


for each in FACTS:
    define_step_of(each)


@every_node_has("these kernel arguments:", kernel_arguments.COLUMNS)
def some_kernel_arguments(table: Rows) -> Matcher:
    return kernel_arguments.has_kernel_arguments(table)


@every_node_has('the kernel argument "{argument}"')
def kernel_argument(argument: str) -> Matcher:
    return kernel_arguments.has_kernel_arguments([{"argument": argument}])


@every_node_has('no kernel argument "{argument}"')
def no_kernel_argument(argument: str) -> Matcher:
    return kernel_arguments.lacks_kernel_argument(argument)


@every_node_has('the kubelet setting "{key}" at "{value}"')
def kubelet_setting(key: str, value: str) -> Matcher:
    return kubelet_settings.has_kubelet_settings([{"setting": key, "value": value}])


@every_node_has('the label "{label}"')
def label(label: str) -> Matcher:
    return labels.has_label(label)
