"""Storage classes, claims, and where their volumes and pods end up."""

from hamcrest import assert_that

from support.earlier_steps import missing_step
from support.engine.needs import EVERY_NODE
from support.subjects.volumes import matchers as volumes
from support.subjects.volumes.claims import SPARE_TOPOLOGY, WRITE, Claims
from support.subjects.volumes.driver import DELAYED, IMMEDIATE
from support.subjects.volumes.needs import Provisioner, SpareTopology
from support.subjects.volumes.settings import VolumeSettings
from support.vocabulary import Context, given, parameter_type, precondition, step, then, when

MODES = {"immediate": IMMEDIATE, "delayed": DELAYED}
parameter_type("Binding", "|".join(MODES), MODES.__getitem__)

precondition(SPARE_TOPOLOGY, [EVERY_NODE, SpareTopology()])


@given("a storage class", needs=[Provisioner()])
def usual_class(context: Context) -> None:
    Claims.of(context).make_class(None)


@given("a storage class with {mode:Binding} binding", needs=lambda mode: [Provisioner(mode)])
def open_class(context: Context, mode: str) -> None:
    Claims.of(context).make_class(mode)


@given(
    "a storage class with {mode:Binding} binding that allows every topology but one",
    needs=lambda mode: [Provisioner(mode), EVERY_NODE, SpareTopology()],
)
def restricted_class(context: Context, mode: str) -> None:
    Claims.of(context).make_class(mode, exclude_one=True)


@given("a claim of that class")
def make_claim(context: Context) -> None:
    Claims.with_class(context).make_claim()


@step("a pod uses the claim")
def use_claim(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.use(claims.newest, WRITE)


@when("a pod that prefers the excluded topology uses the claim")
def prefer_excluded(context: Context) -> None:
    claims = Claims.with_class(context)
    excluded = claims.require_exclusion()
    claims.use(claims.newest, WRITE, preferring=excluded)


@when("a pod that insists on the excluded topology uses the claim")
def insist_on_excluded(context: Context) -> None:
    claims = Claims.with_class(context)
    excluded = claims.require_exclusion()
    claims.use(claims.newest, WRITE, within=excluded)


@when("a pod with a claim of its own is steered to each topology")
def steer(context: Context) -> None:
    Claims.with_class(context).steer_to_each_topology()


@when("the pod is replaced by one that prefers to be where the volume is not")
def replace_pod(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.replace_pod(claims.newest)


@when("the pod and the claim are deleted")
def delete_claim(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.delete(claims.newest)


@step("the claim is bound")
def is_bound(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.await_volume(claims.newest)


@step("the pod can write to its volume")
@then("each pod can write to its volume")
def has_read_the_note(context: Context) -> None:
    claims = Claims.with_class(context)
    for claim in claims.made():
        assert_that(claims.await_end(claim), volumes.has_read(claim.note))


@then("the new pod finds what the first one wrote")
def new_pod_has_read_the_note(context: Context) -> None:
    if Claims.with_class(context).newest.script == WRITE:
        raise missing_step("replaced the pod", "the pod is replaced by one that prefers to be where the volume is not")
    has_read_the_note(context)


@then("the pod ran in an allowed topology")
def ran_where_allowed(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.require_exclusion()
    assert_that(claims.await_end(claims.newest), volumes.ran_in(claims.allowed, claims.nodes))


@then("the pod ran where the volume is")
def followed_the_volume(context: Context) -> None:
    claims = Claims.with_class(context)
    reach = claims.reach(claims.newest)
    claims.out_of_reach(reach)
    assert_that(claims.await_end(claims.newest), volumes.ran_in(sorted(reach.topologies), claims.nodes))


@then("the volume can be used only from allowed topologies")
def lies_within_allowed(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.require_topologies()
    assert_that(claims.reach(claims.newest), volumes.lies_within(claims.allowed))


@then("each volume is in the topology that its pod was steered to")
def is_where_steered(context: Context) -> None:
    claims = Claims.with_class(context)
    if not claims.steered:
        raise missing_step("steered a pod", "a pod with a claim of its own is steered to each topology")
    claims.require_topologies()
    for topology, claim in claims.steered.items():
        assert_that(
            claims.reach(claim),
            volumes.is_in(topology, VolumeSettings.of(claims.workspace.settings).topologies_per_volume),
        )


@then("the pod is unschedulable because of its volume")
def is_kept_out(context: Context) -> None:
    claims = Claims.with_class(context)
    assert_that(claims.await_verdict(claims.newest), volumes.is_kept_out_by_its_volume())


@then("the claim is still pending, and no volume has been made")
def is_pending(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.await_decision(claims.newest)
    assert_that(claims.cluster.refresh(claims.newest.obj), volumes.awaits_a_consumer())
    assert_that(claims.volumes(), volumes.are_no_volumes())


@then("the provisioner deletes the volume")
def volume_goes(context: Context) -> None:
    claims = Claims.with_class(context)
    claims.require_deletion()
    assert_that(claims.lingering_volumes(), volumes.are_no_volumes())
