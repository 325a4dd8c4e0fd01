import tomllib

from lab import network
from lab.control import settings
from lab.guest import containerd, hardware, kubelet
from lab.options import Options


def test_numa_nodes_share_out_the_cpus_and_the_memory() -> None:
    arguments = hardware.qemu_arguments(Options(numa_nodes=3))
    assert arguments[:4] == ["-smp", "12,sockets=2,cores=3,threads=2", "-m", "4095M"]
    assert [a.partition("cpus=")[2] for a in arguments if a.startswith("node,")] == ["0-3", "4-7", "8-11"]


def test_a_node_has_routes_to_the_api_server_and_other_pods_only() -> None:
    members = network.nodes(2)
    routes = [line.split()[2] for line in network.node_setup(members[0], members) if line.startswith("route")]
    assert routes == ["10.96.0.1/32", members[1].pods]


def test_the_users_kubelet_settings_merge_over_the_labs() -> None:
    changes = {"reservedSystemCPUs": None, "featureGates": {"B": False}, "clusterDNS": ["10.96.0.10"]}
    result = kubelet.settings(Options(feature_gates={"A": True}, kubelet_config=changes))
    assert "reservedSystemCPUs" not in result
    assert result["featureGates"] == {"A": True, "B": False}
    assert result["clusterDNS"] == ["10.96.0.10"]
    assert result["cpuManagerPolicy"] == "static"


def test_containerd_follows_the_runtime_and_the_kubelets_cgroup_driver() -> None:
    options = Options(runtime="crun", kubelet_config={"cgroupDriver": "cgroupfs"})
    cri = tomllib.loads(containerd.containerd_config(options))["plugins"]["io.containerd.grpc.v1.cri"]
    assert cri["containerd"]["runtimes"]["runc"]["options"] == {"BinaryName": "crun", "SystemdCgroup": False}


def test_nfds_expectations_follow_the_hardware() -> None:
    numa, smt = (f"{settings.LABEL}{name}" for name in ("memory-numa", "cpu-hardware_multithreading"))
    usual, plain = (
        settings.nfd_e2e_config(options, {"ID": "debian", "VERSION_ID": "13"})["defaultFeatures"]
        for options in (Options(), Options(threads=1, numa_nodes=1))
    )
    assert usual["nodes"][0]["expectedLabelValues"].items() >= {(numa, "true"), (smt, "true")}
    assert plain["nodes"][0]["expectedLabelValues"][smt] == "false"
    assert numa in plain["labelWhitelist"]
    assert numa not in plain["nodes"][0]["expectedLabelValues"]
