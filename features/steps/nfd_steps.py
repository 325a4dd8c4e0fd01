"""NFD's programs and rules, and what they put on a node."""

from collections import defaultdict
from typing import Any

from hamcrest import assert_that, empty, not_none

from support.cluster.kinds import NAMESPACE, name_of
from support.matchers import marks
from support.nfd import rules
from support.nfd.e2e_config import load_e2e_config
from support.nfd.garbage import Garbage
from support.nfd.groups import Groups
from support.nfd.hardware_labels import DescribedInE2eConfig, kernel_of, labels_for
from support.nfd.labelling import Labelling
from support.nfd.marks import ASPECTS
from support.nfd.master import OWN_NAMESPACE, Master, NfdMaster
from support.nfd.rules import rows_of
from support.nfd.workers import RealFeatures, fake_source
from support.node.facts import taint_text
from support.planning.needs import EVERY_NODE, Consent, Need, Nodes
from support.vocabulary import Context, given, parameter_type, precondition, step, then, when

RESTRICTIONS = {"labels": "disableLabels", "extended resources": "disableExtendedResources"}
parameter_type("Aspect", "|".join(ASPECTS))
parameter_type("Restricted", "|".join(RESTRICTIONS))


def configured(**restrictions: Any) -> list[Need]:
    return [NfdMaster("to give it a configuration file", config={"restrictions": restrictions})]


def for_rules(table: Any) -> list[Need]:
    return [Consent("taints it")] if any("taint" in row for row in rows_of(table)) else []


precondition("an NFD master", [NfdMaster()])
precondition("an NFD master that may set taints", [NfdMaster(taints=True)])
precondition(
    "an NFD master that may not set taints", [NfdMaster("to turn taints off", flags={"enable-taints": "false"})]
)
precondition(
    "an NFD master that often looks at all nodes", [NfdMaster("to set its period", flags={"resync-period": "2s"})]
)
precondition("an NFD master that keeps node feature groups", [NfdMaster("to turn its feature gate on")])
precondition(
    "an NFD master whose configuration turns {what:Restricted} off",
    lambda what: configured(**{RESTRICTIONS[what]: True}),
)
precondition(
    "an NFD master whose configuration names the namespace to trust",
    configured(nodeFeatureNamespaceSelector=OWN_NAMESPACE),
)
precondition("the nodes that the e2e config describes", [EVERY_NODE, DescribedInE2eConfig()])
precondition("two nodes", [Nodes(2, 2)])


@given("a worker has published the fake features")
def publish_fake_features(context: Context) -> None:
    Labelling.of(context).workers.publish_fake_features()


@step("a worker runs once with only the fake source")
def run_fake_worker(context: Context) -> None:
    site = context.world.site
    Labelling.of(context).workers.run_once({site: fake_source(site, labels=True)}, {})


@given("a DaemonSet keeps a worker running with only the fake source")
def run_daemon_set(context: Context) -> None:
    Labelling.of(context).workers.run_as_daemon_set()


@when("a worker runs with the default sources", needs=[RealFeatures()])
def run_default_workers(context: Context) -> None:
    Labelling.of(context).workers.run_with_default_sources()


@when("a worker runs with these custom rules:", needs=[NfdMaster("to publish real features")])
def run_custom_worker(context: Context) -> None:
    folders = defaultdict(list)
    for row in context.table:
        folders[row["folder"]].append(rules.node_name_rule(row["label"], row["node named by"], context.world.site.name))
    Labelling.of(context).workers.run_with_custom_rules(folders)


@when("the worker is removed")
def remove_worker(context: Context) -> None:
    Labelling.of(context).workers.remove()


@when("the worker's pod is replaced")
def replace_worker(context: Context) -> None:
    Labelling.of(context).workers.replace_daemon()


@when("the master restarts", needs=[NfdMaster("to restart it")])
def restart_master(context: Context) -> None:
    master = Master.of(context.world.run)
    master.start_anew(context.world.site.name)
    master.await_start()


@step("a rule object says:", needs=for_rules)
@step("a second rule object says:", needs=for_rules)
def add_rules(context: Context) -> None:
    Labelling.of(context).add_rules(rows_of(context.table))


@when("the rule object is edited to say:", needs=for_rules)
def edit_rules(context: Context) -> None:
    Labelling.of(context).edit_rules(rows_of(context.table))


