"""The Thens about a node's own configuration, and the profile that prints them."""

import json
from types import SimpleNamespace

import pytest

from support.errors import NotRun, SuiteError
from support.node.kubelet_settings import KubeletSettings
from support.run.feature_file import read_feature
from support.subjects.pools import matchers, tables
from support.subjects.pools.configuration import EVERY_GIVEN_NODE, NodeConfiguration
from support.subjects.pools.matchers import Pages
from support.subjects.pools.profile import profile_of
from support.vocabulary import needs_of, registry
from tests.audit.nodes import Node
from tests.engine.specification import scenarios
from tests.standin.builders import api_server, node, run_on


def configured(cmdline="ro nohz_full=2-11", pages=(16, 16), advertised="64Mi", labels=(), annotations=(), **settings):
    machine = Node(empty=True, **settings)
    machine.files["/proc/cmdline"] = cmdline
    for numa_node, count in enumerate(pages):
        machine.huge_pages(numa_node, count)
    obj = node("a", labels=labels, annotations=annotations, capacity={"hugepages-2Mi": advertised})
    target = SimpleNamespace(
        name="a",
        node=obj,
        refresh=lambda: None,
        topology=machine.topology,
        kubelet=SimpleNamespace(original_settings=KubeletSettings.of(obj, machine.running)),
        inspector=SimpleNamespace(containers_and=lambda probes: machine.printed()),
    )
    return NodeConfiguration(target)


def found(matcher, configuration):
    return [each.text for each in matcher.judge(configuration).findings]


@pytest.mark.parametrize(
    ("path", "text", "same"),
    [
        ("reservedSystemCPUs", "0,1", True),
        ("reservedSystemCPUs", "0", False),
        ("cpuManagerPolicyOptions.full-pcpus-only", "true", True),
        ("cpuManagerPolicyOptions", "{full-pcpus-only: true}", True),
        ("cpuManagerPolicyOptions", "{}", False),
        ("evictionHard.memory.available", "1024Mi", True),
        ("cpuManagerReconcilePeriod", "1m", True),
        ("cpuManagerReconcilePeriod", "60", False),
        ("memoryManagerPolicy", "static", False),
        ("topologyManagerScope", "container", True),
        ("protectKernelDefaults", "false", True),
        ("featureGates.MemoryQoS", "false", False),
        ("kubeReserved.cpu", "(not set)", True),
        ("cpuManagerPolicy", "(not set)", False),
    ],
)
def test_a_setting_is_compared_by_what_it_means(path, text, same):
    configuration = configured(evictionHard={"memory.available": "1Gi"}, cpuManagerReconcilePeriod="1m0s")
    assert matchers.has_kubelet_settings({path: text}).matches(configuration) == same


def test_a_misspelt_setting_does_not_pass_as_not_set():
    with pytest.raises(SuiteError, match=r"did you mean kubeReserved\?"):
        found(matchers.has_kubelet_settings({"kubeReservd": "(not set)"}), configured())


@pytest.mark.parametrize(
    ("cmdline", "wanted", "findings"),
    [
        ("nohz-full=2-3", "nohz_full", []),
        ("nohz_full=2-3 nohz_full=4", "nohz_full=2-3", ["a has the kernel argument nohz_full=4, not nohz_full=2-3"]),
        ("hugepagesz=1G hugepagesz=2M", "hugepagesz=1G", []),
        ("nohz=on -- nohz_full=2", "nohz_full", ["a lacks the kernel argument nohz_full"]),
    ],
)
def test_only_the_kernel_arguments_in_force_count(cmdline, wanted, findings):
    assert found(matchers.has_kernel_arguments([wanted]), configured(cmdline)) == findings


def test_huge_pages_are_counted_on_each_numa_node_and_must_be_advertised():
    each = matchers.has_huge_pages([Pages("2Mi", 16, True, "each")])
    assert found(each, configured()) == []
    assert found(each, configured(pages=(32, 0))) == ["a has 0 huge pages of 2Mi on NUMA node 1, not at least 16"]
    assert found(each, configured(advertised="0")) == ["a has 64 MiB of hugepages-2Mi, and its kubelet advertises 0 B"]
    assert not matchers.has_huge_pages(tables.pages_in([{"size": "1Gi", "pages": "1"}])).matches(configured())


def test_a_label_from_the_runs_own_nfd_is_not_the_nodes():
    key = "feature.node.kubernetes.io/memory-numa"
    annotations = {"nfd.node.kubernetes.io/feature-labels": "memory-numa"}
    assert key in configured(labels={key: "true"}, annotations=annotations).labels
    annotations["nodespec.test/changes"] = json.dumps({"format": 1, "run": "r", "nfd_master": True})
    assert key not in configured(labels={key: "true"}, annotations=annotations).labels


def test_a_kubelet_that_another_run_has_changed_is_not_judged():
    record = {"format": 1, "run": "other", "kubelet": {"unit": "kubelet.service", "root": "/k", "files": []}}
    with pytest.raises(NotRun, match="a has a kubelet that run other has reconfigured"):
        run_on(api_server(node("a", annotations={"nodespec.test/changes": json.dumps(record)}))).place(EVERY_GIVEN_NODE)


def failing_scenarios(profile, configuration):
    scenarios()  # It loads the steps.
    failed = []
    for scenario in read_feature(str(profile)).walk_scenarios():
        (step,) = scenario.steps
        assert needs_of(scenario) == list(EVERY_GIVEN_NODE)
        world = SimpleNamespace(target=configuration.target, perform=lambda run: run())
        try:
            registry.find_match(step).func(SimpleNamespace(world=world, table=step.table))
        except AssertionError:
            failed.append(scenario.name)
    return failed


GOOD = {"cmdline": 'root=UUID=1 k3s.token=hush a|b acpi_osi="Windows 10" nohz_full=2-11', "labels": {"pool": "x"}}


@pytest.mark.parametrize(
    ("difference", "failed"),
    [
        ({}, []),
        (
            {"cmdline": GOOD["cmdline"].replace("=1 ", "=2 "), "labels": {"pool": "x", "kubernetes.io/hostname": "b"}},
            [],
        ),
        ({"cmdline": GOOD["cmdline"] + " nosmt"}, ["Kernel arguments"]),
        ({"topologyManagerScope": "pod"}, ["Kubelet settings"]),
        ({"featureGates": {"MemoryQoS": True}}, ["Kubelet settings"]),
        ({"pages": (32, 0)}, ["Huge pages"]),
        ({"labels": {"pool": "y"}}, ["Labels"]),
    ],
)
def test_a_profile_fails_on_a_node_that_differs_and_on_no_other(tmp_path, difference, failed):
    (tmp_path / "profile.feature").write_text(profile := profile_of(configured(**GOOD)))
    assert "hush" not in profile
    assert failing_scenarios(tmp_path / "profile.feature", configured(**GOOD | difference)) == failed
