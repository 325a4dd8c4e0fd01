"""Nodes that the real kubeadm has joined, and upgrades."""

import subprocess
import time

import pytest
import yaml

from lab import catalog, shell
from lab.build import binaries
from lab.options import Options
from lab.state import State
from tests.faults import restarts
from tests.faults.causes import DU, NODE, container, running, undone_by
from tests.onlab import tools
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import objects, on_node, until
from tests.shapes import node_setups as setups

LOGIN = "/var/lib/kubelet/pki/kubelet-client-current.pem"
OLD, NEW = "1.33.4", Options.kubernetes
RESTART_SECONDS = 15  # The API shows a restarted container at most this long after the kubelet has admitted its pod.


@pytest.fixture(scope="class", params=["containerd", "crio"])
def cri(request):
    with tools.lab(*setups.LEAN, "--kubeadm", *(setups.crio_options() if request.param == "crio" else ())):
        yield request.param


class TestAJoinedNode:
    def test_it_has_no_finding_until_its_certificate_is_gone(self, cri, tmp_path):
        with setups.pinned_and_shared_pods():
            setups.assert_healthy(tmp_path / "healthy", setups.OF_PINNED_PODS | setups.NEXT_START)
            setups.keep(f"kubeadm_{cri}")
            with undone_by('mv "$1" /root/login', 'mv /root/login "$1"', LOGIN):
                setups.keep(f"kubeadm_{cri}_without_its_certificate")
                (found,) = setups.findings(tmp_path / "show")
                run = setups.audit(tmp_path / "audit", "@AUDIT-06")
                outcome = restarts.restart()
            assert restarts.restart().verdict == "safe"
        assert LOGIN in found["offender"], found
        assert setups.having("failed", run) == {"AUDIT-06/1"}, run.output
        assert outcome.verdict == "will-not-start"

    def test_scenarios_change_its_kubelet_and_put_kubeadms_files_back(self, cri, tmp_path):
        files = "cd /var/lib/kubelet; cat config.yaml kubeadm-flags.env; systemctl cat kubelet"
        before = on_node(NODE, files)
        run = setups.scenarios(tmp_path, "CPU-21/1", "HOST-04/1")
        assert set(run.outcomes.values()) == {"passed"}, run.output
        assert on_node(NODE, files) == before


@pytest.fixture
def old_node():
    """Its control plane has the new release already, as after `kubeadm upgrade apply`."""
    with tools.lab(*setups.LEAN, "--kubeadm", f"--kubernetes={OLD}", f"--next-kubelet={NEW}"):
        assert version() == on_node(NODE, "kubeadm version -o short").strip() == f"v{OLD}"
        yield


def version():
    return objects(f"node/{NODE}")[0]["status"]["nodeInfo"]["kubeletVersion"]


def upgrade_all_but_the_running_kubelet():
    with binaries.gather(NEW, None, names=binaries.KUBEADM)["kubeadm"].open("rb") as file:
        subprocess.run(shell.command(State(), NODE, ["sh", "-c", "cat > /usr/bin/kubeadm"]), stdin=file, check=True)
    on_node(NODE, 'kubeadm upgrade node; mv "$1" /usr/bin/kubelet', catalog.NEXT_KUBELET)


def test_pinned_pods_keep_their_cpus_through_an_upgrade_as_was_forecast(old_node, tmp_path):
    with setups.pinned_and_shared_pods():
        before, cpus = restarts.containers(), DU.cpus
        planned = setups.forecast(tmp_path / "planned", f"--kubernetes={NEW}")
        upgrade_all_but_the_running_kubelet()
        installed = setups.forecast(tmp_path / "installed")
        assert restarts.restart(before).verdict == planned["verdict"] == "safe", planned
        until(lambda: version() == f"v{NEW}", "the new version")
        time.sleep(RESTART_SECONDS)
        assert restarts.outcome_since(before).verdict == "safe"
        assert DU.cpus == DU.checkpointed == cpus == "2-3"
        assert setups.findings(tmp_path / "after") == []
    # kubeadm 1.34 moves the runtime's socket out of the flags, and the forecast does not work out new flags.
    (doubt,) = installed["reasons"]
    assert installed["verdict"] == "unknown" and "kubeadm-flags.env was written" in doubt


def test_an_upgrade_undoes_an_edit_of_the_nodes_own_file_and_the_forecast_tells(old_node, tmp_path):
    edited = yaml.safe_dump(restarts.config() | {"reservedSystemCPUs": "11"})
    tools.give_kubelet(NODE, edited)
    with running("du", container(resources=guaranteed("8"))):
        assert DU.cpus == "0-7"
        planned = setups.forecast(tmp_path / "planned", f"--kubernetes={NEW}")
        upgrade_all_but_the_running_kubelet()
        setups.keep("kubeadm_upgraded_over_an_edit")
        installed = setups.forecast(tmp_path / "installed")
        outcome = restarts.restart()
        restarts.write_config(restarts.config() | {"reservedSystemCPUs": "11"})
        assert restarts.restart().verdict == "safe"
    assert installed["verdict"] == outcome.verdict == "will-not-start"
    assert "has the reserved CPU 0 pinned" in installed["reasons"][0]
    assert planned["verdict"] == "unknown" and "which differs in reservedSystemCPUs." in planned["reasons"][0]
