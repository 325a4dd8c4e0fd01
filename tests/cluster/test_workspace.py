"""Making objects: any kind, admission, OpenShift, and pulls that fail."""

import json
from types import SimpleNamespace

import pytest

from support.catalog import SUBJECTS, Settings
from support.cluster import other_kinds
from support.cluster.api import ApiError
from support.cluster.permissions import missing_permissions
from support.cluster.pods import any_network, await_pod, container, create, is_running, pod_manifest, require_admission
from support.cluster.workspace import Workspace
from support.engine import evidence
from support.engine.run import Run, Survey
from support.engine.world import World
from support.errors import BadInput, NotRun, SuiteError
from support.kube import kinds
from support.subjects.scheduling.kinds import VOLCANO_JOB
from support.subjects.topology_updater.updater import TopologyUpdater, Updaters
from tests.cluster.clients import connect
from tests.cluster.servers import as_json, refusal

PODS = "/api/v1/namespaces/own/pods"
DEPLOYMENTS = "/apis/apps/v1/namespaces/own/deployments"
NOTES = "/api/v1/namespaces/own/configmaps"
OPENSHIFT = "/apis/security.openshift.io/v1"


def listed(*items):
    return as_json({"metadata": {"resourceVersion": "1"}, "items": items})


def stored(request):
    made = json.loads(request.body)
    made["metadata"] = {"name": "generated", "uid": "uid"} | made["metadata"]
    return as_json(made, 201)


def posted(api, path):
    return [json.loads(each.body) for each in api.seen if (each.method, each.path) == ("POST", path)]


def plain_pod(**fields):
    return kinds.POD.manifest("mine", spec={"containers": [{"name": "app", "image": "app", **fields}]})


def deployment(pod):
    template = {"metadata": {"labels": kinds.labels_of(pod) | {"app": "a"}}, "spec": pod["spec"]}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d"}, "spec": {"template": template}}


@pytest.fixture
def workspace(api, configure):
    configure()
    resources = [
        {"name": "deployments", "kind": "Deployment", "namespaced": True},
        {"name": "deployments/status", "kind": "Deployment", "namespaced": True},
    ]
    api.answers["/api/v1/namespaces/own"] = as_json(kinds.NAMESPACE.manifest("own"))
    api.answers["/apis/apps/v1"] = as_json({"resources": resources})
    api.answers["/api/v1/namespaces/own/serviceaccounts"] = listed({"metadata": {"name": "default", "uid": "sa"}})
    for path in (PODS, DEPLOYMENTS, NOTES, kinds.LEASE.path("default"), kinds.PRIORITY_CLASS.path()):
        api.answers[path] = stored
    made = Workspace(connect(), Settings(namespace="own"))
    yield made
    made.leases.release()


@pytest.fixture
def world(workspace):
    return World(SimpleNamespace(workspace=workspace, cluster=workspace.cluster), [])


@pytest.mark.parametrize("metadata", [{"name": "mine"}, {"generateName": "mine-", "labels": None}])
def test_a_plain_pod_is_a_workload_of_the_run(metadata, world):
    made = world.create(plain_pod() | {"metadata": metadata})
    assert made["metadata"]["labels"] == {"nodespec.test/role": "workload"} | world.workspace.label


def test_a_deployment_is_made_shown_and_deleted(world, api):
    made = world.create(deployment(plain_pod()))
    api.answers[f"{DEPLOYMENTS}/d"] = as_json(made)
    assert "kind: Deployment" in evidence.collect(world)["deployment-d.yaml"]
    world.close()
    assert (api.seen[-1].method, api.seen[-1].path) == ("DELETE", f"{DEPLOYMENTS}/d")
    assert sum(request.path == "/apis/apps/v1" for request in api.seen) == 1


def test_what_a_dead_run_made_of_another_kind_can_be_found(workspace, api):
    manifest = deployment(plain_pod())
    made, _ = workspace.create(manifest), workspace.create(manifest)
    assert manifest == deployment(plain_pod())
    assert [owner["name"] for owner in made["metadata"]["ownerReferences"]] == [workspace.priority_class]
    assert made["spec"]["template"]["metadata"]["labels"].items() >= (workspace.label | {"app": "a"}).items()
    assert [each.path for each in api.seen if each.method == "POST"][-3:] == [NOTES, DEPLOYMENTS, DEPLOYMENTS]
    assert {kind.name for kind in workspace.kinds_made} == {"PriorityClass", "ConfigMap", "Deployment"}
    api.answers["/api/v1/configmaps"] = listed(*posted(api, NOTES))
    assert other_kinds.noted_kinds(connect(), workspace.id) == [kinds.Kind("apps/v1", "Deployment", "deployments")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"kind": "Deploymnet"}, "no kind Deploymnet in apps/v1; did you mean Deployment"),
        ({"apiVersion": "apps/v9"}, "no kind Deployment in apps/v9"),
        ({"apiVersion": None}, "needs an apiVersion and a kind"),
    ],
)
def test_a_kind_that_the_server_lacks(change, expected, world):
    with pytest.raises(SuiteError, match=expected):
        world.create(deployment(plain_pod()) | change)


