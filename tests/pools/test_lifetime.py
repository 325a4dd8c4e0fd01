"""When a user's workload counts as running, and what is said when it cannot run."""

import json
from types import SimpleNamespace

import pytest

from support.engine.needs import HostChange
from support.engine.timeline import Timeline
from support.engine.world import World
from support.errors import BadInput, NotRun, SuiteError
from support.kube.kinds import EVENT, POD, name_of
from support.workloads.containers import Workloads
from support.workloads.manifest.running import run_manifest
from tests.standin.builders import api_server, node, run_on
from tests.standin.server import Refusal

APP = {"name": "app", "image": "app:1"}
SIDECAR = {"name": "proxy", "image": "app:1", "restartPolicy": "Always"}


def running(name="app", ready=True, life=1):
    earlier = {"terminated": {"exitCode": 1, "reason": "Error"}} if life > 1 else {}
    return {"name": name, "ready": ready, "state": {"running": {}}, "lastState": earlier, "containerID": f"c{life}"}


def exited(code, **more):
    return running(ready=False) | {"state": {"terminated": {"exitCode": code, **more}}}


def waiting(reason, message=""):
    return {"name": "app", "ready": False, "state": {"waiting": {"reason": reason, "message": message}}}


def status(*containers, phase="Running", since="10:00", sidecars=()):
    ready = all(each["ready"] for each in (*containers, *sidecars))
    condition = {"type": "ContainersReady", "status": str(ready), "lastTransitionTime": since}
    statuses = {"containerStatuses": list(containers), "initContainerStatuses": list(sidecars)}
    return {"phase": phase, "conditions": [condition], **statuses}


READY = status(running())


class Scene:
    """A scenario of one manifest, whose pod has the statuses that the test gives it."""

    def __init__(self, write, steps=("when",), needs=(), **settings):
        self.server, self._write, self.passed = api_server(node("a")), write, 0
        self.world = World(run_on(self.server, **settings), needs, Timeline(steps, lambda: self.passed))
        reader, inspector = SimpleNamespace(settle=lambda: None), SimpleNamespace(kubelet_log=str)
        target = SimpleNamespace(name="a", cpus=reader, inspector=inspector)
        self.world.candidates = [SimpleNamespace(target=target, capacity=None)]
        self.world.look_again = lambda check: vars(self).update(check=check)
        self._steps = steps

    def run(self, first, settling=None, **spec):
        """The pod starts with the first status. It gets the second once it has been seen to be Ready."""

        def kubelet(request):
            if (request.verb, request.kind) == ("create", POD) and not request.query.get("dryRun"):
                request.body["status"], request.body["spec"]["nodeName"] = first, "a" if len(first) > 2 else None
            elif settling and request.kind == POD and "workloads settling" in seen:
                self.change(settling)

        seen, timing = [], self.world.cluster.stopwatch.timing
        self.world.cluster.stopwatch.timing = lambda activity: seen.append(activity) or timing(activity)
        self.server.hooks.append(kubelet)
        manifest = POD.manifest("app", spec={"containers": [APP]} | spec)
        run_manifest(self.world, self._write(json.dumps(manifest, indent=1)))
        self.server.hooks.remove(kubelet)

    def change(self, now):
        (pod,) = self.server.all(POD)
        self.server.add(pod | {"status": now})

    def end(self, now=None):
        if now:
            self.change(now)
        self.passed = len(self._steps)
        self.check()


@pytest.fixture
def scene(write):
    return Scene(write)


def test_a_pod_that_is_ready_and_stays_so_runs(scene):
    scene.run(READY)
    scene.end()
    assert ([each.name.rpartition("/")[2] for each in Workloads.of(scene.world).lasting()], scene.world.left_out) == (
        ["app"],
        [],
    )


def test_a_container_that_is_never_ready_fails(scene):
    with pytest.raises(AssertionError, match=r"(?s)a pod that is Ready.*container app is not Ready"):
        scene.run(status(running(ready=False)))


def test_so_does_a_sidecar(scene):
    with pytest.raises(AssertionError, match="container proxy is not Ready"):
        scene.run(status(running(), sidecars=[running("proxy", ready=False)]), initContainers=[SIDECAR])


LAPSES = {
    "container app is terminated with exit code 1": status(exited(1)),
    "container app is terminated with exit code 0": status(exited(0)),
    "container app has exited before, with exit code 1": status(running(life=2)),
    "container app is not Ready": status(running(ready=False)),
    "it was not Ready for a while, until 10:01": status(running(), since="10:01"),
}


@pytest.mark.parametrize("message", LAPSES)
def test_a_lapse_in_the_settling_time_fails_the_step(scene, message):
    with pytest.raises(AssertionError, match=f"(?s)a pod that stays Ready.*{message}"):
        scene.run(READY, settling=LAPSES[message])


@pytest.mark.parametrize("message", LAPSES)
def test_a_later_lapse_fails_the_scenario(write, message):
    scene = Scene(write, ("when", "then"))
    scene.run(READY)
    with pytest.raises(AssertionError, match=message):
        scene.end(LAPSES[message])


def test_the_start_of_another_manifest_excuses_no_restart(write):
    scene = Scene(write, ("when", "when"))
    scene.run(READY)
    look_at_first, (first,), scene.passed = scene.check, scene.server.all(POD), 1
    scene.run(READY)
    scene.server.add(first | {"status": status(running(life=2))})
    with pytest.raises(AssertionError, match="has exited before"):
        look_at_first()