@step("a third party publishes these labels for the node:")
def add_third_party(context: Context) -> None:
    Labelling.of(context).add_third_party(rows_of(context.table))


@step("a third party in another namespace publishes these labels for the node:")
def add_distant_third_party(context: Context) -> None:
    labelling = Labelling.of(context)
    namespace = context.world.create(NAMESPACE.manifest(context.world.workspace.name("nodespec")))
    labelling.add_third_party(rows_of(context.table), name_of(namespace))


@when("that object is deleted")
def delete_object(context: Context) -> None:
    Labelling.of(context).delete_newest()


@when("somebody alters one of those labels")
def alter_label(context: Context) -> None:
    Labelling.of(context).alter_label()


@step("the node has gained exactly:")
def has_gained(context: Context) -> None:
    for aspect in context.table.headings:
        cells = [row[aspect] for row in context.table if row[aspect]]
        texts = map(taint_text, map(rules.taint, cells)) if aspect == "taint" else map("=".join, map(rules.pair, cells))
        Labelling.of(context).expect_gains(aspect, frozenset(texts))


@then("the node has gained no {aspect:Aspect}")
def has_gained_none(context: Context, aspect: str) -> None:
    labelling = Labelling.of(context)
    labelling.await_full_pass()
    labelling.expect_gains(aspect, frozenset())


@then("the node has exactly those labels again")
def has_labels_again(context: Context) -> None:
    labelling = Labelling.of(context)
    labelling.expect_gains("label", labelling.gained["label"])


@then("the node is as it was before")
def is_as_before(context: Context) -> None:
    labelling = Labelling.of(context)
    labelling.expect(marks.is_as_before(labelling.before[labelling.site.name]))


@then("the node never lacked those labels meanwhile")
def kept_labels(context: Context) -> None:
    labelling = Labelling.of(context)
    wanted = dict(map(rules.pair, labelling.gained["label"]))
    for version in labelling.history():
        assert_that(version, marks.has_labels(wanted, "the worker at every moment"))


@then("NFD's annotation lists those taints")
def lists_taints(context: Context) -> None:
    labelling = Labelling.of(context)
    labelling.expect(marks.lists_taints(labelling.gained["taint"]))


@then("each node has the labels and annotations that the e2e config expects, and no other whitelisted one")
def fits_e2e_config(context: Context) -> None:
    config = load_e2e_config(context.world.run.settings.nfd_e2e_config)
    for site in context.world.sites:
        entry = config.entry_for(site.name)
        assert entry, "the planner has seen to this"
        Labelling.of(context).expect_once_labelled(marks.fits_entry(config.default_features, entry), site.node)


@then("the labels agree with what the node itself shows of its:")
def labels_are_true(context: Context) -> None:
    for site in context.world.sites:
        files = site.inspector.machine
        wanted = {key: value for row in context.table for key, value in labels_for(row["topic"], files).items()}
        Labelling.of(context).expect_once_labelled(
            marks.has_labels(wanted, f"what a node with kernel {kernel_of(files)} shows"), site.node
        )


@when("a group asks for a feature that only the first node has")
def group_of_one(context: Context) -> None:
    Groups.of(context).create(context.world.sites[:1])


@when("a group asks for features that between them both nodes have")
def group_of_two(context: Context) -> None:
    Groups.of(context).create(context.world.sites)


@then("the group lists exactly the first node")
def lists_one(context: Context) -> None:
    Groups.of(context).expect_members(context.world.sites[:1])


@then("the group lists exactly both nodes")
def lists_two(context: Context) -> None:
    Groups.of(context).expect_members(context.world.sites)


@given(
    "a NodeFeature and a NodeResourceTopology for a node that is gone, and a NodeFeature for one that is not",
    needs=[NfdMaster("to run its garbage collector")],
)
def leave_garbage(context: Context) -> None:
    Garbage.of(context)


@when("the garbage collector runs")
def collect_garbage(context: Context) -> None:
    Garbage.of(context).collect()


@then("only the objects of the node that is gone are removed")
def garbage_is_gone(context: Context) -> None:
    assert_that(Garbage.of(context).remaining_orphans(), empty(), "the objects of a node that is gone")
    assert_that(Garbage.of(context).living(), not_none(), "the NodeFeature of a node that exists")