LIMITS = {"cpu": "1", "memory": "64Mi"}


@pytest.mark.parametrize(
    ("given", "admitted", "runs"),
    [
        ({"limits": {"cpu": 1, "memory": "65536Ki"}}, {"limits": LIMITS, "requests": LIMITS}, True),
        ({"limits": LIMITS, "requests": {"cpu": 0.1}}, {"limits": LIMITS, "requests": LIMITS | {"cpu": "100m"}}, True),
        ({"limits": LIMITS}, {"limits": LIMITS, "requests": LIMITS | {"cpu": "100m"}}, False),
        ({"requests": LIMITS}, {"limits": LIMITS, "requests": LIMITS}, False),
        (None, {"requests": LIMITS}, False),
    ],
)
def test_defaulting_is_no_change_of_resources(given, admitted, runs, workspace, api):
    api.answers[PODS] = as_json(plain_pod(resources=admitted) | {"metadata": {"uid": "u"}})
    manifest = pod_manifest(workspace, "p", [container("app", "app", resources=given)], "workload")
    if runs:
        require_admission(workspace, manifest)
        assert api.seen[-1].query == "dryRun=All"
    else:
        with pytest.raises(NotRun, match="would change the pod's resources"):
            require_admission(workspace, manifest)


POLICY = "pods \"mine\" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no"


@pytest.mark.parametrize(
    ("status", "message", "outcome"),
    [
        (422, POLICY, NotRun),
        (413, POLICY, NotRun),
        (400, 'admission webhook "a.test" denied the request: no', NotRun),
        (422, 'admission webhook "a.test" denied the request without explanation', NotRun),
        (403, 'pods "mine" is forbidden: violates PodSecurity "restricted:latest"', NotRun),
        (403, 'pods is forbidden: User "me" cannot create resource "pods"', ApiError),
        (422, 'Pod "mine" is invalid: spec.containers[0].image: Required value', ApiError),
        (400, 'Pod in version "v1" cannot be handled as a Pod', ApiError),
    ],
)
def test_a_denial_is_not_run_and_a_mistake_is_an_error(status, message, outcome, workspace, api):
    api.answers[PODS] = refusal(status, message)
    with pytest.raises(outcome, match=f"HTTP {status}"):
        require_admission(workspace, plain_pod())
    with pytest.raises(outcome, match=f"HTTP {status}"):
        create(workspace, pod_manifest(workspace, "p", [container("app", "app")], "inspector"))


@pytest.mark.parametrize(("role", "queries"), [("workload", ["dryRun=All", ""]), ("inspector", [""])])
def test_only_a_workload_has_a_dry_run_first(role, queries, workspace, api):
    api.answers[PODS] = as_json(plain_pod() | {"metadata": {"uid": "u"}})
    create(workspace, pod_manifest(workspace, "p", [container("app", "app")], role))
    assert [each.query for each in api.seen if each.path.endswith("/pods")] == queries


def test_a_container_meets_the_restricted_level():
    security = container("app", "app")["securityContext"]
    assert security["seccompProfile"] == {"type": "RuntimeDefault"}
    assert (security["runAsNonRoot"], security["allowPrivilegeEscalation"]) == (True, False)
    assert security["capabilities"] == {"drop": ["ALL"]}


def become_openshift(api):
    api.answers[OPENSHIFT] = as_json({"resources": [{"name": "securitycontextconstraints"}]})
    annotations = {"openshift.io/sa.scc.uid-range": "1000650000/10000"}
    api.answers["/api/v1/namespaces"] = listed({"metadata": {"name": "own", "uid": "n", "annotations": annotations}})


@pytest.mark.parametrize(("openshift", "uid"), [(False, 65534), (True, 1000650000)])
def test_the_runs_pods_take_a_uid_of_the_namespaces_range(openshift, uid, workspace, api):
    if openshift:
        become_openshift(api)
    containers = [container("app", "app"), container("root", "app", securityContext={"runAsUser": 0})]
    pod = pod_manifest(workspace, "p", containers, "workload", securityContext={"fsGroup": 65534})
    job = VOLCANO_JOB.manifest("j", spec={"tasks": [deployment(pod)["spec"]]})
    api.answers[VOLCANO_JOB.path("own")] = stored
    for spec in (
        workspace.create(pod)["spec"],
        workspace.create(deployment(pod))["spec"]["template"]["spec"],
        workspace.create(job)["spec"]["tasks"][0]["template"]["spec"],
    ):
        assert [each["securityContext"]["runAsUser"] for each in spec["containers"]] == [uid, 0]
        assert spec["securityContext"] == {"fsGroup": uid}
    own = plain_pod(securityContext={"runAsUser": 65534})
    assert workspace.create(own)["spec"]["containers"] == own["spec"]["containers"]


