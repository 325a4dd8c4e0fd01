"""The verdict on constructed nodes, and the command around it."""

import json
import subprocess
from pathlib import Path

import pytest

from nodespec.cli import parse
from nodespec.commands import forecast as command
from support.checks.base import Note
from support.checks.forecast import forecast_of
from support.checks.next_start import Answer, Proposal
from support.errors import BadInput
from support.kube.kinds import POD
from support.kubelet.defaults import HARD_EVICTION
from support.node.files import NodeFiles
from support.node.kubelet_host import KUBELET_HOST
from support.node.kubelet_install import DEFAULT_ROOT
from support.node.probe import SCRIPTS
from support.node.saved_reading import load, save
from tests.audit.nodes import CONFIG, HEAD, MIB, PROGRAM, Node
from tests.audit.offline import no_download  # noqa: F401
from tests.bundles.sources import must_gather, sosreport
from tests.standin.builders import workspace_on
from tests.standin.live_nodes import named, read_from, server_of

PLAIN = {"cpuManagerPolicyOptions": {}, "topologyManagerPolicy": "none", "memoryManagerPolicy": "None"}
EVICTION = {"evictionHard": {"memory.available": "100Mi"}}
CPU_STATE = f"{DEFAULT_ROOT}/cpu_manager_state"
WONT = "will-not-start"


def told(node, settings=None, version=None, validator=None):
    found = forecast_of(node.reading(), Proposal(settings or {}, version and (1, version, 0), validator))
    return found.verdict, "\n".join(found.reasons or found.notes)


def assert_told(found, verdict, text):
    assert found[0] == verdict and text in found[1], found


def test_a_healthy_node_is_safe_and_nothing_is_said_of_it():
    assert told(Node(**EVICTION)) == ("safe", "")


@pytest.mark.parametrize(
    ("change", "verdict", "text"),
    [
        ({"containerLogMaxFiles": 7}, "safe", "containerLogMaxFiles"),
        ({"featureGates": {"NodeSwap": True}}, "safe", "featureGates.NodeSwap"),
        ({"reservedSystemCPUs": "0-1,10-11"}, "safe", "reservedSystemCPUs"),
        ({"containerLogMaxFiles": 0}, WONT, "containerLogMaxFiles is 0, and must be at least 2"),
        ({"imageGCHighThresholdPercent": 70}, WONT, "is 80, and must be below imageGCHighThresholdPercent, 70"),
        ({"featureGates": {"NodeSwap": False}}, WONT, "has NodeSwap, which kubelet 1.34 has locked on"),
        ({"featureGates": {"MemoryQOS": True}}, WONT, "(did you mean MemoryQoS?)"),
        ({"cpuManagerPolicy": "Static"}, WONT, "must be one of static, none"),
        ({"cpuManagerPolicyOptions": {"align-by-socket": "false"}}, WONT, "gate CPUManagerPolicyAlphaOptions"),
        ({"cpuCFSQuotaPeriod": "10ms"}, WONT, "needs the feature gate CustomCPUCFSQuotaPeriod"),
        ({"reservedSystemCPUs": "0-"}, WONT, "no list of CPUs"),
        ({"reservedSystemCPUs": None}, WONT, "is static, which needs reserved CPUs"),
        ({"kubeReserved": {"memory": "1Gi"}}, WONT, "reservedMemory adds up to 104857600 bytes"),
        ({"kubeReserved": {"cpu": "lots"}}, WONT, "has cpu: lots, which is no quantity"),
        ({"evictionSoft": {"memory.available": "1Gi"}}, WONT, "evictionSoftGracePeriod does not"),
        ({"reservedSystemCPUs": "0-2"}, WONT, "stop the kubelet, remove the checkpoint"),
        ({"reservedSystemCPUs": "0-1,4-11"}, "drain", "default/du would be rejected with SMTAlignmentError"),
        ({"featureGates": {"MemoryQoS": True}}, "unknown", "a change of featureGates.MemoryQoS"),
        ({"cgroupDriver": "systemd"}, "unknown", "a change of cgroupDriver"),
        ({"port": 10251}, "unknown", "a change of port"),
        ({"evictionHard": {"memory.available": "100Mi", "nodefs.available": "50%"}}, "unknown", "nodefs.available"),
    ],
)
def test_a_change_has_one_verdict_whether_it_is_proposed_or_on_disk(change, verdict, text):
    node = Node(**EVICTION)
    assert_told(told(node, change), verdict, text)
    merged = {key: node.running.get(key, {}) | it if isinstance(it, dict) else it for key, it in change.items()}
    node.on_disk(**merged)
    node.files["config-file"] = f"500 {CONFIG}"
    assert_told(told(node), verdict, text)


