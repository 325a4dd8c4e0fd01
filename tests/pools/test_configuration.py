"""The Thens about a node's own configuration, and the profile that prints them."""

import json
from types import SimpleNamespace

import pytest

from support.engine.planner import Planner
from support.errors import BadInput, NotRun, SuiteError
from support.facts.configuration import NodeConfiguration
from support.facts.huge_pages import has_huge_pages
from support.facts.kernel_arguments import has_kernel_arguments, lacks_kernel_argument
from support.facts.kubelet_settings import has_kubelet_settings
from support.facts.profile import FACTS, profile_of
from support.kubelet.settings import KubeletSettings
from support.node.tuning import Tuning
from support.run.feature_file import read_feature
from support.subjects.pools.needs import EVERY_GIVEN_NODE
from support.vocabulary import needs_of, registry
from tests.audit.nodes import Node
from tests.engine.specification import scenarios
from tests.standin.builders import api_server, node, run_on


def configured(
    cmdline="ro nohz_full=2-11", pages=(16, 16), advertised="64Mi", labels=(), annotations=(), info=(), **settings
):
    machine = Node(empty=True, **settings)
    machine.files["/proc/cmdline"] = cmdline
    for numa_node, count in enumerate(pages):
        machine.huge_pages(numa_node, count)
    obj = node("a", labels=labels, annotations=annotations, capacity={"hugepages-2Mi": advertised}, **dict(info))
    target = SimpleNamespace(
        name="a",
        node=obj,
        refresh=lambda: None,
        lacks=frozenset(),
        require=lambda part: None,
        topology=machine.topology,
        kubelet=SimpleNamespace(original_settings=KubeletSettings.of(obj, machine.running)),
        inspector=SimpleNamespace(read=lambda *probes: machine.printed(), tuning=lambda *_: Tuning("")),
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
        ("cpuManagerReconcilePeriod", "1s", False),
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
    assert has_kubelet_settings([{"setting": path, "value": text}]).matches(configuration) == same


def test_a_misspelt_setting_does_not_pass_as_not_set():
    with pytest.raises(SuiteError, match=r"did you mean kubeReserved\?"):
        found(has_kubelet_settings([{"setting": "kubeReservd", "value": "(not set)"}]), configured())


@pytest.mark.parametrize(
    ("cmdline", "wanted", "findings"),
    [
        ("nohz-full=2-3", "nohz_full", []),
        ("idle=poll idle=halt", "idle=poll", ["a has the kernel argument idle=halt, not idle=poll"]),
        ("nohz_full=2-3 nohz_full=4", "nohz_full=4", ["a has the kernel argument nohz_full=2-3, not nohz_full=4"]),
        ("isolcpus=2 isolcpus=managed_irq,3", "isolcpus=2 isolcpus=managed_irq,3", []),
        ("intel_iommu=on intel_iommu=sm_on", "intel_iommu=on", []),
        ("intel_iommu=on intel_iommu=sm_on", "intel_iommu=sm_on,on", []),
        ("intel_iommu=on,sm_on", "intel_iommu=on", []),
        (
            "intel_iommu=on intel_iommu=off",
            "intel_iommu=on",
            ["a has the kernel argument intel_iommu=off, not intel_iommu=on"],
        ),
        ("iommu=pt iommu=nopt", "iommu=pt", ["a has the kernel argument iommu=nopt, not iommu=pt"]),
        ("isolcpus=managed_irq,2,3 nohz_full=2,3", "isolcpus=managed_irq,2-3 nohz_full=2-3", []),
        ("isolcpus=2", "isolcpus=managed_irq,2", ["a has the kernel argument isolcpus=2, not isolcpus=managed_irq,2"]),
        ("idle=poll", "idle=(not set)", ["a has the kernel argument idle=poll"]),
        ("nosmt", "nosmt=(not set)", ["a has the kernel argument nosmt"]),
        ("hugepagesz=1G hugepagesz=2M", "hugepagesz=1G", []),
        ("nohz=on -- nohz_full=2", "nohz_full", ["a lacks the kernel argument nohz_full"]),
    ],
)
def test_only_the_kernel_arguments_in_force_count(cmdline, wanted, findings):
    assert found(has_kernel_arguments([{"argument": wanted}]), configured(cmdline)) == findings


@pytest.mark.parametrize(
    ("unwanted", "passes"),
    [("idle=poll", False), ("idle", False), ("idle=halt", True), ("nosmt", True), ("intel_iommu=sm_on", False)],
)
def test_a_kernel_argument_can_be_ruled_out(unwanted, passes):
    assert lacks_kernel_argument(unwanted).matches(configured("idle=halt idle=poll intel_iommu=on,sm_on")) == passes


def matcher_of(title, row):
    fact = next(each for each in FACTS if each.title == title)
    return fact.matcher([dict(zip(fact.columns.required, row.split(" | "), strict=True))])


ORDINARY = {
    "cmdline": "default_hugepagesz=1G hugepages=16 nosmt",
    "labels": {"gpus": "8", "driver": "550.54.15", "role": ""},
    "info": {"kernelVersion": "6.12.9-amd64", "osImage": "Ubuntu 22.04.3 LTS", "kubeletVersion": "v1.34.3-eks-7308294"},
    "maxPods": 110,
    "evictionHard": {"memory.available": "1Gi", "nodefs.available": "10%"},
    "cpuManagerReconcilePeriod": "1m0s",
}


@pytest.mark.parametrize(
    ("title", "key", "passing", "failing"),
    [
        ("Versions", "kernel | ", "at least 6.6;6.12;6;at most 6.12;6.12.9-amd64;(any)", "at least 6.13;6.1;(not set)"),
        ("Versions", "kernel | ", "from 6.6 to 6.12;one of 5.14, 6.12", "from 6.1 to 6.11;one of 6.1, (not set)"),
        ("Labels", "other | ", "one of a, (not set)", "one of a, b;from 1 to 2"),
        ("Kubelet settings", "maxPods | ", "from 100 to 250;one of 110, 250", "from 1 to 109;one of 1, at least 111"),
        ("Huge pages", "2Mi | ", "from 32 to 64;one of 16, 32", "from 33 to 64;one of 1, 2"),
        ("Processors", "online CPUs | ", "one of 0-3, 0-5,6-11", "one of 4, 8"),
        ("Kernel arguments", "nosmt hugepages=16 default_hugepagesz=", "one of 2M, 1G;from 1G to 2G", "one of 2M, 4M"),
        ("Kernel arguments", "hugepages=16 default_hugepagesz=1G nosmt idle=", "one of poll, (not set)", "one of a, b"),
        ("Versions", "kubelet | ", "1.34;v1.34;1.34.3;at least v1.9", "1.3;v1.34.3;exactly 1.34;at most 1.33"),
        ("Versions", "runtime | ", "1.7;containerd://1.7;at least containerd 1.6", "at least cri-o://1.0;2"),
        ("Versions", "os | ", "Ubuntu 22.04;at least Ubuntu 20.04", "Debian 22.04;Ubuntu"),
        ("Labels", "gpus | ", "8;at least 4;at most 10;(any)", "at least 10;(not set)"),
        ("Labels", "driver | ", "at least 550.9;at least 535", "550.54;at least 550.100"),
        ("Labels", "role | ", ";(any)", "at least 0;(not set)"),
        ("Labels", "other | ", "(not set)", ";(any);at most 5"),
        ("Kubelet settings", "maxPods | ", "110;at least 100;at most 110;(any)", "at least 250;(not set)"),
        ("Kubelet settings", "cpuManagerReconcilePeriod | ", "at least 10s;at most 1m;at most 1h30m", "at most 10s"),
        ("Kubelet settings", "evictionHard.memory.available | ", "at least 500Mi", "at most 1G;at least 5%"),
        ("Kubelet settings", "evictionHard.nodefs.available | ", "at least 5%", "at least 15%;at least 1"),
        ("Kubelet settings", "kubeReserved.cpu | ", "(not set)", "(any);at most 2"),
        (
            "Kernel arguments",
            "nosmt hugepages=16 default_hugepagesz=",
            "1G;at least 1024M;(any)",
            "at most 2M;(not set)",
        ),
        ("Kernel arguments", "nosmt hugepages=at least 8 default_hugepagesz=1G idle=", "(not set)", "(any);poll"),
        ("Huge pages", "2Mi | ", "32;at least 32;at most 32;(any)", "at most 31;(not set)"),
        ("Huge pages", "1Gi | ", "0;(not set)", "(any)"),
        ("Processors", "cores | ", "6;at least 4;(any)", "at most 4;(not set)"),
        ("Processors", "online CPUs | ", "0-11;0-5,6-11;12;at least 12", "0;0-5;at least 16"),
    ],
)
def test_every_table_takes_the_same_forms(title, key, passing, failing):
    forms = dict.fromkeys(passing.split(";"), True) | dict.fromkeys(failing.split(";"), False)
    assert {form: matcher_of(title, key + form).matches(configured(**ORDINARY)) for form in forms} == forms


@pytest.mark.parametrize(
    ("title", "row", "cause"),
    [
        ("Versions", "kernel | >= 6.6", "write a value, at least X"),
        ("Versions", "kernel | 6.6 or later", "write a value, at least X"),
        ("Versions", "kernel | at least new", "a bound ends with its numbers"),
        ("Versions", "kernel | from 6.12 to 6.6", "no value is in that range"),
        ("Versions", "kernel | one of 6.6 or 6.12", "put a comma and a space between the choices"),
        ("Versions", "kernel | from 6.6", "write a value, at least X"),
        ("Versions", "kubelet | 1.34.x", "write a version such as 1.34"),
        ("Labels", "pool | (unset)", "write a value, at least X"),
        ("Labels", "pool | a or b", "a label's value has"),
        ("Labels", "pool | at least telco", "it is not a number"),
        ("Kubelet settings", "cpuManagerPolicy | at least 1", "its values have no order"),
        ("Kubelet settings", "cpuManagerPolicy | not none", "write a value, at least X"),
        ("Kubelet settings", "cpuManagerReconcilePeriod | 60", "it is a duration"),
        ("Kubelet settings", "failSwapOn | yes", "it is true or false"),
        ("Kubelet settings", "staticPodURL | (redacted)", "write a value, at least X"),
        ("Kernel arguments", "idle=(not there)", "write a value, at least X"),
        ("Kernel arguments", "idle (not set)", "is not a kernel argument"),
        ("Kernel arguments", "no idle=poll", "is not a kernel argument"),
        ("Kernel arguments", "hugepages>=16", "is not a kernel argument"),
        ("Kernel arguments", "hugepages=more than 16", "is not a kernel argument"),
        ("Kernel arguments", "isolcpus=at least 2-3", "it is not a number or a size"),
        ("Kernel arguments", "rootpw=(redacted)", "write a value, at least X"),
        ("Huge pages", "2Mi | many", "it is not a whole number"),
        ("Processors", "cores | at least 1.5", "it is not a whole number"),
    ],
)
def test_a_form_that_a_table_cannot_take_is_refused_without_a_node(title, row, cause):
    with pytest.raises(BadInput, match=cause):
        matcher_of(title, row)


def test_huge_pages_are_counted_on_each_numa_node_and_must_be_advertised():
    each = has_huge_pages([{"size": "2Mi", "pages": "at least 16", "NUMA node": "each"}])
    assert found(each, configured()) == []
    assert found(each, configured(pages=(32, 0))) == ["a has 0 huge pages of 2Mi on NUMA node 1, not at least 16"]
    assert found(each, configured(advertised="0")) == ["a has 64 MiB of hugepages-2Mi, and its kubelet advertises 0 B"]
    assert not has_huge_pages([{"size": "1Gi", "pages": "1"}]).matches(configured())


def test_a_label_from_the_runs_own_nfd_is_not_the_nodes():
    key = "feature.node.kubernetes.io/memory-numa"
    annotations = {"nfd.node.kubernetes.io/feature-labels": "memory-numa"}
    assert key in configured(labels={key: "true"}, annotations=annotations).labels
    annotations["nodespec.test/changes"] = json.dumps({"format": 1, "run": "r", "nfd_master": True})
    assert key not in configured(labels={key: "true"}, annotations=annotations).labels


def test_a_kubelet_that_another_run_has_changed_is_not_judged():
    record = {"format": 1, "run": "other", "kubelet": {"unit": "kubelet.service", "root": "/k", "files": []}}
    with pytest.raises(NotRun, match="a has a kubelet that run other has reconfigured"):
        Planner(
            run_on(api_server(node("a", annotations={"nodespec.test/changes": json.dumps(record)}))), EVERY_GIVEN_NODE
        ).place()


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


GOOD = {
    "cmdline": 'root=UUID=1 k3s.token=hush rootpw=hush a|b acpi_osi="Windows 10" x=(y) pci=a,b',
    "labels": {"pool": "x"},
}


@pytest.mark.parametrize(
    ("difference", "failed"),
    [
        ({}, []),
        (
            {"cmdline": GOOD["cmdline"].replace("=1 ", "=2 "), "labels": {"pool": "x", "kubernetes.io/hostname": "b"}},
            [],
        ),
        ({"cmdline": GOOD["cmdline"] + " nosmt"}, ["Kernel arguments"]),
        ({"cmdline": GOOD["cmdline"].replace("hush", "other")}, []),
        ({"cmdline": GOOD["cmdline"].replace("rootpw=hush", "")}, ["Kernel arguments"]),
        ({"cmdline": GOOD["cmdline"] + " pci=c"}, ["Kernel arguments"]),
        ({"info": {"kernelVersion": "6.1.0-rt"}}, ["Versions"]),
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


def test_a_profile_leaves_out_the_labels_that_differ_on_every_node():
    own = {
        "alpha.eksctl.io/instance-id": "i-0abc",
        "nvidia.com/gfd.timestamp": "1700000000",
        "doks.digitalocean.com/node-id": "f00",
        "topology.k8s.aws/network-node-layer-3": "nn-1",
        "example.com/asset": "4c4c4544",
    }
    shared = {
        "node.kubernetes.io/instance-type": "m5",
        "doks.digitalocean.com/node-pool-id": "b0",
        "example.com/chip": "x",
    }
    profile = profile_of(configured(labels=own | shared, info={"machineID": "4c4c4544"}))
    assert [key for key in own | shared if key in profile] == list(shared)