def test_openshift_leaves_the_pod_security_level_of_the_runs_namespace(workspace, api):
    become_openshift(api)
    namespaces = api.answers["/api/v1/namespaces"]
    api.answers["/api/v1/namespaces"] = lambda request: stored(request) if request.body else namespaces
    workspace.settings = Settings()
    workspace.open()
    (namespace,) = posted(api, "/api/v1/namespaces")
    assert namespace["metadata"]["labels"]["security.openshift.io/scc.podSecurityLabelSync"] == "false"


@pytest.mark.parametrize(("openshift", "selinux"), [(False, None), (True, {"type": "container_runtime_t"})])
def test_only_openshift_gets_the_updaters_selinux_type(openshift, selinux, workspace, api):
    """Other SELinux policies, such as Bottlerocket's, need not have that type."""
    if openshift:
        become_openshift(api)
    for kind in (kinds.CLUSTER_ROLE, kinds.CLUSTER_ROLE_BINDING):
        api.answers[kind.path()] = stored
    accounts = api.answers[kinds.SERVICE_ACCOUNT.path("own")]
    api.answers[kinds.SERVICE_ACCOUNT.path("own")] = lambda request: stored(request) if request.body else accounts
    run = Run(workspace, survey=Survey([], list), subjects=SUBJECTS)
    kubelet = SimpleNamespace(settings=SimpleNamespace(minor=30))
    target = SimpleNamespace(name="a", inspector=SimpleNamespace(kubelet_root="/var/lib/kubelet"), kubelet=kubelet)
    (updater,) = Updaters(run)._manifest(target, TopologyUpdater())["spec"]["containers"]
    assert updater["securityContext"].get("seLinuxOptions") == selinux


@pytest.mark.parametrize("openshift", [False, True])
def test_only_openshift_is_asked_for_the_privileged_scc(openshift, workspace, api):
    def review(request):
        return as_json({"status": {"allowed": json.loads(request.body)["spec"]["resourceAttributes"]["verb"] != "use"}})

    if openshift:
        become_openshift(api)
    api.answers[kinds.ACCESS_REVIEW.path()] = review
    expected = ["use securitycontextconstraints.security.openshift.io privileged"]
    assert missing_permissions(workspace.cluster) == (expected if openshift else [])


def waiting(reason, message="..."):
    return {"waiting": {"reason": reason, "message": message}}


def await_states(workspace, *states):
    """The states end where the time is up."""

    def until(pod, settled, _):
        for state in states:
            phase = "Running" if "running" in state else "Pending"
            now = pod | {"status": {"phase": phase, "containerStatuses": [{"name": "app", "state": state}]}}
            if settled(now):
                break
        return now

    workspace.cluster.until = until
    pod = plain_pod()
    pod["spec"]["nodeName"] = "a"
    return await_pod(workspace, pod)


LIMITED, BACKING_OFF, RUNNING = waiting("ErrImagePull", "429"), waiting("ImagePullBackOff"), {"running": {}}


def test_a_pull_that_fails_once_stops_nothing(workspace):
    assert is_running(await_states(workspace, LIMITED, BACKING_OFF, RUNNING))


@pytest.mark.parametrize("last", [BACKING_OFF, waiting("ContainerCreating")])
def test_a_pull_that_keeps_failing_is_an_error_of_its_node(last, workspace):
    with pytest.raises(SuiteError, match=r"^node a cannot pull app: 429") as error:
        await_states(workspace, LIMITED, last)
    assert not isinstance(error.value, BadInput)


def test_a_node_gets_its_time_for_an_image_once(workspace):
    for states in ([LIMITED], [LIMITED, RUNNING]):
        with pytest.raises(SuiteError, match="node a cannot pull app: 429"):
            await_states(workspace, *states)


def test_an_invalid_name_is_bad_input_at_once(workspace):
    with pytest.raises(BadInput, match="node a cannot pull app: bad name"):
        await_states(workspace, waiting("InvalidImageName", "bad name"), RUNNING)


@pytest.mark.parametrize(
    ("settings", "fields"),
    [({}, {}), ({"host_network": True}, {"hostNetwork": True}), ({"host_network": True, "namespace": "theirs"}, {})],
)
def test_pods_use_the_hosts_network_only_on_request_and_in_the_runs_own_namespace(settings, fields):
    assert any_network(SimpleNamespace(settings=Settings(**settings))) == fields
