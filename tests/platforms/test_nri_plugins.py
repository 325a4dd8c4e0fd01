"""The NRI plugins topology-aware and balloons. The readings are of a lab node with v0.14.0 and its charts' policies.

du asks for 2 CPUs, mixed for 1500m, and hidden for 2 with its hyperthreads hidden. web and idle are not guaranteed.
"""

import json
import os
import re
from dataclasses import replace

import pytest

from support.checks.pinning import PINNED
from support.errors import NotRun
from support.node.pinners import PINNERS
from support.node.restore import require_restorable
from support.subjects.audit.diagnosis import diagnose
from tests.admission.machines import container as asking
from tests.audit.audits import audit
from tests.audit.nodes import Node
from tests.node.test_restore import node_with
from tests.platforms.judging import (
    NO_MANAGERS,
    annotate,
    assert_healthy,
    audited,
    container,
    edited,
    findings,
    forecast,
    give,
    pins,
    probed,
    recorded,
    told,
    unread,
    with_cpuset,
)
from tests.standin.builders import run_on
from tests.standin.live_nodes import read_from, server_of

BOTH = pytest.mark.parametrize("plugin", ["topology_aware", "balloons"])
STATE = "var/lib/nri-resource-policy"


def with_balloons(node, **cpus):
    """Give a constructed node the plugin, which has given these pods these CPUs."""
    ids = {name: re.findall(r"[0-9a-f]{64}", node.cgroups[name])[0] for name in cpus}
    lines = (f'{ids[name]} "state":3 "cpus":"{each}"' for name, each in cpus.items())
    node.files |= {
        "nri-policy": '"PolicyName":"balloons"',
        "nri-container": "\n".join(lines),
        "pinner": "nri-resource-po",
    }
    for pod in (pod for pod in node.pods if pod["metadata"]["name"] in cpus):
        give(node, pod, cpus[pod["metadata"]["name"]])
    return node


def unmanaged(**settings):
    node = Node(empty=True, **NO_MANAGERS, **settings)
    node.du, node.web = node.pod("du", cpu=2), node.pod("web")
    return node


@pytest.mark.parametrize(
    ("plugin", "cpus"),
    [
        ("topology_aware", {"du": ("8-9", ""), "hidden": ("6", ""), "mixed": ("2", "1,3-5")}),
        ("balloons", {"du": ("10-11", ""), "hidden": ("8", "")}),
    ],
)
def test_a_healthy_node_has_its_pinned_containers_and_no_finding(plugin, cpus):
    assert pins(recorded(plugin)) == cpus
    assert_healthy(recorded(plugin))


@BOTH
def test_the_audit_of_its_capture_passes(plugin, tmp_path):
    outcomes = audited(recorded(plugin), tmp_path)
    assert outcomes.keys() == {"passed", "not-run"}
    assert outcomes["passed"] == {f"AUDIT-{number:02}" for number in (1, 4, 6, 7, 8, 9, 10)}


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("topology_aware_moved", "du/app is 4-5, and the record of the NRI plugin topology-aware makes it 6-7"),
        ("balloons_shared", "web/app is 0-11, and the record of the NRI plugin balloons makes it 1-3"),
    ],
)
def test_a_cpuset_that_was_written_by_hand_fails_with_the_plugins_remedy(name, evidence, tmp_path):
    assert told(recorded(name))[0] == f"AUDIT-09 cpuset.cpus of default/{evidence}"
    assert findings(recorded(name))[0].remedy.startswith(
        "recreate the pod whose cpuset is wrong, so that the NRI plugin"
    )
    assert audited(recorded(name), tmp_path)["failed"] >= {"AUDIT-01", "AUDIT-09"}


@BOTH
@pytest.mark.parametrize("name", ["du", "hidden", "mixed", "web", "idle"])
@pytest.mark.parametrize("cpus", ["0", "0-11"])
def test_no_containers_cpuset_can_be_changed_unnoticed(plugin, name, cpus):
    found = told(with_cpuset(recorded(plugin), name, cpus))
    assert any(each.startswith(f"AUDIT-09 cpuset.cpus of default/{name}/app is {cpus},") for each in found)


@BOTH
def test_memory_nodes_are_judged_by_the_record(plugin):
    reading = recorded(plugin)
    scope = re.escape(reading.cgroup_of(container(reading, "du")))
    (found,) = told(edited(reading, rf"({scope}\t[^\n]*?\bcpuset.mems=)1", r"\g<1>0"))
    assert re.fullmatch("AUDIT-09 cpuset.mems of default/du/app is 0, and the record of the NRI .* makes it 1", found)


def test_what_has_started_while_the_plugin_was_down_is_found():
    found = findings(recorded("topology_aware_down"))
    assert [each.behaviour for each in found] == ["AUDIT-04", "AUDIT-01", "AUDIT-01", "AUDIT-01"]
    assert found[0].evidence.endswith("because it started while the NRI plugin topology-aware did not run")
    assert all(each.remedy.startswith("start the NRI plugin topology-aware") for each in found)


def test_a_plugin_that_chooses_cpus_and_sets_none_pins_nothing():
    found = findings(recorded("topology_aware_without_pin_cpu"))
    assert [(each.behaviour, each.remedy) for each in found] == [("AUDIT-04", "turn on its pinCPU")] * 2


def test_the_weight_that_an_edit_of_the_policy_takes_from_reserved_containers_is_found():
    assert told(recorded("topology_aware_edited")) == [
        "AUDIT-09 cpu.weight of kube-system/plugin/app is 1, and its CPU request of 100m makes it 4"
    ]


def test_a_hidden_hyperthread_is_nobody_elses():
    shared = [
        each.victims
        for each in findings(replace(recorded("topology_aware"), isolated=True))
        if each.kind == "shared-core"
    ]
    assert shared == [["default/mixed/app"]]


