import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from support.errors import NotRun
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import KubeletSettings

WHOLE, STRICT = "full-pcpus-only", "strict-cpu-reservation"
NUMA, CORES = "distribute-cpus-across-numa", "distribute-cpus-across-cores"
SOCKET, CACHE = "align-by-socket", "prefer-align-cpus-by-uncorecache"
QUOTA_GATE = "DisableCPUQuotaWithExclusiveCPUs"
MINORS = range(30, 38)


def kubelet(*options, minor=34, **config):
    stock = {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0", "evictionHard": {"memory.available": "100Mi"}}
    stock["cpuManagerPolicyOptions"] = dict.fromkeys(options, "true")
    return KubeletSettings(stock | config, (1, minor, 0))


def static(*options, **more):
    return KubeletRequirement(policy="static", options=dict.fromkeys(options, True), **more)


@pytest.mark.parametrize(
    ("requirement", "present"),
    [
        (KubeletRequirement(), kubelet(WHOLE, topologyManagerPolicy="restricted")),
        (static(), kubelet(reservedSystemCPUs="2,14")),
        (static(), kubelet(cpuManagerPolicyOptions={WHOLE: "false"})),
        (static(WHOLE, any_other_option=True), kubelet(WHOLE, STRICT)),
        (KubeletRequirement(policy="static", options={WHOLE: None}), kubelet(WHOLE)),
        (static(reservation="list"), kubelet(reservedSystemCPUs="2,14")),
        (static(reservation=frozenset({0, 1})), kubelet(reservedSystemCPUs="1,0")),
        (static(reservation="amount"), kubelet(reservedSystemCPUs="", systemReserved={"cpu": "1500m"})),
        (static(quotas=True, quota_period=100000, quota_gate=True), kubelet()),
    ],
)
def test_settings_that_fit_are_left_alone(requirement, present):
    assert requirement.changes(present) == {}


def test_a_later_wish_wins_and_options_merge():
    merged = static(WHOLE, NUMA, quotas=True) | KubeletRequirement(options={WHOLE: False}, quotas=False)
    assert merged == KubeletRequirement(policy="static", options={WHOLE: False, NUMA: True}, quotas=False)


def test_an_option_that_is_not_named_goes_off():
    assert static(WHOLE).changes(kubelet(STRICT)) == {"cpuManagerPolicyOptions": {STRICT: None, WHOLE: "true"}}


def test_policy_none_takes_no_option_not_even_one_that_is_off():
    present = kubelet(cpuManagerPolicyOptions={WHOLE: "true", STRICT: "false"})
    assert KubeletRequirement(policy="none", any_other_option=True).changes(present) == {
        "cpuManagerPolicy": "none",
        "cpuManagerPolicyOptions": {WHOLE: None, STRICT: None},
    }


@pytest.mark.parametrize(
    ("requirement", "present", "left"),
    [
        (static(WHOLE, any_other_option=True), kubelet(CORES, STRICT), {WHOLE, STRICT}),
        (static(NUMA, any_other_option=True), kubelet(CACHE, WHOLE), {NUMA, WHOLE}),
        (static(any_other_option=True, topology_policy="single-numa-node"), kubelet(SOCKET, WHOLE), {WHOLE}),
    ],
)
def test_any_other_option_is_not_one_that_would_stop_the_kubelet(requirement, present, left):
    assert present.changed(requirement.changes(present)).options == left


@pytest.mark.parametrize(
    ("option", "stages"),
    [(WHOLE, "++++++++"), (NUMA, "aaa+++++"), (STRICT, "--a+++++"), (CACHE, "--aa++++"), (CORES, "-aaaaaaa")],
)
def test_an_option_is_missing_then_alpha_then_plain_from_1_30_to_1_37(option, stages):
    plain = {"cpuManagerPolicyOptions": {option: "true"}}
    for minor, stage in zip(MINORS, stages, strict=True):
        if stage == "-":
            with pytest.raises(NotRun, match=f"older than 1.3[12], which brought {option}"):
                static(option).changes(kubelet(minor=minor))
        else:
            gate = {"featureGates": {"CPUManagerPolicyAlphaOptions": True}} if stage == "a" else {}
            assert static(option).changes(kubelet(minor=minor)) == plain | gate


@pytest.mark.parametrize("minor", [30, 31, 32])
@pytest.mark.parametrize("on", [True, False])
def test_a_kubelet_is_not_given_the_quota_gate_before_it_knows_it(minor, on):
    assert KubeletRequirement(quota_gate=on).changes(kubelet(minor=minor)) == {}


@pytest.mark.parametrize("minor", [33, 34, 35, 36])
def test_the_quota_gate_can_be_turned_off(minor):
    assert KubeletRequirement(quota_gate=False).changes(kubelet(minor=minor)) == {"featureGates": {QUOTA_GATE: False}}


def test_the_quota_gate_is_locked_in_1_37():
    with pytest.raises(NotRun, match="locked on"):
        KubeletRequirement(quota_gate=False).changes(kubelet(minor=37))


def test_the_gates_of_several_settings_add_up():
    assert static(CORES, quota_period=50000, quota_gate=False).changes(kubelet()) == {
        "cpuManagerPolicyOptions": {CORES: "true"},
        "cpuCFSQuotaPeriod": "50ms",
        "featureGates": {"CPUManagerPolicyAlphaOptions": True, "CustomCPUCFSQuotaPeriod": True, QUOTA_GATE: False},
    }


def test_the_static_policy_comes_with_a_reservation():
    assert static().changes(KubeletSettings({}, (1, 34, 0))) == {
        "cpuManagerPolicy": "static",
        "reservedSystemCPUs": "0",
    }


def test_a_reservation_by_amount_keeps_the_reserved_memory():
    present = kubelet(systemReserved={"cpu": "1", "memory": "1Gi"})
    config = present.changed(static(reservation="amount").changes(present)).config
    assert "reservedSystemCPUs" not in config
    assert (config["kubeReserved"], config["systemReserved"]) == ({"cpu": "200m"}, {"memory": "1Gi"})


def test_a_reservation_by_list_drops_the_cgroups_that_the_kubelet_refuses_beside_it():
    present = kubelet(
        reservedSystemCPUs="",
        kubeReserved={"cpu": "80m"},
        kubeReservedCgroup="/runtime",
        systemReservedCgroup="/system",
        enforceNodeAllocatable=["pods", "kube-reserved"],
    )
    assert static(reservation="list").changes(present) == {
        "reservedSystemCPUs": "0",
        "kubeReservedCgroup": None,
        "systemReservedCgroup": None,
        "enforceNodeAllocatable": ["pods"],
    }


@pytest.mark.parametrize(
    ("config", "total", "rewritten"),
    [
        ({}, "104857600", {}),
        ({"kubeReserved": {"memory": "1Gi"}, "systemReserved": {"memory": "500M"}}, "1678599424", {}),
        ({"kubeReserved": {"memory": "1.1Gi"}}, "1285973607", {"kubeReserved": {"memory": "1181116007"}}),
        (
            {"evictionHard": {"memory.available": "0.1Gi"}},
            "107374183",
            {"evictionHard": {"memory.available": "107374183"}},
        ),
        ({"evictionHard": {"memory.available": "1G"}}, "1000000000", {}),
        ({"evictionHard": {"memory.available": "5%"}}, "104857600", {"evictionHard": {"memory.available": "100Mi"}}),
        ({"evictionHard": {"nodefs.available": "5%"}}, "104857600", {"evictionHard": {"memory.available": "100Mi"}}),
    ],
)
def test_the_memory_manager_is_told_the_exact_sum(config, total, rewritten):
    assert KubeletRequirement(memory_policy="Static").changes(kubelet(**config)) == rewritten | {
        "memoryManagerPolicy": "Static",
        "reservedMemory": [{"numaNode": 0, "limits": {"memory": total}}],
    }


def one_of(*values):
    return st.sampled_from(values)


OPTION_SETS = one_of((), (WHOLE,), (CORES,), (WHOLE, NUMA), (STRICT, CORES), (CACHE, WHOLE), (SOCKET,))
KUBELETS = st.builds(
    lambda options, base, **config: kubelet(*(options if "cpuManagerPolicy" not in base else ()), **base, **config),
    OPTION_SETS,
    one_of(
        {},
        {"reservedSystemCPUs": "", "kubeReserved": {"cpu": "1500m"}},
        {"reservedSystemCPUs": "", "cpuManagerPolicy": "none"},
    ),
    minor=one_of(*MINORS),
    cpuCFSQuota=st.booleans(),
    cpuCFSQuotaPeriod=one_of("100ms", "5ms"),
    topologyManagerPolicy=one_of("none", "restricted"),
    memoryManagerPolicy=one_of("None", "Static"),
)
WISHES = st.builds(
    lambda options, **more: static(*options, **more),
    OPTION_SETS.filter(lambda options: SOCKET not in options),
    any_other_option=one_of(None, True),
    reservation=one_of(None, "list", "amount", frozenset({0, 2})),
    quotas=one_of(None, True),
    quota_period=one_of(None, 50000, 100000),
    quota_gate=one_of(None, True, False),
    topology_policy=one_of(None, "none", "single-numa-node"),
    topology_scope=one_of(None, "pod"),
    memory_policy=one_of(None, "Static"),
)


@settings(max_examples=200)
@given(WISHES, KUBELETS)
def test_one_change_grants_any_wish_with_settings_that_a_kubelet_accepts(requirement, present):
    try:
        after = present.changed(requirement.changes(present))
    except NotRun:
        reject()
    assert requirement.changes(after) == {}

    config = after.config
    options = set(config.get("cpuManagerPolicyOptions", ()))
    assert options >= set(requirement.options) if requirement.any_other_option else options == set(requirement.options)
    assert config["cpuManagerPolicy"] == "static"
    assert config.get("reservedSystemCPUs") or config["kubeReserved"]["cpu"]
    assert CORES not in options or options.isdisjoint({WHOLE, NUMA, CACHE})
    assert not options >= {NUMA, CACHE}
    assert SOCKET not in options or config["topologyManagerPolicy"] != "single-numa-node"
    assert present.minor >= 33 or QUOTA_GATE not in config.get("featureGates", {})
