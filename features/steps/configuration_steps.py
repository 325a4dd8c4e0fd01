"""How the nodes are set up. These Thens change nothing, and see a node's own settings whatever the run has changed."""

from collections.abc import Callable
from typing import Any

from hamcrest import assert_that

from support.engine.needs import Need
from support.matchers.base import Expectation
from support.subjects.pools import matchers, tables
from support.subjects.pools.configuration import EVERY_GIVEN_NODE, NodeConfiguration
from support.subjects.pools.tables import Rows
from support.vocabulary import Context, Table, then

Matcher = Expectation[NodeConfiguration]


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


@every_node_has('the kubelet setting "{key}" at "{value}"')
def kubelet_setting(key: str, value: str) -> Matcher:
    return matchers.has_kubelet_settings({key: value})


@every_node_has("these kubelet settings:", tables.SETTINGS)
def kubelet_settings(table: Rows) -> Matcher:
    return matchers.has_kubelet_settings(tables.pairs_in(table, tables.SETTINGS))


@every_node_has('the kernel argument "{argument}"')
def kernel_argument(argument: str) -> Matcher:
    return kernel_arguments_of([{"argument": argument}])


@every_node_has("these kernel arguments:", tables.ARGUMENTS)
def kernel_arguments(table: Rows) -> Matcher:
    return kernel_arguments_of(table)


@every_node_has("these kernel arguments and no others:", tables.ARGUMENTS)
def only_kernel_arguments(table: Rows) -> Matcher:
    return kernel_arguments_of(table, no_others=True)


def kernel_arguments_of(table: Rows, no_others: bool = False) -> Matcher:
    return matchers.has_kernel_arguments(tables.arguments_in(table), no_others)


@every_node_has("these huge pages:", tables.HUGE_PAGES)
def huge_pages(table: Rows) -> Matcher:
    return matchers.has_huge_pages(tables.pages_in(table))


@every_node_has('the label "{label}"')
def label(label: str) -> Matcher:
    key, equals, value = label.partition("=")
    return matchers.has_values("label", lambda node: node.labels, {key: value if equals else matchers.ANY})


@every_node_has("these labels:", tables.LABELS)
def labels(table: Rows) -> Matcher:
    return matchers.has_values("label", lambda node: node.labels, tables.pairs_in(table, tables.LABELS))


@every_node_has("these versions:", tables.VERSIONS)
def versions(table: Rows) -> Matcher:
    wanted = tables.pairs_in(table, tables.VERSIONS, tables.COMPONENTS)
    return matchers.has_values("version", lambda node: node.versions, wanted)


@every_node_has("these processors:", tables.HARDWARE)
def processors(table: Rows) -> Matcher:
    wanted = tables.pairs_in(table, tables.HARDWARE, tables.PROPERTIES)
    return matchers.has_values("count", lambda node: node.topology.summary(), wanted)
