"""The script that takes a capture from a root shell, run on this machine's kernel under a root of the test's own."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from support import redaction
from support.bundles import shell_capture
from support.bundles.bundle import open_bundle
from support.errors import NotCaptured
from support.flags import kernel_words
from tests.audit.nodes import Node
from tests.bundles.archives import Link, write

CONFIG = """\
# hush1
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodURLHeader:
  cpuManagerPolicy:
  - hush2
staticPodURL: https://host/hush3
cpuManagerPolicy: none  # hush4
reservedMemory:
- numaNode: 0
  limits: {memory: 100Mi}
token: hush5
"""
DROP_IN = {
    "kind": "KubeletConfiguration",
    "staticPodURLHeader": {"a": ['hush6"},', "x"], "cpuManagerPolicy": ["hush7"]},
    "kubeReserved": {"cpu": "1", "memory": "1Gi"},
}
UNIT = """\
[Service]
Environment="ARGS=--config=/etc/k/config.yaml --bootstrap-token hush8"
EnvironmentFile=-/etc/default/kubelet
# ExecStart=/usr/bin/kubelet --cpu-manager-policy=static
ExecStart=/usr/bin/kubelet $ARGS \\
    --config-dir /etc/k/d --manifest-url=https://host/hush9 $MORE
"""
ARGUMENTS = (
    'ro isolcpus=managed_irq,2-N rootpw=hush10 url=https://u:hush11@h/x a="b hush12 c" rd.luks.key=hush13 '
    f"b=c,password=hush14 c=hush15{'Ab1' * 12} iommu.passthrough=1 u:hush16@host --token hush17 -- hush18"
)


def script_under(root):
    """The machine's own id and sleep would make the test depend on its user, and wait."""
    text = shell_capture.script(2, 2).replace("/proc/1/root", str(root))
    return "id() { echo 0; }\nsleep() { :; }\n" + text


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    """The kubelet is down, since its checkpoint is of another policy."""
    folder = tmp_path_factory.mktemp("shell")
    files = {
        "sys": Link("/sys"),
        "proc": Link("/proc"),
        "usr/lib/systemd/system/kubelet.service": UNIT,
        "etc/default/kubelet": "MORE=--root-dir=/data/kubelet --topology-manager-policy=restricted",
        "etc/k/config.yaml": CONFIG,
        "etc/k/d/10.conf": json.dumps(DROP_IN),
        "data": Link("/mnt/data"),
        "mnt/data/kubelet/cpu_manager_state": '{"policyName":"static","defaultCpuSet":"0"}',
    }
    (folder / "capture.sh").write_text(script_under(write(folder / "root", files)))
    command = ["sh", "capture.sh", "node.tgz", "--reserved-cpus=0"]
    subprocess.run(command, cwd=folder, check=True, env={"PATH": os.environ["PATH"], "TMPDIR": str(folder)})
    return folder / "node.tgz"


def test_it_has_the_kubelets_settings_from_its_unit_and_files(taken):
    (source,) = open_bundle(taken).nodes.values()
    settings = source.settings
    assert (settings.policy, settings.topology_policy, settings.reserved_list) == ("none", "restricted", {0})
    assert (settings.reserved_memory(0, "memory"), settings.config["kubeReserved"]["cpu"]) == (100 * 2**20, "1")
    with pytest.raises(NotCaptured, match="staticPodURL"):
        settings.config.get("staticPodURL")


def test_it_says_why_the_kubelet_does_not_start(taken, show):
    view = show(taken)
    assert view["findings"][-1]["evidence"].startswith("is of the policy static, and the next one is none")
    assert view["findings"][-1]["offender"] == "/mnt/data/kubelet/cpu_manager_state"
    assert len(view["cpus"]) == os.cpu_count() and view["sample_seconds"] is not None


def test_it_has_the_tuning(taken):
    (source,) = open_bundle(taken).nodes.values()
    path = "/proc/sys/vm/stat_interval"
    assert source.tuning(path).text(path) == Path(path).read_text().strip()


def test_it_has_no_secret_and_leaves_nothing_else(taken):
    with tarfile.open(taken) as archive:
        assert not any(b"hush" in archive.extractfile(each).read() for each in archive if each.isfile())
    assert sorted(path.name for path in taken.parent.iterdir()) == ["capture.sh", "node.tgz", "root"]


def test_it_redacts_at_least_the_kernel_arguments_that_the_command_does(tmp_path):
    assert "hush" not in " ".join(map(str, redaction.command_line(kernel_words(ARGUMENTS)[:4])))
    script = script_under(tmp_path)
    function = script[script.index("redacted() {") : script.index("\nflag() {")]
    command = ["sh", "-c", f"secret_words=$1\n{function}\nredacted", "sh", redaction.SECRET_WORDS]
    said = subprocess.check_output(command, input=f"/proc/cmdline\t{ARGUMENTS}\n", text=True)
    assert "hush" not in said
    assert {"ro", "isolcpus=managed_irq,2-N", "rootpw=(redacted)", "iommu.passthrough=1"} <= set(said.split())


@pytest.mark.parametrize(("arguments", "message"), [([], "Usage: "), (["capture.sh"], "exists already")])
def test_it_overwrites_nothing(taken, arguments, message):
    done = subprocess.run(["sh", "capture.sh", *arguments], cwd=taken.parent, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr


def as_the_script_prints(path, node):
    reading = node.sampled()
    files = {
        shell_capture.INDEX: '{"format": 1}',
        "probes": " ".join(probe.name for probe in shell_capture.CAPTURED_PROBES),
        "reading": reading.files.dump,
        "kubelet/root": reading.kubelet_root,
        "pods": "\n".join(f"ran_du-0_{uid}" for uid in reading.pods_by_uid),
    }
    return write(path, files | {f"tally-{number}": each.dump for number, each in enumerate(reading.tallies)})


def test_its_containers_are_named_and_their_time_is_judged(tmp_path, show):
    node = Node()
    node.mounts.append(f"{node.du['metadata']['uid']} app {len(node.threads)}")
    node.thread("ptp4l", "3", "/system.slice/ptp.service", policy=1, ran=0.3)
    view = show(as_the_script_prints(tmp_path / "c.zip", node))
    assert [(each["kind"], each["victims"]) for each in view["findings"]] == [("stolen-time", ["ran/du-0/app"])]


def test_with_nothing_pinned_its_isolated_cpus_are_judged(tmp_path, show):
    node = Node(empty=True)
    node.pod("web")
    node.thread("ptp4l", "3", "/system.slice/ptp.service", ran=0.3)
    view = show(as_the_script_prints(tmp_path / "c.zip", node))
    assert [(each["kind"], each["victims"]) for each in view["findings"]] == [("host-thread", ["the isolated CPUs"])]
