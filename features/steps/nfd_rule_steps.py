"""The objects that tell NFD's master what to do: rules, third parties' features and groups."""

from typing import Any

from hamcrest import assert_that, matches_regexp

from support.engine.bystanders import Eviction
from support.engine.needs import Need, Nodes
from support.subjects.nfd.disputes import Published, disputes
from support.subjects.nfd.groups import Groups
from support.subjects.nfd.labelling import Labelling
from support.subjects.nfd.needs import PublishedFeatures, Rules
from support.subjects.nfd.rules import COLUMNS, pair, rows_of, taint
from support.vocabulary import Context, Table, precondition, step, then, when

RULES, LABELS = Table(optional=COLUMNS), Table(required=("label",))
TWO_NODES = Nodes(2, 2)
precondition("two nodes", [TWO_NODES])


def for_rules(table: Any) -> list[Need]:
    rows = rows_of(table)
    taints = [taint(row["taint"]) for row in rows if "taint" in row]
    return [Rules(rows), *([Eviction("taints it", taints)] if taints else [])]


def for_third_party(table: Any) -> list[Need]:
    return [PublishedFeatures([pair(row["label"])[0] for row in rows_of(table)])]


@step("a rule object says:", needs=for_rules, table=RULES)
@step("a second rule object says:", needs=for_rules, table=RULES)
def add_rules(context: Context) -> None:
    Labelling.of(context).add_rules(rows_of(context.table))


@when("the rule object is edited to say:", needs=for_rules, table=RULES)
def edit_rules(context: Context) -> None:
    Labelling.of(context).edit_rules(rows_of(context.table))


@step("a third party publishes these labels for the node:", needs=for_third_party, table=LABELS)
def add_third_party(context: Context) -> None:
    Labelling.of(context).add_third_party([row["label"] for row in rows_of(context.table)])


@step("a third party in another namespace publishes these labels for the node:", needs=for_third_party, table=LABELS)
def add_distant_third_party(context: Context) -> None:
    Labelling.of(context).add_third_party([row["label"] for row in rows_of(context.table)], elsewhere=True)


def for_label(label: str, **_: object) -> list[Need]:
    return [PublishedFeatures([pair(label)[0]])]


@step('a NodeFeature "{name:l}" asks for the label "{label:S}"', needs=for_label)
def add_named(context: Context, name: str, label: str) -> None:
    Labelling.of(context).add_third_party([label], name=name)
    Labelling.of(context).await_full_pass()


@step('a NodeFeature "{name:l}" in another namespace asks for the label "{label:S}"', needs=for_label)
def add_named_elsewhere(context: Context, name: str, label: str) -> None:
    Labelling.of(context).add_third_party([label], elsewhere=True, name=name)
    Labelling.of(context).await_full_pass()


@then('an audit finds that "{winner:l}" overrides "{loser:l}"')
def audit_names_it(context: Context, winner: str, loser: str) -> None:
    found = "\n".join(each.text for each in disputes(Published.of(context.world.cluster, context.world.target.node)))
    assert_that(found, matches_regexp(rf"-{winner} \(\S*\) overrides \S+-{loser} \("))


@when("that object is deleted")
def delete_object(context: Context) -> None:
    Labelling.of(context).delete_newest()


@when("somebody alters one of those labels")
def alter_label(context: Context) -> None:
    Labelling.of(context).alter_label()


@when("a group asks for a feature that only the first node has", needs=[TWO_NODES])
def group_of_one(context: Context) -> None:
    Groups.of(context).create(context.world.targets[:1])


@when("a group asks for features that between them both nodes have", needs=[TWO_NODES])
def group_of_two(context: Context) -> None:
    Groups.of(context).create(context.world.targets)


@then("the group lists exactly the first node")
def lists_one(context: Context) -> None:
    Groups.of(context).expect_members(context.world.targets[:1])


@then("the group lists exactly both nodes")
def lists_two(context: Context) -> None:
    Groups.of(context).expect_members(context.world.targets)
