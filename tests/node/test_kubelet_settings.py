import pytest

from support.kube.patches import merge_patch
from support.kube.versions import parse_version
from support.kubelet.settings import KubeletSettings
from tests.cpu.machines import FAR_SIBLINGS


def kubelet(minor=34, **config):
    return KubeletSettings(config, (1, minor, 0))


@pytest.mark.parametrize(
    "text", ["v1.33.5", "v1.33.5-eks-113cf36", "v1.33.5-gke.1080000", "v1.33.5+rke2r1", "v1.33.5-alpha.1.20+abc-dirty"]
)
def test_a_vendors_suffix_is_not_part_of_the_version(text):
    assert parse_version(text) == (1, 33, 5)


def test_a_patch_merges_maps_replaces_lists_and_leaves_its_input_alone():
    document = {"map": {"a": 1, "b": 2}, "list": [1, 2], "gone": 1, "emptied": {"a": 1}}
    patch = {"map": {"a": None, "c": False}, "list": [], "gone": None, "emptied": {"a": None}, "absent": {"a": None}}
    assert merge_patch(document, patch) == {"map": {"b": 2, "c": False}, "list": []}
    assert document == {"map": {"a": 1, "b": 2}, "list": [1, 2], "gone": 1, "emptied": {"a": 1}}


def test_options_are_on_as_go_reads_a_boolean():
    options = {"a": "true", "b": "True", "c": "1", "d": "T", "e": "false", "f": "0"}
    assert kubelet(cpuManagerPolicyOptions=options).options == set("abcd")


@pytest.mark.parametrize(
    ("config", "millicpus", "cpus"),
    [
        ({"reservedSystemCPUs": "1,3", "kubeReserved": {"cpu": "3"}}, 2000, {1, 3}),
        ({"kubeReserved": {"cpu": "200m"}, "systemReserved": {"memory": "1Gi"}}, 200, {0}),
        ({"kubeReserved": {"cpu": "500m"}, "systemReserved": {"cpu": "500m"}}, 1000, {0}),
        ({"kubeReserved": {"cpu": "1"}, "systemReserved": {"cpu": "1m"}}, 1001, {0, 4}),
    ],
)
def test_a_list_beats_amounts_and_amounts_round_up_together(config, millicpus, cpus):
    static = kubelet(cpuManagerPolicy="static", **config)
    assert (static.reserved_millicpus, static.reserved(FAR_SIBLINGS)) == (millicpus, cpus)
    assert kubelet(**config).reserved(FAR_SIBLINGS) == set()


@pytest.mark.parametrize(
    ("minor", "gate", "exempts"), [(32, None, False), (33, None, True), (33, False, False), (37, True, True)]
)
def test_pinned_pods_have_no_quota_from_1_33(minor, gate, exempts):
    gates = None if gate is None else {"DisableCPUQuotaWithExclusiveCPUs": gate}
    assert kubelet(minor, featureGates=gates).exempts_pinned_from_quota == exempts


def test_a_summary_has_the_defaults_and_no_secret():
    assert kubelet(staticPodURLHeader={"Authorization": ["secret"]}, cpuManagerReconcilePeriod="1.5s").summary() == {
        "CPU policy": "none",
        "CPU policy options": "none",
        "reserved CPUs": "0m",
        "reconcile period": "1.5s",
        "CPU quota period": "100ms",
        "topology policy": "none (scope container)",
        "memory policy": "None",
        "feature gates": "defaults",
    }
