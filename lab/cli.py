"""The lab's options on a command line."""

import argparse

from lab import catalog
from lab.options import Options


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `up`. One that is not given is None (False for a switch)."""
    usual = Options()
    add = parser.add_argument_group("the lab's hardware").add_argument
    add("--nodes", type=int, metavar="N", help=f"number of nodes (default: {usual.nodes})")
    add("--sockets", type=int, metavar="N", help=f"sockets of a node (default: {usual.sockets})")
    add("--cores", type=int, metavar="N", help=f"cores of a socket (default: {usual.cores})")
    add("--threads", type=int, metavar="N", help=f"threads of a core (default: {usual.threads})")
    add("--numa-nodes", type=int, metavar="N", help="NUMA nodes of a node (default: one for each socket)")
    add("--small-cores", type=int, metavar="N", help="cores of a socket that have one thread, as in a hybrid processor")
    add("--l3-caches", type=int, metavar="N", help=f"L3 caches of a socket (default: {usual.l3_caches})")
    add("--siblings", choices=["adjacent", "split"], help="split numbers them n and n+N (default: adjacent)")
    add(
        "--like",
        metavar="FILE",
        help="the output of `lscpu -p`, `lscpu -e` or `nodespec show -o json`, in place of the options above",
    )
    add("--max-cpus", type=int, metavar="N", help=f"what --like scales down to (default: {usual.max_cpus})")
    add("--offline-cpus", metavar="LIST", help="such as 5,10-11")
    add("--cpuless-numa-nodes", type=int, metavar="N", help="further NUMA nodes, with only memory")
    add("--numa-distances", metavar="ROW/ROW...", help="such as 10,21/21,10")
    add("--hugepages", metavar="SIZE=N,...", help="for each NUMA node, such as 2M=64,1G=1 (default: 2M=16)")
    add("--pci-devices", metavar="NODE,...", help="a network card on each NUMA node listed, such as 0,1,1")
    add("--kernel-args", metavar="TEXT", help="further arguments for the nodes' kernel")
    add("--memory", metavar="SIZE", help=f"memory of a node (default: {usual.memory // 1024}G)")
    add("--accelerator", choices=["auto", "kvm", "tcg"], help="tcg is emulation (default: kvm if it works)")

    add = parser.add_argument_group("the lab's software").add_argument
    add(
        "--system",
        choices=["debian-13", "debian-14"],
        help=f"debian-14 has containerd 2 (default: {usual.system}, and debian-14 under CRI-O)",
    )
    add("--kubernetes", metavar="VERSION", help=f"a release, 1.30 or later (default: {usual.kubernetes})")
    add("--next-kubelet", metavar="VERSION", help="put this release's kubelet on the nodes too, for an upgrade")
    add("--kubernetes-mirror", metavar="URL", help="download the release from this copy of https://dl.k8s.io/release")
    add("--binaries", metavar="DIR", help="your own kubelet, kube-apiserver, crio and so on, in place of the release's")
    add("--images", metavar="DIR", help="docker-save or OCI archives to load; they win over a pull or a build")
    add("--pull", action="store_true", help="pull the official images instead of building some of them")
    add("--registry", metavar="HOST[/PATH]", help="the mirror that --pull pulls from")
    add("--feature-gates", metavar="NAME=BOOL,...", help="for the kubelet and the control plane")
    add("--kubelet-config", metavar="FILE", help="YAML to merge over the kubelet's starting settings")
    add("--kubeadm", action="store_true", help="join the nodes with the real kubeadm")
    add(
        "--supervised-kubelet",
        action="store_true",
        help="run the kubelet under an agent that writes its files, as RKE2 does",
    )
    add("--cri", choices=["containerd", "crio"], help=f"the container runtime (default: {usual.cri})")
    add("--crio-version", metavar="VERSION", help="a release of CRI-O (default: one for that of Kubernetes)")
    add("--crio-mirror", metavar="URL", help="download CRI-O's release bundle from this folder")
    add("--runtime", choices=["runc", "crun"], help=f"the OCI runtime (default: {usual.runtime}, and crun under CRI-O)")
    add("--cgroup-driver", choices=["systemd", "cgroupfs"], help=f"(default: {usual.cgroup_driver})")
    add("--real-time", action="store_true", help="boot Debian's PREEMPT_RT kernel")
    add("--rt-tests", action="store_true", help="add an image with Debian's cyclictest and oslat")
    add("--gvisor", action="store_true", help="add gVisor, as the RuntimeClass gvisor")
    add("--devices", action="store_true", help="add network cards, with a device plugin and a DRA driver for them")
    add("--runner", action="store_true", help="add an image of this checkout, for --in-cluster and the chart")
    add("--isolated", action="store_true", help="keep host daemons, interrupts and sandboxes on the reserved CPUs")
    add("--without", metavar="PART,...", help=f"save the build of some of {', '.join(catalog.OPTIONAL)}")
    add("--boot", action="store_true", help="boot the nodes with new keys, even if there is a snapshot to resume")
