"""Labs with other hardware than the default one's, as their nodes' kernels and kubelets see them."""

import json
from contextlib import suppress

from tests.faults.cases import locations
from tests.lab.machines import CHIPLETS, HYBRID, lscpu
from tests.onlab import tools
from tests.onlab.runs import Command
from tests.onlab.tools import kubectl, objects, on_node, until

NODE = "worker-1"
BOOT = "cat /proc/sys/kernel/random/boot_id"
MEMORY = "grep -h MemTotal /sys/devices/system/node/node*/meminfo"  # The memory manager keeps it in its checkpoint.
FACTS = """
    cd /sys/devices/system
    cat cpu/offline cpu/nohz_full cpu/cpu0/topology/thread_siblings_list cpu/cpu0/cache/index3/shared_cpu_list
    for node in node/node[0-9]*; do
        echo "$(cat $node/cpulist) / $(cat $node/distance) / $(cat $node/hugepages/hugepages-2048kB/nr_hugepages)"
    done
    for card in $(grep -l 0x100e /sys/bus/pci/devices/*/device); do cat "${card%/*}/numa_node"; done
"""


def like(folder, cpus):
    (folder / "lscpu.txt").write_text(lscpu(cpus))
    return f"--like={folder}/lscpu.txt"


def answer(ask):
    with suppress(RuntimeError):
        return ask()


def test_on_a_hybrid_processor_the_kubelet_is_caught_pinning_a_reserved_cpu(tmp_path):
    """The fault is https://github.com/kubernetes/kubernetes/issues/124066."""
    with tools.lab("--nodes=1", "--without=nfd,local-path", like(tmp_path, HYBRID)):
        run = Command(tmp_path, "behave", *locations(["CPU-03/1", "CPU-03/2"])).finish()
    assert run.outcomes == {"CPU-03/1": "passed", "CPU-03/2": "failed"}, run.output
    assert "it has the reserved CPU 0" in run.results["CPU-03/2"]["reason"]


def test_a_node_has_all_that_was_asked_for_and_keeps_it_over_a_reboot(tmp_path):
    options = "--offline-cpus=7,15 --cpuless-numa-nodes=1 --numa-distances=10,32,50/32,10,60/50,60,10 --hugepages=2M=16"
    expected = ["7,15", "2-3", "0,8", "0-1,8-9"]
    expected += ["0-3,8-11 / 10 32 50 / 16", "4-6,12-14 / 32 10 60 / 16", " / 50 60 10 / 16", "0", "1", "1"]
    more = ("--pci-devices=0,1,1", "--kernel-args=nohz_full=2-3")
    with tools.lab("--nodes=1", "--without=nfd,local-path", like(tmp_path, CHIPLETS), *options.split(), *more):
        assert on_node(NODE, FACTS).splitlines() == expected
        memory = on_node(NODE, MEMORY)
        boot = on_node(
            NODE, f"sed -i 's/^reservedSystemCPUs.*/reservedSystemCPUs: 0,8/' $1; {BOOT}", tools.KUBELET_CONFIG
        )
        answer(lambda: on_node(NODE, "systemctl reboot"))  # The connection may break first.
        until(lambda: objects("nodes")[0]["status"]["nodeInfo"]["bootID"] != boot.strip(), "the kubelet of a new boot")
        assert on_node(NODE, FACTS).splitlines() == expected
        assert on_node(NODE, MEMORY) == memory
        config = until(lambda: answer(lambda: kubectl("get", f"--raw=/api/v1/nodes/{NODE}/proxy/configz")), "configz")
        assert json.loads(config)["kubeletconfig"]["reservedSystemCPUs"] == "0,8"
        assert objects("nodes")[0]["status"]["capacity"].items() >= {"cpu": "14", "hugepages-2Mi": "96Mi"}.items()