def test_a_file_that_is_written_again_as_it_was_changes_nothing():
    node = Node(evictionHard=HARD_EVICTION, maxPods=110, failSwapOn=True, cgroupDriver="cgroupfs", syncFrequency="1m")
    node.on_disk(evictionHard=None, maxPods=None, failSwapOn=None, cgroupDriver=None, syncFrequency=None)
    node.files["config-file"] = f"500 {CONFIG}"
    assert told(node) == ("safe", "")


def test_a_file_that_was_moved_into_place_is_searched_for_removed_keys():
    node = Node(failSwapOn=False, **EVICTION)
    node.on_disk(failSwapOn=None)
    node.files |= {"start-swap": "/dev/sda2", "start-changed": f"50 500 {CONFIG}"}
    assert_told(told(node), WONT, "swap is on (/dev/sda2)")


def test_one_threshold_in_a_file_takes_the_place_of_all_the_defaults():
    node = Node(evictionHard=HARD_EVICTION)
    node.on_disk(evictionHard=None)
    assert_told(told(node, {"evictionHard": {"nodefs.available": "5%"}}), WONT, "must equal the 0 of kubeReserved")
    assert told(node, {"evictionHard": {"nodefs.available": "5%"}, "mergeDefaultEvictionSettings": True})[0] == "safe"


def test_a_flag_wins_over_what_is_proposed():
    node = Node()
    node.flags["max-pods"] = "110"
    assert_told(told(node, {"maxPods": -1}), "safe", "no effect, since the flag --max-pods overrides it")


@pytest.mark.parametrize(("used", "verdict"), [(100 * MIB, "safe"), (2**40, "unknown")])
def test_less_memory_for_pods_is_safe_only_if_they_use_less(used, verdict):
    node = Node(**PLAIN)
    node.tree["/kubepods.slice"]["memory.current"] = used
    assert told(node, {"kubeReserved": {"memory": "1Gi"}})[0] == verdict


@pytest.mark.parametrize(
    ("cpus", "policy", "verdict"),
    [
        ("6-9", "single-numa-node", "safe"),
        ("4-7", "best-effort", "safe"),
        ("4-7", "restricted", "drain"),
        ("4-10", "restricted", "safe"),
        ("4-10", "single-numa-node", "drain"),
    ],
)
def test_a_stricter_topology_policy_rejects_what_it_would_not_have_placed(cpus, policy, verdict):
    node = Node(**PLAIN)
    node.pod("wide", cpus)
    assert told(node, {"topologyManagerPolicy": policy})[0] == verdict


def test_a_device_on_another_numa_node_is_a_doubt():
    node = Node(**PLAIN)
    node.device(node.du, "0000:3b:02.0", 1)
    assert_told(told(node, {"topologyManagerPolicy": "restricted"}), "unknown", "would admit default/du")


def test_a_device_of_a_container_that_does_not_run_is_a_race():
    node = Node()
    node.device(node.du, "0000:3b:02.0", 0)
    assert told(node)[0] == "safe"
    node.stop(node.du)
    assert_told(told(node), "unknown", "before the device's plugin has registered")


