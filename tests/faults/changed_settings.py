"""Generates kubelet settings, pods to run under them, and changes of those settings. It knows nothing of the rules."""

from tests.faults.causes import container

POLICIES = ["none", "best-effort", "restricted", "single-numa-node"]
OPTIONS = [
    "full-pcpus-only",
    "full-pcpus-only",
    "strict-cpu-reservation",
    "distribute-cpus-across-numa",
    "distribute-cpus-across-cores",
    "prefer-align-cpus-by-uncorecache",
    "align-by-socket",
    "full-cpus-only",
]
# The values of which one is drawn, by setting. None removes the key.
PLAIN = {
    "containerLogMaxFiles": [0, 1, 2, 7, 20],
    "containerLogMaxSize": ["50Mi", "1Gi", "50MB"],
    "cpuCFSQuota": [False, True],
    "cpuManagerReconcilePeriod": ["2s", "1m", None],
    "eventBurst": [-1, 10, 200],
    "failCgroupV1": [True],
    "failSwapOn": [False],
    "hairpinMode": ["none", "hairpin-veth", "hairpin"],
    "imageGCLowThresholdPercent": [0, 50, 99, 100, 101],
    "imageMaximumGCAge": ["1m", "2m", "24h"],
    "kubeAPIQPS": [-5, 20, 100],
    "maxParallelImagePulls": [0, 1, 5],
    "oomScoreAdj": [-1001, -500, 0],
    "podPidsLimit": [4096],
    "protectKernelDefaults": [True],
    "registryPullQPS": [-1, 0, 10],
    "seccompDefault": [True],
    "serializeImagePulls": [False, True],
    "shutdownGracePeriodCriticalPods": ["10s"],
    "syncFrequency": ["30s", "5m", "-1s"],
    "tlsMinVersion": ["VersionTLS12", "VersionTLS13", "TLS13"],
}


def _memory(numa_node, mebibytes):
    return {"numaNode": numa_node, "limits": {"memory": f"{mebibytes}Mi"}}


def _guaranteed(name, cpus, memory="64Mi"):
    return container(name, {"limits": {"cpu": str(cpus), "memory": memory}})


def first_settings(draw):
    """Returns a patch of the lab's settings with which a kubelet starts."""
    by_amount = {"reservedSystemCPUs": None, "kubeReserved": {"cpu": draw.choice(["500m", "2"])}}
    settings = draw.choice([{}, {"reservedSystemCPUs": "0-1"}, by_amount])
    settings["topologyManagerPolicy"] = draw.choice(["none", *POLICIES])
    settings["topologyManagerScope"] = draw.choice(["container", "container", "pod"])
    if draw.random() < 0.4:
        settings |= {"memoryManagerPolicy": "Static", "reservedMemory": [_memory(0, 100)]}
    if draw.random() < 0.3:
        settings["cpuManagerPolicyOptions"] = {draw.choice(OPTIONS[:4]): "true"}
    return settings


def pods(draw):
    """Returns the containers and the further spec of each pod. The kubelet may not have room for all."""
    kinds = [
        lambda: ([_guaranteed("app", draw.choice([1, 2, 2, 3, 4]))], {}),
        lambda: ([_guaranteed("app", draw.choice([5, 6, 7]))], {}),
        lambda: ([_guaranteed("app", draw.choice([2, 4])), _guaranteed("side", draw.choice([1, 2, 4]))], {}),
        lambda: ([_guaranteed("app", 2)], {"initContainers": [_guaranteed("init", 2) | {"command": ["true"]}]}),
        lambda: ([_guaranteed("app", 2, draw.choice(["1200Mi", "2200Mi"]))], {}),
        lambda: ([container(resources={"requests": {"cpu": "500m", "memory": draw.choice(["100Mi", "1Gi"])}})], {}),
    ]
    chosen = [kinds[0], *draw.choices(kinds, k=2)]
    draw.shuffle(chosen)
    return {f"pod-{number}": kind() for number, kind in enumerate(chosen)}


def _plain(draw):
    key = draw.choice(list(PLAIN))
    return {key: draw.choice(PLAIN[key])}


def _option(draw):
    gate = draw.choice([{}, {}, {"featureGates": {"CPUManagerPolicyAlphaOptions": True}}])
    return {
        "cpuManagerPolicyOptions": {draw.choice(OPTIONS): draw.choice(["true"] * 5 + ["false", "yes", None])}
    } | gate


def _reservation(draw):
    key = draw.choice(["kubeReserved", "systemReserved"])
    return draw.choice(
        [
            {"reservedSystemCPUs": draw.choice(["0", "0-1", "0,11", "10-11", "0-3", "0,12", "0-", None])},
            {key: {"cpu": draw.choice(["100m", "1", "3", "13"])}},
            {key: {"memory": draw.choice(["100Mi", "1Gi", "2500Mi", "8Gi", "1GB"])}},
            {key: {draw.choice(["ephemeral-storage", "storage"]): "1Gi"}},
        ]
    )


def _memory_manager(draw):
    amounts = draw.choice([[(0, 100)], [(1, 100)], [(0, 50), (1, 50)], [(0, 200)], [(2, 100)], [(0, 0)]])
    policy = draw.choice([{}, {}, {"memoryManagerPolicy": draw.choice(["Static", "None", "static"])}])
    return {"reservedMemory": [_memory(*each) for each in amounts]} | policy


def _eviction(draw):
    threshold = {"memory.available": draw.choice(["50Mi", "200Mi", "5%", "0", "110%"])}
    return draw.choice(
        [
            {"evictionHard": threshold},
            {"evictionHard": {"memory.free": "100Mi"}},
            {"evictionSoft": threshold},
            {"evictionSoft": threshold, "evictionSoftGracePeriod": {"memory.available": "1m"}},
        ]
    )


def _gate(draw):
    names = ["CSIMigrationGCE", "SidecarContainers", "CPUManagerPolicyBetaOptions", "CPUManagerPolicyOptions", "NoSuch"]
    period = {"cpuCFSQuotaPeriod": draw.choice(["10ms", "2s"])}
    gate = {"featureGates": {"CustomCPUCFSQuotaPeriod": True}}
    return draw.choice([{"featureGates": {draw.choice(names): draw.random() < 0.5}}] * 2 + [period, period | gate])


def _topology(draw):
    options = [{"prefer-closest-numa-nodes": "true"}, {"max-allowable-numa-nodes": "4"}, {"closest": "true"}]
    return draw.choice(
        [
            *[{"topologyManagerPolicy": draw.choice([*POLICIES, *POLICIES[2:], "single-numa"])}] * 3,
            {"topologyManagerPolicy": draw.choice(POLICIES[2:]), "topologyManagerScope": "pod"},
            {"topologyManagerScope": draw.choice(["container", "pod"])},
            {"topologyManagerPolicyOptions": draw.choice(options)},
        ]
    )


def _room(draw):
    return draw.choice([{"maxPods": draw.choice([1, 50, 250])}, {"podsPerCore": draw.choice([-1, 1, 10])}])


def change(draw):
    """Returns a patch of one or two kinds of settings."""
    kinds = {_plain: 5, _option: 3, _reservation: 3, _memory_manager: 1, _eviction: 1, _gate: 1, _topology: 5, _room: 1}
    kinds[lambda draw: {"cpuManagerPolicy": draw.choice(["none", "Static"])}] = 0.5
    patch = {}
    for kind in draw.choices(list(kinds), list(kinds.values()), k=draw.choice([1, 1, 1, 2])):
        patch |= kind(draw)
    return patch
