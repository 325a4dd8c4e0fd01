"""What NFD has put on a node."""

from hamcrest import assert_that

from support.matchers import marks
from support.nfd import rules
from support.nfd.e2e_config import load_e2e_config
from support.nfd.hardware_labels import kernel_of, labels_for
from support.nfd.labelling import Labelling
from support.nfd.marks import ASPECTS
from support.node.facts import taint_text
from support.node.files import offline_cpus_of
from support.vocabulary import Context, parameter_type, step, then

parameter_type("Aspect", "|".join(ASPECTS))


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
    labelling.expect(marks.lists_taints(labelling.gained["taint"] | labelling.taints_of_other_rules))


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
        source = (
            f"what a node with kernel {kernel_of(files)}{' and an offline CPU' * bool(offline_cpus_of(files))} shows"
        )
        Labelling.of(context).expect_once_labelled(marks.has_labels(wanted, source), site.node)