def test_drain_is_not_said_of_a_kubelet_that_may_not_start():
    node = Node()
    node.pod("web", nodeSelector={"pool": "gone"})
    assert told(node)[0] == "drain"
    assert told(node, {"port": 1})[0] == "unknown"


@pytest.mark.parametrize(
    ("running", "flags", "release", "verdict", "text"),
    [
        ("v1.33.4", {}, 34, "safe", "upstream supports a new minor release only on a drained node"),
        ("v1.33.4", {"cloud-config": "/x"}, 34, WONT, "the flag --cloud-config is unknown to kubelet 1.34"),
        ("v1.30.3", {"cloud-provider": "gce"}, 31, WONT, "the flag --cloud-provider"),
        ("v1.33.4", {"of-a-vendor": "1"}, 34, "unknown", "whether kubelet 1.34 takes the flag --of-a-vendor"),
        ("v1.29.4", {}, 32, "drain", "would restart every one"),
        ("v1.34.3", {}, 33, "unknown", "the step from kubelet 1.34 to 1.33"),
        ("v1.34.3", {}, 35, "unknown", "the feature gates and the flags of kubelet 1.35 are not known"),
    ],
)
def test_another_release(running, flags, release, verdict, text):
    node = Node(version=running)
    node.flags |= flags
    assert_told(told(node, version=release), verdict, text)


@pytest.mark.parametrize(("stated", "verdict"), [(None, WONT), (False, "unknown")])
def test_from_1_35_on_cgroup_v1_must_be_allowed(stated, verdict):
    node = Node(failCgroupV1=False)
    node.on_disk(failCgroupV1=stated)
    node.files["start-cgroups"] = "1"
    assert (told(node)[0], told(node, version=35)[0]) == ("safe", verdict)


def test_a_gate_of_a_vendors_kubelet_is_not_held_against_it():
    node = Node(version="v1.33.4", featureGates={"OfAVendor": True})
    assert told(node, {"containerLogMaxFiles": 7})[0] == "safe"
    assert_told(told(node, version=34), "unknown", "takes feature gates that upstream's does not")


@pytest.mark.parametrize(
    ("files", "verdict", "text"),
    [
        ({"start-replaced": "v1.34.3"}, "safe", ""),
        ({"start-replaced": "v1.34.5"}, "safe", "is kubelet v1.34.5, which will start in place of the running v1.34.3"),
        ({"start-replaced": "\n"}, "unknown", "does not tell its version"),
        ({"start-present": None, "start-absent": PROGRAM}, WONT, f"{PROGRAM} is gone"),
        ({"start-unusable": "kubelet.service"}, WONT, "kubelet.service is masked"),
        ({"start-program": None}, "unknown", "which program will start"),
        ({"start-changed": "500 500 /etc/systemd/system/kubelet.service.d"}, "unknown", "its next flags may differ"),
        ({"start-clearing": "/etc/systemd/system/kubelet.service"}, "unknown", "removes a checkpoint at each start"),
        ({"start-cgroups": None}, "unknown", "what the kubelet checks of its host cannot be read"),
    ],
)
def test_the_program_and_its_unit(files, verdict, text):
    node = Node()
    node.files |= files
    assert_told(told(node), verdict, text)


@pytest.mark.parametrize(
    ("line", "verdict", "text"),
    [("present", "safe", ""), ("absent", WONT, "the path of --image-credential-provider-config is gone")],
)
def test_a_path_whose_flag_is_redacted(line, verdict, text):
    node = Node()
    node.flags["image-credential-provider-config"] = "(redacted)"
    assert_told(told(node), "unknown", "which the kubelet reads at its start")
    node.files[f"start-{line}"] = f"{node.files.get(f'start-{line}', '')}\n--image-credential-provider-config"
    assert_told(told(node), verdict, text)