def test_a_job_that_fails_after_its_thens_fails_the_scenario(scene):
    scene.run(READY, restartPolicy="Never")
    with pytest.raises(AssertionError, match="is Failed; container app is terminated with exit code 1"):
        scene.end(status(exited(1), phase="Failed"))


@pytest.mark.parametrize(
    ("last", "left_out"),
    [
        (READY, ["the end of Pod app, which was cut short while it still ran"]),
        (status(exited(0)), []),
        (status(exited(0), phase="Succeeded"), []),
    ],
)
def test_a_job_that_is_cut_short_is_said_to_be(scene, last, left_out):
    scene.run(READY, restartPolicy="Never")
    scene.end(last)
    assert scene.world.left_out == left_out


def test_a_later_step_may_restart_a_container_but_it_must_come_back(write):
    scene = Scene(write, ("given", "when"))
    scene.run(READY)
    scene.end(status(running(life=2), since="10:01"))
    with pytest.raises(AssertionError, match="CrashLoopBackOff"):
        scene.end(status(waiting("CrashLoopBackOff")))


@pytest.mark.parametrize("needs", [(), (HostChange("reboots it"),)])
def test_only_an_event_on_the_host_excuses_a_pods_end(write, needs):
    scene = Scene(write, ("given", "when"), needs)
    scene.run(READY, restartPolicy="Never")
    if needs:
        scene.end(status(exited(255), phase="Failed"))
        assert "ended after a step that may have ended it" in scene.world.left_out[0]
    else:
        with pytest.raises(AssertionError, match="exit code 255"):
            scene.end(status(exited(255), phase="Failed"))


def test_a_pod_that_somebody_deletes_is_an_error(scene):
    scene.run(READY)
    (pod,) = scene.server.all(POD)
    preempted = {"type": "DisruptionTarget", "status": "True", "message": "preempting for a higher priority pod"}
    scene.server.add(pod | {"metadata": pod["metadata"] | {"deletionTimestamp": "now"}})
    with pytest.raises(SuiteError, match=f"pod {name_of(pod)} of Pod app was deleted by someone else: preempting"):
        scene.end(status(exited(137), phase="Failed") | {"conditions": [preempted]})


@pytest.mark.parametrize(
    "container",
    [
        waiting(
            "ErrImagePull", 'failed to pull and unpack image "app:1": failed to resolve reference: app:1: not found'
        ),
        waiting("CreateContainerConfigError", 'configmap "cgf" not found'),
        waiting("CreateContainerConfigError", "couldn't find key A in ConfigMap n/cfg"),
        waiting("RunContainerError", 'exec: "slep": executable file not found in $PATH'),
        exited(128, reason="StartError", message='exec: "/bin/slep": stat /bin/slep: no such file or directory'),
    ],
)
def test_a_typo_is_an_error_that_points_into_the_file(scene, container):
    with pytest.raises(SuiteError, match=r"file-0.yaml:\d+: the container app of Pod app cannot start: ") as error:
        scene.run(status(container, phase="Pending"))
    assert not isinstance(error.value, BadInput)


def test_a_runtime_that_cannot_start_a_container_is_the_clusters_failure(scene):
    with pytest.raises(AssertionError, match="failed to write"):
        scene.run(status(waiting("RunContainerError", 'failed to write "2-3": cpuset.cpus'), phase="Pending"))


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ('volume "v" : configmap "cgf" not found', SuiteError),
        ('volume "v" : mount failed: exit status 32', AssertionError),
    ],
)
def test_a_volume_that_cannot_be_mounted_is_named(scene, message, outcome):
    def warn(request):
        for pod in scene.server.all(POD) if request.kind == EVENT else ():
            fields = {"involvedObject": {"uid": pod["metadata"]["uid"]}, "type": "Warning", "reason": "FailedMount"}
            namespace = {"namespace": request.namespace}
            scene.server.add(EVENT.manifest("e", metadata=namespace, count=5, message=message, **fields))

    scene.server.hooks.append(warn)
    with pytest.raises(outcome, match=message):
        scene.run(status(waiting("ContainerCreating"), phase="Pending"))


def test_a_pod_that_the_scheduler_will_never_place_is_not_run(scene):
    refusal = {"type": "PodScheduled", "status": "False", "message": "1 node(s) didn't match pod anti-affinity rules"}
    with pytest.raises(NotRun, match=r"no place for the pod of Pod app: .*anti-affinity"):
        scene.run({"phase": "Pending", "conditions": [refusal]})


def test_a_field_that_the_server_does_not_know_is_refused(scene):
    def older_server(request):
        if request.query.get("fieldValidation") == "Strict":
            raise Refusal(400, 'strict decoding error: unknown field "spec.hostnameOverride"')

    scene.server.hooks.append(older_server)
    with pytest.raises(BadInput, match=r"the API server refuses the Pod app: .*hostnameOverride"):
        scene.run(READY, hostnameOverride="du")
    assert scene.server.all(POD) == []


def test_no_controller_in_an_existing_namespace_can_adopt_the_pod(write):
    scene = Scene(write, namespace="default")
    scene.run(READY)
    (owner,) = scene.server.all(POD)[0]["metadata"]["ownerReferences"]
    assert (owner["name"], owner["controller"]) == (scene.world.workspace.priority_class, True)
