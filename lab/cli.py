"""The `lab` commands. Each imports what it needs when it runs, so that --help is quick."""

import argparse
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence

from lab import catalog
from lab.errors import LabError
from lab.options import Options
from support.progress import outlive_readers


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the subcommands. Each sets `func`, which takes the parsed arguments and returns an exit code."""
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="lab_command", required=True)

    def add(func: Callable[[argparse.Namespace], int], summary: str, *examples: str) -> argparse.ArgumentParser:
        command = commands.add_parser(
            func.__name__.lstrip("_"),
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog="\n  ".join(["examples:", *examples]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.set_defaults(func=func)
        return command

    up = add(
        _up,
        "start the lab and leave it running",
        "nodespec lab up",
        "nodespec lab up --nodes 1 --cores 4 --numa-nodes 4",
        "nodespec lab up --like lscpu.txt",
        "nodespec lab up --binaries ~/kubernetes/_output/bin",
        "nodespec lab up --feature-gates CPUManagerPolicyAlphaOptions=true",
    )
    add_options(up)
    add_options(add(_build, "download and build all that `up` needs, and start nothing", "nodespec lab build"))
    add(_down, "stop the lab and delete all that has happened in it", "nodespec lab down")
    add(_status, "show the lab's nodes, processes and images; exit 1 unless it is up", "nodespec lab status")
    add(_env, "print the variables that point behave and kubectl at the lab", 'eval "$(nodespec lab env)"')
    shell = add(
        _shell,
        "open a root shell on a node, or run a command there",
        "nodespec lab shell worker-1",
        "nodespec lab shell worker-1 journalctl -u kubelet -n 20",
        "nodespec lab shell worker-2 sh -c 'lscpu | grep NUMA'",
    )
    shell.add_argument("node", metavar="NODE", help="such as worker-1")
    shell.add_argument("argv", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments")
    add(_images, "list the images that --images and --pull look for", "nodespec lab images")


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
    add("--system", choices=["debian-13", "debian-14"], help=f"debian-14 has containerd 2 (default: {usual.system})")
    add("--kubernetes", metavar="VERSION", help=f"a release, 1.30 or later (default: {usual.kubernetes})")
    add("--kubernetes-mirror", metavar="URL", help="download the release from this copy of https://dl.k8s.io/release")
    add(
        "--binaries",
        metavar="DIR",
        help="your own kubelet, kube-apiserver and so on, in place of the release's",
    )
    add("--images", metavar="DIR", help="docker-save or OCI archives to load; they win over a pull or a build")
    add("--pull", action="store_true", help="pull the official images instead of building some of them")
    add("--registry", metavar="HOST[/PATH]", help="the mirror that --pull pulls from")
    add("--feature-gates", metavar="NAME=BOOL,...", help="for the kubelet and the control plane")
    add("--kubelet-config", metavar="FILE", help="YAML to merge over the kubelet's starting settings")
    add("--runtime", choices=["runc", "crun"], help=f"the OCI runtime (default: {usual.runtime})")
    add("--cgroup-driver", choices=["systemd", "cgroupfs"], help=f"(default: {usual.cgroup_driver})")
    add("--gvisor", action="store_true", help="add gVisor, as the RuntimeClass gvisor")
    add("--devices", action="store_true", help="add network cards, with a device plugin and a DRA driver for them")
    add("--runner", action="store_true", help="add an image of this checkout, for --in-cluster and the chart")
    add("--isolated", action="store_true", help="keep host daemons, interrupts and sandboxes on the reserved CPUs")
    add("--without", metavar="PART,...", help=f"save the build of some of {', '.join(catalog.OPTIONAL)}")
    add("--boot", action="store_true", help="boot the nodes with new keys, even if there is a snapshot to resume")


def main(argv: Sequence[str] | None = None) -> int:
    outlive_readers()
    parser = argparse.ArgumentParser(prog="lab", description="A real Kubernetes whose nodes have SMT and NUMA.")
    configure(parser)
    args = parser.parse_args(argv)
    try:
        return int(args.func(args))
    except LabError as error:
        print(f"lab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _up(args: argparse.Namespace) -> int:
    from lab import session

    session.up(args)
    print('The lab is up. Point behave and kubectl at it with: eval "$(nodespec lab env)"')
    return 0


def _build(args: argparse.Namespace) -> int:
    from lab import session

    session.build(args)
    print("The lab is built. Start it with: nodespec lab up")
    return 0


def _down(_args: argparse.Namespace) -> int:
    from lab import session

    session.down()
    print("The lab is down.")
    return 0


def _status(_args: argparse.Namespace) -> int:
    from lab.control import status
    from lab.state import State

    print(status.describe(State()))
    return 0 if State().is_ready() else 1


def _env(_args: argparse.Namespace) -> int:
    from lab import session

    for name, value in session.environment().items():
        print(f"export {name}={shlex.quote(value)}")
    return 0


def _shell(args: argparse.Namespace) -> int:
    from lab import shell
    from lab.state import State

    state = State()
    state.require_ready()
    return subprocess.call(shell.command(state, args.node, args.argv))


def _images(_args: argparse.Namespace) -> int:
    print("\n".join(catalog.OFFICIAL))
    return 0
