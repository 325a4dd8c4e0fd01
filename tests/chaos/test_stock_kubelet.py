"""A node as most are: CPU policy none, which never reconciles, a period of 10 s, and somebody else's pods."""

from contextlib import ExitStack

import pytest
import yaml

from tests.chaos.aftermath import await_recovery, expire_leases
from tests.onlab.runs import Command, only
from tests.onlab.strangers import guaranteed, stranger
from tests.onlab.tools import KUBELET_CONFIG, give_kubelet, on_node

pytestmark = pytest.mark.usefixtures("containers", "nothing_changes")
NODE = "worker-1"
NOT_STOCK = ("cpuManagerPolicy", "cpuManagerReconcilePeriod", "reservedSystemCPUs")
RESOURCES = {"best-effort": {}, "burstable": {"requests": {"cpu": "100m"}}, "guaranteed": guaranteed("500m")}


@pytest.fixture(scope="module")
def containers(bystander):
    original = on_node(NODE, 'cat "$1"', KUBELET_CONFIG)
    stock = {key: value for key, value in yaml.safe_load(original).items() if key not in NOT_STOCK}
    with ExitStack() as stack:
        stack.callback(await_recovery, NODE)
        stack.callback(give_kubelet, NODE, original)
        give_kubelet(NODE, yaml.safe_dump(stock))
        yield [stack.enter_context(stranger(name, NODE, resources)) for name, resources in RESOURCES.items()]


def test_other_peoples_containers_get_every_cpu_back(tmp_path, containers):
    run = Command(tmp_path, "behave", "--tags=@CPU-07", only(NODE))
    run.await_moment(lambda: not containers[0].cpus.startswith("0"), "a narrower cpuset")
    assert run.finish().outcomes == {"CPU-07/1": "passed"}, run.output
    assert run.code == 0, run.output
    on_node(NODE, "systemctl daemon-reload")  # This applies again whatever cpuset systemd remembers.
    assert [container.cpus for container in containers] == ["0-11"] * 3


def test_clean_gives_them_back_too(tmp_path, containers):
    run = Command(tmp_path / "run", "behave", "--tags=@CPU-02", only(NODE))
    run.await_moment(lambda: containers[0].cpus != "0-11", "a narrower cpuset")
    run.process.kill()
    run.finish()
    expire_leases()
    clean = Command(tmp_path / "clean", "nodespec", "clean").finish()
    assert clean.code == 0, clean.output
    assert [container.cpus for container in containers] == ["0-11"] * 3


def test_a_cpuset_that_something_else_has_set_is_not_overwritten(tmp_path):
    with stranger("confined", NODE) as confined:
        on_node(NODE, 'echo 4-5 > "$1/cpuset.cpus"', confined.cgroup)
        run = Command(tmp_path, "behave", "--tags=@CPU-02", only(NODE)).finish()
        assert confined.cpus == "4-5"
    assert "could not put back: default/confined/app has CPUs 4-5" in run.results["CPU-02/1"]["reason"]


def test_the_audit_names_the_policy_that_leaves_a_pod_unpinned(tmp_path):
    with stranger("unpinned", NODE, guaranteed("1")):
        run = Command(tmp_path, "behave", "--tags=@AUDIT-01", only(NODE)).finish()
    assert run.outcomes == {"AUDIT-01/1": "not-run"}
    assert "none, so it pins nothing, though pod default/unpinned asks" in run.results["AUDIT-01/1"]["reason"]
    assert run.report["nodes"] == []
