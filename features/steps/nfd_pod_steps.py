"""Pods that depend on what NFD has put on a node."""

from support.kube.nfd_keys import qualified
from support.subjects.nfd import rules
from support.subjects.nfd.trial_pods import TrialPods
from support.vocabulary import Context, parameter_type, step, then

# For each obstacle, the text that the scheduler puts in its Unschedulable message.
OBSTACLES = {"the taint": "untolerated taint", "the label": "node affinity/selector", "the resource": "Insufficient"}
parameter_type("Obstacle", "|".join(OBSTACLES), OBSTACLES.get)


@step("a pod is meant for the node")
def plain_pod(context: Context) -> None:
    TrialPods.of(context).apply()


@step('a pod that tolerates "{key:S}" is meant for the node')
def tolerant_pod(context: Context, key: str) -> None:
    TrialPods.of(context).apply(tolerations=[{"key": qualified(key), "operator": "Exists"}])


@step('a pod that selects "{label:S}" is meant for the node')
def selective_pod(context: Context, label: str) -> None:
    TrialPods.of(context).apply(nodeSelector=dict([rules.pair(label)]))


@step('a pod that asks for {count:d} of "{resource:S}" is meant for the node')
def demanding_pod(context: Context, count: int, resource: str) -> None:
    TrialPods.of(context).apply({qualified(resource): str(count)})


@step("that pod comes to run there")
def pod_runs(context: Context) -> None:
    TrialPods.of(context).expect_running()


@then("that pod is scheduled there")
def pod_is_scheduled(context: Context) -> None:
    TrialPods.of(context).expect_scheduled()


@step("that pod is kept out because of {because:Obstacle}")
def pod_is_pending(context: Context, because: str) -> None:
    TrialPods.of(context).expect_pending(because)


@then("the first pod is evicted, and the second runs on")
def first_is_evicted(context: Context) -> None:
    TrialPods.of(context).expect_only_first_evicted()