class TestOtherPlatforms:
    def test_openshift_keeps_the_reserved_cpus_out_of_its_checkpoint(self):
        node = Node()
        state = {"policyName": "static", "defaultCpuSet": "4-11", "entries": node.entries}
        node.files[CPU_STATE] = json.dumps(state)
        assert_told(told(node), WONT, "lacks the online CPUs 0-1")
        node.object["status"]["capacity"]["management.workload.openshift.io/cores"] = "12000"
        assert told(node) == ("safe", "")
        assert forecast_of(load(save(node.reading())), Proposal()).verdict == "safe"

    @pytest.mark.parametrize("version", ["v1.36.0", "v1.37.0"])
    def test_a_pod_has_more_cpus_than_its_containers(self, version):
        node = Node(version=version, empty=True)
        uid = node.pod("du", "2")["metadata"]["uid"]
        older = {"policyName": "static", "defaultCpuSet": "0-1,6-11", "entries": node.entries}
        state = older | {"podEntries": {uid: {"cpuSet": "2-5"}}}
        node.files[CPU_STATE] = json.dumps(state if version == "v1.36.0" else older | {"data": json.dumps(state)})
        assert told(node) == ("safe", "")
        assert_told(told(node, {"reservedSystemCPUs": "0-1,5"}), WONT, "has the reserved CPU 5 pinned")

    def test_rke2_writes_the_files_anew(self):
        node = Node()
        folder = "/var/lib/rancher/rke2/agent/etc/kubelet.conf.d"
        node.config_files = {f"{folder}/00-rke2-defaults.conf": node.config_files[CONFIG]}
        node.flags, node.unit = {"config-dir": folder}, None
        assert_told(told(node), "unknown", "anew from /etc/rancher")

    def test_k3s_has_no_kubelet_of_its_own_and_is_still_told_what_would_stop_it(self):
        node = Node()
        node.flags = None
        assert_told(told(node), "unknown", "as under k3s")
        assert_told(told(node, {"topologyManagerPolicy": "single-numa"}), WONT, "must be one of")


class TestTheRealKubeletsWord:
    """What the forecast makes of it. tests/faults asks a real one."""

    def test_it_is_asked_only_about_something_new_and_gets_what_the_flags_leave(self):
        node, asked = Node(maxPods=17), []
        node.flags["max-pods"] = "17"

        def validator(*question):
            asked.append(question)
            return Note("none")

        assert told(node, validator=validator) == ("safe", "")
        told(node, {"maxPods": 5, "eventBurst": 3}, validator=validator)
        assert asked == [(34, HEAD | node.running | {"eventBurst": 3}, node.flags)]

    @pytest.mark.parametrize(("refuses_all", "verdict"), [(False, WONT), (True, "unknown")])
    def test_a_refusal_counts_unless_it_refuses_what_runs_too(self, refuses_all, verdict):
        def validator(minor, config, flags):
            return Answer("1.34.3", "no good" if refuses_all or "eventBurst" in config else None)

        assert_told(told(Node(), {"eventBurst": 3}, validator=validator), verdict, "no good")


