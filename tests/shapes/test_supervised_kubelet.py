"""A kubelet that is no unit of its own, and whose files an agent writes, as under RKE2."""

import pytest

from tests.faults.causes import NODE
from tests.onlab import tools
from tests.onlab.runs import Command
from tests.onlab.tools import on_node, until
from tests.shapes import node_setups as setups

INPUT = "/etc/rancher/rke2/config.yaml"
STATE = """
    cat /proc/sys/kernel/random/boot_id /sys/devices/system/cpu/online /proc/sys/vm/nr_hugepages; pgrep -x kubelet
    find /etc/rancher /var/lib/rancher /etc/systemd/system /var/lib/nodespec -printf '%p %C@\\n' 2>&1 || true
"""


@pytest.fixture(scope="module", autouse=True)
def lab():
    with tools.lab(*setups.LEAN, "--supervised-kubelet"):
        yield


def test_it_is_audited_in_all_but_its_files(tmp_path):
    with setups.pinned_and_shared_pods():
        run = setups.assert_healthy(tmp_path / "healthy", setups.OF_PINNED_PODS)
        assert setups.having("not-run", run) >= setups.NEXT_START, run.output
        setups.keep("supervised")
        setups.assert_a_quota_is_found_and_mended(tmp_path / "damaged", "supervised_with_a_quota")


def test_no_scenario_changes_it_though_the_node_is_disposable(tmp_path):
    before = on_node(NODE, STATE)
    disruptive = Command(tmp_path / "disruptive", "nodespec", "run", "--tags=@restarts and @disruptive").finish()
    others = setups.scenarios(tmp_path / "others", "CPU-03/2", "CPU-08/1")
    assert on_node(NODE, STATE) == before
    assert set(disruptive.outcomes.values()) == {"not-run"}, disruptive.output
    assert others.outcomes == {"CPU-03/2": "passed", "CPU-08/1": "not-run"}, others.output


def test_an_input_that_would_stop_the_kubelet_does_not_pass(tmp_path):
    """The generated files still say what runs."""
    on_node(NODE, f"echo '- cpu-manager-policy=none' >> {INPUT}")
    try:
        setups.keep("supervised_with_another_policy")
        told, run = setups.forecast(tmp_path / "forecast"), setups.audit(tmp_path / "audit", "@AUDIT-06")
        on_node(NODE, "systemctl restart lab-agent")
        refusal = 'configured policy \\"none\\" differs from state checkpoint policy \\"static\\"'
        until(
            lambda: refusal in on_node(NODE, "journalctl -u lab-agent -o cat"),
            "the kubelet to refuse its checkpoint",
            60,
        )
    finally:
        on_node(NODE, f"sed -i '$d' {INPUT}; systemctl restart lab-agent")
    assert told["verdict"] == "unknown"
    assert not setups.having("passed", run), run.output
