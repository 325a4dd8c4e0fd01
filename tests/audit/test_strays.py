import pytest

from support.checks.strays import NO_STRAY, NO_STRAY_CONTAINER
from support.subjects.audit.node_view import view_of
from tests.audit.nodes import Node, causes, gaps

OLD = f"cri-containerd-{'ab' * 32}.scope"


def beside_du(node, name):
    return f"{node.cgroups['du'].rpartition('/')[0]}/{name}"


def started_as(node, pod, container="app"):
    node.mounts.append(f"{pod['metadata']['uid']} {container} {len(node.threads)}")


def test_a_healthy_node_has_none():
    node = Node()
    node.pod("web", cpu="200m", guaranteed=False)
    node.thread("systemd", "0-1", "/init.scope")
    node.thread("bash", "0-1", "/user.slice/user-0.slice/session-1.scope")
    node.thread("conmon", "0-1", beside_du(node, f"crio-conmon-{'ab' * 32}.scope"))
    node.thread("nested", "2-3", f"{node.cgroups['du']}/its-own")
    assert causes(NO_STRAY, node) == gaps(NO_STRAY, node) == []


@pytest.mark.parametrize("check", [NO_STRAY, NO_STRAY_CONTAINER])
def test_a_container_that_the_api_has_forgotten_is_not_taken_for_the_sandbox(check):
    node = Node()
    node.thread("old", "2-3", beside_du(node, OLD), started=50)
    started_as(node, node.du)
    (found,) = causes(check, node)
    assert found.startswith("the container app (ababababababa) in default/du is neither")
    assert found.endswith("may run on the pinned CPUs 2-3")


def test_a_second_sandbox_is_one():
    node = Node()
    node.thread("pause", "0-1", beside_du(node, OLD), started=50)
    assert [each.partition(" is ")[0] for each in causes(NO_STRAY, node)] == ["the sandbox ababababababa in default/du"]
    assert causes(NO_STRAY_CONTAINER, node) == []


def test_a_pod_that_the_api_has_forgotten_is_one_finding_with_its_time():
    node = Node()
    gone = node.pod("gone", cpus="0-11")
    node.thread("worker", "3", gone, ran=0.4)
    node.pods.remove(gone)
    (found,) = view_of(node.sampled()).findings
    assert (found.kind, found.lost) == ("unknown-pod", 0.4)
    assert found.remedy.endswith("`kill -9 5 6 7`")


def test_a_process_that_has_left_its_container_is_one():
    node = Node()
    node.thread("worker", "0-1", "/system.slice/tuned.service")
    started_as(node, node.du)
    (found,) = causes(NO_STRAY, node)
    assert found.startswith("default/du/app has processes outside its cgroup, in /system.slice/tuned.service")


@pytest.mark.parametrize(("name", "findings"), [(OLD, 0), ("handmade", 1)])
def test_only_what_a_runtime_may_be_starting_gets_time_to_settle(name, findings):
    node = Node()
    node.thread("new", "0-1", beside_du(node, name), started=999)
    assert len(view_of(node.sampled()).findings) == findings


@pytest.mark.parametrize(("init", "findings"), [("/init.scope", 1), ("/init", 0)])
def test_a_cgroup_that_is_no_unit_is_one_under_systemd(init, findings):
    node = Node()
    node.threads[0], kernel = ["init", "0-1", init, 0, 0, 1, 0, 0, 0, None], node.threads[0]
    node.threads.append(kernel)
    node.thread("miner", "0-1", "/mine")
    assert len(causes(NO_STRAY, node)) == findings