class TestTheProbe:
    def read(self, root, *arguments):
        library = (SCRIPTS / "library.sh").read_text().replace("/proc/1/root", str(root))
        script = KUBELET_HOST.text.replace("/proc/[0-9]*", f"{root}/proc/[0-9]*")
        command = ["sh", "-c", library + script, "probe", "/state", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def test_it_finds_the_paths_and_the_version_on_the_disk_without_running_anything(self, tmp_path):
        flags = ["--kubeconfig", "/k.conf", "--tls_private_key_file=/hush", "--image-credential-provider-bin-dir=/bin/"]
        files = {
            "proc/7/comm": "kubelet\n",
            "proc/7/cgroup": "0::/system.slice/kubelet.service\n",
            "proc/7/cmdline": "\0".join(["/bin/kubelet", *flags, ""]),
            "bin/kubelet": "\0go1.25\0v1.35.2-eks-1\0",
            "k.conf": "users:\n- user:\n    client-key: /pki/key.pem\n    token: hush\n",
            "config.json": '{"x509":{"clientCAFile":"/k.conf"},"tlsCertFile": "/gone.crt"}',
            "etc/systemd/system/kubelet.service.d/a.conf": "[Service]\nExecStartPre=/bin/rm -f /cpu_manager_state\n",
        }
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        printed = self.read(tmp_path, "/config.json", "", "kubelet.service")
        host = KUBELET_HOST.of(NodeFiles(printed))
        assert (host.program, host.replaced_by, host.unusable) == ("/bin/kubelet", "v1.35.2-eks-1", ["/bin/kubelet"])
        assert {str(path) for path, has in host.present.items() if not has} == {
            *("/pki/key.pem", "--tls-private-key-file", "/gone.crt")
        }
        assert host.has("--image-credential-provider-bin-dir") and host.has("/k.conf") and "hush" not in printed
        assert host.clearing == ["/etc/systemd/system/kubelet.service.d/a.conf"]

    @pytest.mark.parametrize(
        ("content", "is_whole"),
        [
            (rb'{"data":"{\"env\":\"hush\\\"}","checksum":12}' + b"\n", True),
            (rb'{"data":"{\"env\":\"hush', False),
            (b'{"data":"","checksum":12}hush', False),
            (b'{"data":"","checksum":12}\0\0', False),
            (b"", False),
        ],
    )
    def test_it_tells_a_broken_state_and_prints_none_of_it(self, tmp_path, content, is_whole):
        (tmp_path / "state").mkdir()
        (tmp_path / "state/allocated_pods_state").write_bytes(content)
        printed, node = self.read(tmp_path), Node()
        node.files["start-state"] = NodeFiles(printed)["start-state"]
        assert "hush" not in printed
        assert told(node)[0] == ("safe" if is_whole else WONT)


@pytest.fixture
def run(monkeypatch, capsys):
    monkeypatch.delenv("NODESPEC_SETTINGS", raising=False)
    return lambda *arguments: (command.main(parse(["forecast", *map(str, arguments)])), capsys.readouterr().out)


def test_the_command_exits_with_0_only_if_all_are_safe(run, monkeypatch, tmp_path):
    nodes = {name: named(name, Node()) for name in ("worker-1", "b", "c")}
    nodes["b"].files["start-swap"] = "/swapfile"
    nodes["c"].files[CPU_STATE] = None
    server = server_of(nodes)
    read_from(nodes, monkeypatch.setattr)
    monkeypatch.setattr(command, "connect", lambda settings: workspace_on(server))
    (file := tmp_path / "change.yaml").write_text("eventBurst: 7\n")
    code, said = run("worker-1", f"--kubelet-config={file}")
    assert (code, said.splitlines()[0]) == (0, "worker-1: safe")
    assert "no real kubelet 1.34 has validated the settings: a unit test has none" in said
    code, said = run("-Dnodes=all", "-o", "json")
    verdicts = {each["name"]: (each["verdict"], len(each["reasons"])) for each in json.loads(said)["nodes"]}
    assert (code, verdicts) == (1, {"worker-1": ("safe", 0), "b": (WONT, 1), "c": ("unknown", 1)})
    assert server.names(POD) == ["du", "du-b", "du-c"]


@pytest.mark.parametrize("bundle", [sosreport, must_gather])
@pytest.mark.parametrize("change", ["eventBurst: 7", "reservedSystemCPUs: 0-1,11", "evictionHard: {pid.available: 5%}"])
def test_a_copy_of_a_healthy_node_is_unknown(run, tmp_path, bundle, change):
    (file := tmp_path / "change.yaml").write_text(change)
    code, said = run("--from", bundle(tmp_path / "bundle.tar", Node()), f"--kubelet-config={file}", "--kubernetes=1.34")
    assert (code, said.splitlines()[0]) == (1, "worker-1: unknown")


def test_a_sosreport_can_show_that_the_kubelet_would_not_start(run, tmp_path):
    (file := tmp_path / "change.yaml").write_text("reservedSystemCPUs: 0-2")
    code, said = run("--from", sosreport(tmp_path / "bundle.tar", Node()), f"--kubelet-config={file}")
    assert code == 1 and said.startswith("worker-1: will-not-start") and "has the reserved CPU 2 pinned" in said


def test_an_older_capture_is_not_safe(run):
    code, said = run("--from", Path(__file__).parents[1] / "bundles/format-1")
    assert code == 1 and said.startswith("worker-1: unknown") and "the bundle lacks what the kubelet checks" in said


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("maxPods: 5", [], "name a node"),
        ("maxPods: 5", ["--kubernetes=latest"], "--kubernetes takes a release such as 1.3"),
        ("a: [", [], "change.yaml:"),
        ("# nothing\nkind: KubeletConfiguration", [], "there is no setting in the file"),
        ("maxPods: 5\nmaxPods: 6", [], "change.yaml:2: maxPods is given twice"),
        ("maxPods: 5\nmaxpods: 6", [], "change.yaml:2: unknown name 'maxpods'; did you mean maxPods"),
        ("reservedSystemCPUs: 0", [], "change.yaml:1: reservedSystemCPUs: expected text in quotes"),
        ("maxPods: true", [], "maxPods: expected a whole number"),
        ("syncFrequency: 5", [], "syncFrequency: expected a duration"),
        ("kind: KubeletConfig\nmaxPods: 5", [], "change.yaml:1: kind: expected KubeletConfiguration"),
    ],
)
def test_bad_input_is_named_before_the_cluster_is_touched(run, tmp_path, text, arguments, message):
    (file := tmp_path / "change.yaml").write_text(text)
    with pytest.raises(BadInput, match=message):
        run(f"--kubelet-config={file}", *arguments)