class TestACacheThatIsOutOfDate:
    def changed(self, plugin, name, cpus):
        reading = with_cpuset(recorded(plugin), name, cpus)
        return edited(reading, r"(?m)^pinner\t", f"nri-newer\t{container(reading, name).id}\npinner\t")

    def test_a_shared_container_may_have_other_shared_cpus(self):
        assert_healthy(self.changed("balloons", "web", "1-5"))

    def test_but_no_pinned_one(self):
        (found,) = told(self.changed("balloons", "web", "1-3,10"))
        assert found == "AUDIT-01 default/du/app has CPUs 10-11, and default/web/app may run on CPU 10 too"

    def test_a_balloons_pinned_container_is_not_passed(self):
        assert "saves that only when it next creates a container" in unread(self.changed("balloons", "du", "9-11"))[0]

    def test_topology_aware_has_a_current_record_of_exclusive_cpus(self):
        assert told(self.changed("topology_aware", "du", "10-11"))[0].endswith("topology-aware makes it 8-9")


def test_a_container_in_a_balloon_with_another_is_not_pinned():
    (found,) = findings(with_balloons(unmanaged(), du="2-5", web="2-5"))
    assert found.evidence.endswith("because the NRI plugin balloons has given it a pool that others have too")
    assert "preferNewBalloons" in found.remedy


def test_one_whose_pod_has_asked_to_share_is_a_note():
    node = with_balloons(unmanaged(), du="0-1", web="0-1")
    annotate(node.du, {"prefer-reserved-cpus.resource-policy.nri.io/container.app": "true"})
    assert_healthy(node)
    assert any("as its annotations or its namespace ask" in each for each in diagnose(node.sampled())[1])
    assert list(PINNED.examines(node.reading())) == []


def test_a_balloon_that_is_smaller_than_the_request_is_found():
    node = with_balloons(unmanaged(), du="2", web="3-11")
    node.isolated = False
    assert told(node) == ["AUDIT-01 default/du/app has CPU 2, and it was allocated 2 CPUs"]


def test_under_the_static_policy_the_plugins_record_excuses_nothing():
    found = [each for each in findings(recorded("balloons_under_static")) if each.behaviour == "AUDIT-09"]
    assert "is 10-11, and the kubelet's checkpoint makes it 2-3" in [each.evidence for each in found]
    assert all(each.remedy.startswith("the NRI plugin balloons writes cpusets too") for each in found)


def test_the_state_of_a_plugin_that_was_removed_counts_for_nothing():
    node = with_balloons(unmanaged(), du="0-11", web="0-11")
    node.files |= {"pinner": None, "nri-container": f'{"c" * 64} "state":3 "cpus":"2-3"'}
    assert [each.remedy for each in findings(node)] == ["drain the node, and set cpuManagerPolicy to static"]


def test_a_live_audit_takes_the_node_and_reads_it_once_more(monkeypatch):
    counts = []
    for node in (Node(), with_balloons(unmanaged(), du="2-3", web="4-11")):
        readings, _ = read_from({"worker-1": node}, monkeypatch.setattr)
        results = audit(run_on(server_of({"worker-1": node})))
        assert {results[case].outcome for case in ("AUDIT-01/1", "AUDIT-04/1", "AUDIT-10/1")} == {"passed"}
        counts.append(readings["worker-1"])
    assert counts[1] <= counts[0] + 1


@BOTH
@pytest.mark.parametrize("asks", [asking("app", 2), {"name": "app", "resources": {"requests": {"cpu": "1"}}}])
def test_fit_cannot_tell(plugin, asks, fit):
    answer = fit(recorded(plugin), asks)
    assert (answer["copies"], answer["reason"]) == (None, "unknown") and "the NRI plugin" in answer["detail"]


@BOTH
def test_the_forecast_works_and_does_not_advise_the_static_policy(plugin):
    assert forecast(recorded(plugin)) == ("safe", "")
    verdict, reasons = forecast(recorded(plugin), cpuManagerPolicy="static", reservedSystemCPUs="0")
    assert verdict == "will-not-start" and "keep cpuManagerPolicy none" in reasons and "remove" not in reasons


def test_no_scenario_reconfigures_its_kubelet():
    with pytest.raises(NotRun, match="runs the NRI plugin"):
        require_restorable(node_with("0-11", more={"pinner": "nri-resource-po"}))


def test_the_probe_takes_only_ids_states_and_cpusets_from_the_cache(tmp_path):
    cpu = {"shares": {"value": 2048}, "cpus": "2-3", "mems": "0"}
    more = {"labels": {"cpus": "9"}, "env": ['KEY=hush "cpu":{"cpus":"7"}'], "linux": {"resources": {"cpu": cpu}}}
    cache = {"Containers": {"ab": {"Ctr": {"id": "ab", "state": 3} | more}}, "PolicyName": "balloons"}
    files = {f"{STATE}/cache": json.dumps(cache, separators=(",", ":")), "proc/7/comm": "nri-resource-po\n"}
    probed(PINNERS, tmp_path, files | {f"{STATE}/containers/ab/resources.sh": 'EXCLUSIVE_CPUS="2-3"\nALL_MEMS="0"\n'})
    os.utime(tmp_path / STATE / "cache", (0, 0))
    assert probed(PINNERS, tmp_path, {}).dump.splitlines() == [
        'nri-policy\t"PolicyName":"balloons"',
        'nri-container\tab "state":3 "cpus":"2-3" "mems":"0"',
        "nri-newer\tab",
        'nri-export\tab EXCLUSIVE_CPUS="2-3"',
        "pinner\tnri-resource-po",
    ]
