import json
from dataclasses import replace

import pytest

from lab.shape.like import read_shape
from support.report.view import Views
from support.report.view_terminal import print_view
from support.subjects.audit.node_view import view_of
from tests.audit.nodes import Node
from tests.cpu.machines import HYBRID, MEMORY_ONLY_NODE, server
from tests.report.builders import render_html, report, result
from tests.standin.inspector import SYSTEM


def for_pod(node, pod):
    return view_of(replace(node.sampled(), only_pod=pod["metadata"]["uid"]))


def test_a_healthy_node_has_no_finding_and_nothing_unread():
    view = view_of(Node().sampled())
    assert (view.findings, view.notes, view.unread) == ([], [], [])


def test_an_empty_checkpoint_is_one_finding_and_one_gap():
    node = Node()
    path = "/var/lib/kubelet/cpu_manager_state"
    node.files[path] = "\n"
    view = view_of(node.sampled())
    assert [each.offender for each in view.findings] == [path]
    assert view.unread == [f"{path} is empty, so the kubelet would exit at its next start"]


def test_a_pod_gets_its_own_causes_with_the_worst_first():
    node = Node()
    node.cgroup_file(node.pod("other", "4-5"), "cpu.max", "1000 100000")
    node.thread("cron", "0-11", "/system.slice/cron.service")
    node.thread("agent", "0-11", "/system.slice/agent.service", ran=0.1, cpu=4)
    node.thread("ptp4l", "3", "/system.slice/ptp.service", policy=1, ran=0.2)
    node.interrupt(30, "eth0-rx-1", "2", rate=5)
    node.cgroup_file(node.du, "cpuset.mems.effective", "1")
    view = for_pod(node, node.du)
    offenders = ["ptp.service", "interrupt 30 (eth0-rx-1)", "default/du/app", "cron.service", "agent.service"]
    assert [each.offender for each in view.findings] == offenders
    assert [each.name for each in view.threads] == ["ptp4l"]
    assert (view.may_run[0].cpus, view.may_run[0].names) == ([2, 3], ["cron.service", "agent.service"])


def test_a_pod_that_is_not_pinned_is_told_of_its_throttling():
    node = Node()
    web = node.pod("web")
    node.rates[node.cgroups["web"]] |= {"cpu.stat:nr_throttled": 4, "cpu.stat:throttled_usec": 300_000}
    (found,) = for_pod(node, web).findings
    assert found.evidence == "was throttled in 8 periods during 2.0 s, for 30.0% of the time"


def test_what_a_starting_pod_causes_is_a_note():
    node = Node()
    node.pod("web", cpus="0-1,4-11")
    node.pod("new", "4-5", started=999)
    view = view_of(node.sampled())
    assert view.findings == [] and view.notes[0].endswith("but has only just started")


def test_a_container_that_cannot_be_seen_is_unread(capsys):
    node = Node()
    node.stop(node.du)
    print_view(for_pod(node, node.du))
    assert "No findings in what could be read" in capsys.readouterr().out


def test_secrets_on_the_kernels_command_line_stay_on_the_node():
    node = Node(empty=True)
    node.files["/proc/cmdline"] = "ro k3s.token=abc ignition.config=https://a:b@host/x isolcpus=2-3"
    assert view_of(node.reading()).kernel_arguments == [
        "ro",
        "k3s.token=(redacted)",
        "ignition.config=(redacted)",
        "isolcpus=2-3",
    ]


def test_a_node_of_256_cpus_fits_a_terminal(capsys):
    node = Node(server(cores=64), empty=True)
    for number in range(1, 41):
        node.pod(f"du-{number}", f"{2 * number}-{2 * number + 1}", sandbox="0-255")
        node.thread("daemon", "0-255", f"/system.slice/unit-{number}.service", ran=0.01, cpu=number)
        node.interrupt(30 + number, f"eth0-rx-{number}", str(number + 1), rate=9)
    print_view(view_of(node.sampled()))
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 120
    assert len(lines) < 260


def test_the_report_has_the_picture_and_keeps_names_as_text():
    node = Node()
    node.huge_pages(1, 16)
    node.device(node.du, "0000:3b:02.0", 0)
    node.thread("<b>x", "2", node.du, ran=0.5)
    page = render_html(report(result(), views=[view_of(node.sampled(), judged=False)]))
    for text in ("16 of 16 free (2Mi)", "0000:3b:02.0", "nohz_full=2-N", "&lt;b&gt;x"):
        assert text in page


def saved(folder, *nodes):
    (folder / "node.json").write_text(
        Views(format=1, nodes=[view_of(each.reading()) for each in nodes]).model_dump_json()
    )
    return folder / "node.json"


@pytest.mark.parametrize(
    ("topology", "shape"),
    [
        (HYBRID, "1 socket, 1 NUMA node, 1 L3 cache, 2 cores of 2 threads and 4 cores of 1 thread, siblings such as"),
        (MEMORY_ONLY_NODE, "3 NUMA nodes (1 without CPUs)"),
    ],
)
def test_the_lab_takes_a_nodes_shape_from_the_json(tmp_path, topology, shape):
    assert shape in str(read_shape(saved(tmp_path, Node(topology), Node(topology))))


def test_the_lab_keeps_offline_cpus_and_caches(tmp_path):
    node = Node()
    node.files[f"{SYSTEM}/cpu/online"] = "0-10"
    for cpu in range(11):
        node.files[f"{SYSTEM}/cpu/cpu{cpu}/cache/index3/shared_cpu_list"] = f"{cpu & ~1}-{cpu | 1}"
    shape = str(read_shape(saved(tmp_path, node)))
    assert "6 L3 caches" in shape and shape.endswith("CPU 11 offline")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:99], "Invalid JSON"),
        (lambda text: json.dumps({"format": 2, "nodes": []}), "format: "),
        (lambda text: json.dumps({"format": 1, "nodes": []}), "has no node"),
        (lambda text: text.replace('"number":11,', '"number":99999999,'), "must have CPUs below 8192"),
    ],
)
def test_the_lab_refuses_other_json(tmp_path, change, cause):
    path = saved(tmp_path, Node())
    path.write_text(change(path.read_text()))
    with pytest.raises(ValueError, match=cause):
        read_shape(path)


def test_the_lab_refuses_nodes_that_differ(tmp_path):
    with pytest.raises(ValueError, match="which differ"):
        read_shape(saved(tmp_path, Node(), Node(HYBRID)))