@pytest.mark.parametrize(("pinned", "verdict"), [("10-11", "safe"), ("8-9", WONT)])
def test_the_model_tells_which_cpus_another_option_would_reserve(pinned, verdict):
    node = Node(empty=True, **PLAIN, reservedSystemCPUs="", kubeReserved={"cpu": "8"})
    node.pod("du", pinned)
    assert told(node, {"cpuManagerPolicyOptions": {"distribute-cpus-across-numa": "true"}})[0] == verdict


@pytest.mark.parametrize(("name", "verdict"), [("cpu_manager_state", "safe"), ("memory_manager_state", WONT)])
def test_only_the_cpu_manager_takes_a_checksum_of_0(name, verdict):
    node, path = Node(**EVICTION), f"{DEFAULT_ROOT}/{name}"
    node.files[path] = json.dumps(json.loads(node.printed()[path]) | {"checksum": 0})
    assert told(node)[0] == verdict


def with_init(node, cpu, memory):
    init = {"name": "init", "resources": {side: {"cpu": cpu, "memory": memory} for side in ("requests", "limits")}}
    uid = node.pod("du", "2-3", initContainers=[init])["metadata"]["uid"]
    node.memory["entries"][uid] = {"app": [{"numaAffinity": [0], "type": "memory", "size": 100 * MIB}]}
    node.entries[uid] |= {"init": "2-3"} if cpu == "2" else {}
    return node


@pytest.mark.parametrize(("cpu", "verdict"), [("2", "safe"), ("500m", "unknown")])
def test_the_cpus_of_an_init_container_tell_where_a_stricter_policy_puts_its_memory(cpu, verdict):
    node = with_init(Node(empty=True, topologyManagerPolicy="none", **EVICTION), cpu, "64Mi")
    assert told(node, {"topologyManagerPolicy": "restricted"})[0] == verdict


@pytest.mark.parametrize(("policy", "verdict"), [("best-effort", "safe"), ("restricted", "drain")])
def test_the_restricted_policy_lets_no_init_container_span_more_numa_nodes_than_it_must(policy, verdict):
    node = with_init(Node(empty=True, topologyManagerPolicy=policy, **EVICTION), "500m", "1200Mi")
    for state in node.memory["machineState"].values():
        state |= {"numberOfAssignments": 1, "cells": [0, 1]}
    assert told(node)[0] == verdict
