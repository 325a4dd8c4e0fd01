"""What --cri, --kubeadm and --supervised-kubelet make of a node."""

import tomllib
from pathlib import Path

import pytest

from lab.build.debian import Debian
from lab.build.tarball import Link
from lab.control import controlplane, kubeadm, nodefiles, pki
from lab.errors import LabError
from lab.guest import crio
from lab.network import LabNode
from lab.options import Options
from tests.lab.test_options import parse


def tree(*arguments):
    return nodefiles.tree(LabNode(1), parse(*arguments), pki.Authority(), {}, "")


def crio_runtime(**options):
    return tomllib.loads(crio.crio_config(Options(cri="crio", **options)))["crio"]["runtime"]


@pytest.mark.parametrize(
    ("arguments", "chosen"),
    [
        ("--cri=containerd", ("debian-13", "runc")),
        ("--cri=crio", ("debian-14", "crun")),
        ("--cri=crio --system=debian-13 --runtime=runc", ("debian-13", "runc")),
    ],
)
def test_each_container_runtime_has_defaults_under_which_a_node_is_healthy(arguments, chosen):
    options = parse(*arguments.split())
    assert (options.system, options.runtime) == chosen


def test_both_of_crios_handlers_follow_the_runtime_and_the_cgroup_driver():
    found = crio_runtime(runtime="crun", cgroup_driver="cgroupfs")
    assert (found["default_runtime"], found["cgroup_manager"]) == ("crun", "cgroupfs")
    handlers = {name: (each["runtime_path"], each["monitor_cgroup"]) for name, each in found["runtimes"].items()}
    assert handlers == dict.fromkeys(["crun", "high-performance"], ("/usr/bin/crun", "pod"))


@pytest.mark.parametrize(("reserved", "shared"), [("0", "0"), ("0-1,6", "6"), (None, ""), ("0;1", "")])
def test_crio_shares_only_a_cpu_that_the_kubelet_reserves(reserved, shared):
    assert crio_runtime(kubelet_config={"reservedSystemCPUs": reserved})["shared_cpuset"] == shared


def test_kubeadm_gets_a_node_without_keys_or_settings():
    files = tree("--kubeadm")
    assert [name for name in files if name.startswith(("etc/kubernetes", "var/lib"))] == ["etc/kubernetes/manifests"]


def test_kubeadm_is_told_the_release_and_the_users_settings():
    options = Options(kubeadm=True, kubernetes="1.33.4", kubelet_config={"maxPods": 20})
    _, cluster, kubelet = kubeadm.init_config(options, "token")
    assert (cluster["kubernetesVersion"], kubelet["maxPods"]) == ("v1.33.4", 20)
    assert "tlsCertFile" not in kubelet


@pytest.mark.parametrize("joined", [False, True])
def test_the_api_server_verifies_kubelets_unless_they_sign_their_own_certificates(joined):
    programs = dict.fromkeys(["kube-apiserver", "kube-controller-manager", "kube-scheduler"], Path())
    flags = controlplane.commands(Options(kubeadm=joined), programs, Debian(Path()))["kube-apiserver"]
    assert ("--kubelet-certificate-authority=keys/ca.crt" in flags) != joined
    assert ("--enable-bootstrap-token-auth=true" in flags) == joined


def test_an_isolated_node_is_confined_before_its_agent_starts_the_kubelet():
    files = tree("--supervised-kubelet", "--isolated", "--cri=crio")
    assert not [name for name in files if "kubelet.service" in name or "containerd" in name]
    assert files["etc/systemd/system/lab-agent.service.requires/lab-isolation.service"] == Link(
        "../lab-isolation.service"
    )
    assert "Wants=crio.service" in files["etc/systemd/system/lab-agent.service"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--kubeadm --supervised-kubelet", "each start the kubelet in their own way"),
        ("--kubeadm --kubernetes=1.30.4", "--kubeadm needs Kubernetes 1.31 or later"),
        ("--cri=crio --gvisor", "--gvisor runs only under containerd"),
        ("--crio-version=1.34.1", "--crio-version .* needs --cri crio"),
        ("--crio-mirror=http://127.0.0.1", "--crio-mirror .* needs --cri crio"),
        ("--cri=crio --crio-version=1.29.0", "the lab needs CRI-O 1.30 or later"),
    ],
)
def test_options_that_do_not_go_together_are_refused(arguments, message):
    with pytest.raises(LabError, match=message):
        parse(*arguments.split())


@pytest.mark.parametrize(("program", "option"), [("crio", "--cri crio"), ("kubeadm", "--kubeadm")])
def test_binaries_that_the_lab_would_not_use_are_refused(tmp_path, program, option):
    (tmp_path / program).touch(0o755)
    with pytest.raises(LabError, match=f"would use nothing in .*: {program} needs {option}"):
        parse(f"--binaries={tmp_path}")
    assert parse(f"--binaries={tmp_path}", *option.split()).binaries == tmp_path
