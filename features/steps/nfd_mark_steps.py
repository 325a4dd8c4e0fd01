"""What NFD has put on a node."""

from hamcrest import assert_that

from support.earlier_steps import missing_step
from support.errors import NotRun
from support.kube.nfd_metadata import ASPECTS
from support.kube.nodes import taint_text
from support.subjects.nfd import matchers, rules
from support.subjects.nfd.e2e_config import load_e2e_config
from support.subjects.nfd.hardware_labels import promised_labels
from support.subjects.nfd.labelling import Labelling
from support.subjects.nfd.settings import NfdSettings
from support.vocabulary import Context, Table, parameter_type, step, then

parameter_type("Aspect", "|".join(ASPECTS))


@step("the node has gained exactly:", table=Table(optional=ASPECTS))
def has_gained(context: Context) -> None:
    wanted = {}
    for aspect in context.table.headings:
        cells = [row[aspect] for row in context.table if row[aspect]]
        texts = map(taint_text, map(rules.taint, cells)) if aspect == "taint" else map("=".join, map(rules.pair, cells))
        wanted[aspect] = frozenset(texts)
    Labelling.begun(context).expect_all_gains(wanted)


@then("the node has gained no {aspect:Aspect}")
def has_gained_none(context: Context, aspect: str) -> None:
    Labelling.begun(context).expect_all_gains({aspect: frozenset()})


@then("the node has exactly those labels again")
def has_labels_again(context: Context) -> None:
    labelling = Labelling.of(context)
    labelling.expect_gains("label", labelling.those("label"))


@then("the node is as it was before")
def is_as_before(context: Context) -> None:
    Labelling.begun(context).expect_as_before()


@then("the node never lacked those labels meanwhile")
def kept_labels(context: Context) -> None:
    labelling = Labelling.of(context)
    wanted = dict(map(rules.pair, labelling.those("label")))
    for version in labelling.history():
        assert_that(version, matchers.has_labels(wanted, "the worker at every moment"))


@then("NFD's annotation lists those taints")
def lists_taints(context: Context) -> None:
    labelling = Labelling.of(context)
    labelling.expect(matchers.lists_taints(labelling.those("taint") | labelling.taints_of_other_rules))


@then("each node has the labels and annotations that the e2e config expects, and no other whitelisted one")
def fits_e2e_config(context: Context) -> None:
    config = load_e2e_config(NfdSettings.of(context.world.run.settings).nfd_e2e_config)
    for target in context.world.targets:
        entry = config.entry_for(target.name)
        if not entry:
            raise missing_step("chosen nodes that have an entry", "the nodes that the e2e config describes")
        Labelling.of(context).workers.require_real_features(target)
        node = Labelling.of(context).await_labels(target.node)
        assert_that(node, matchers.fits_entry(config.default_features, entry))
        assert_that(node, matchers.has_been_labelled())


@then("the labels agree with what the node itself shows of its:", table=Table(required=("topic",)))
def labels_are_true(context: Context) -> None:
    world, labelling = context.world, Labelling.of(context)
    topics = [row["topic"] for row in context.table]
    for target in world.targets:
        labelling.workers.require_real_features(target)
    wanted = {target.name: promised_labels(world, target, topics) for target in world.targets}
    nodes = [labelling.await_labels(target.node) for target in world.targets if wanted[target.name].labels]
    if not nodes:
        raise NotRun(f"there is no label to compare. Left out: {world.left_out[-1]}")
    assert_that(nodes, matchers.agree_with_hardware(wanted))
