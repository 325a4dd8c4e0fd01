"""A node with three pods, and loads for it: in a pod, in a unit of the host, and on its network card."""

import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from lab import network, shell
from lab.build import gobuild
from lab.state import State
from tests.faults.causes import NODE, container, running, undone_by
from tests.faults.sabotage import written
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import kubectl, on_node

OPTIONS = ("--nodes=1", "--without=nfd,local-path", "--hugepages=2M=16", "--devices")
FOLDER = "/var/lib/loads"
LOAD = f"{FOLDER}/load"
VOLUMES = [{"name": "loads", "hostPath": {"path": FOLDER, "type": "DirectoryOrCreate"}}]
FLOOD = """
import socket, sys, time
sender = socket.socket(type=socket.SOCK_DGRAM)
while True:
    for _ in range(8):
        sender.sendto(bytes(64), (sys.argv[1], 9))
    time.sleep(0.001)
"""


@cache
def _program():
    return gobuild.programs("load", ["."], {}, Path(__file__).with_name("load")) / "load"


def install():
    script = f"mkdir -p {FOLDER}; cat > {LOAD}.new; chmod +x {LOAD}.new; mv {LOAD}.new {LOAD}"
    subprocess.run(shell.command(State(), NODE, ["sh", "-ec", script]), input=_program().read_bytes(), check=True)


def with_loads(resources=None, script="sleep 36000", name="app", **more):
    mounts = {"volumeMounts": [{"name": "loads", "mountPath": FOLDER}]}
    return container(name, resources, ["sh", "-c", f"exec {script}"]) | mounts | more


def pod(name, *containers, **spec):
    return running(name, *containers, volumes=VOLUMES, **spec)


@contextmanager
def three_pods():
    """du is pinned, web is burstable and idle is best-effort."""
    install()
    du = guaranteed("2")
    du["limits"]["hugepages-2Mi"] = "4Mi"
    web = {"requests": {"cpu": "200m", "memory": "20Mi"}, "limits": {"cpu": "500m", "memory": "60Mi"}}
    with pod("du", with_loads(du)), pod("web", with_loads(web), hostNetwork=False), pod("idle", with_loads()):
        yield


def unit(name, command, *properties):
    """A unit of the host, which runs a shell command."""
    options = " ".join(f"-p {each}" for each in properties)
    start = f'systemd-run --quiet --collect --unit={name} {options} sh -c "$1"'
    return undone_by(start, f"systemctl stop {name} || ! systemctl is-active {name}", command)


def in_cgroup(folder, command):
    """A load in a new cgroup, of which systemd knows nothing."""
    start = 'mkdir "$1"; setsid sh -c \'echo $$ > "$0/cgroup.procs"; exec $1\' "$1" "$2" > /dev/null 2>&1 < /dev/null &'
    return undone_by(
        start, 'echo 1 > "$1/cgroup.kill"; until rmdir "$1" 2> /dev/null; do sleep 0.2; done', folder, command
    )


@contextmanager
def inside(name, command):
    """A load in a pod's container, which its first process inherits."""
    pid = kubectl("exec", name, "--", "sh", "-c", f"{command} > /dev/null 2>&1 & echo $!").strip()
    try:
        yield
    finally:
        kubectl("exec", name, "--", "sh", "-c", f"kill -9 {pid}; true")


@contextmanager
def traffic():
    sender = subprocess.Popen([*shell.entering(State()), sys.executable, "-c", FLOOD, network.LabNode(1).address])
    try:
        yield
    finally:
        sender.kill()
        sender.wait()


def card_interrupt():
    return on_node(NODE, "grep -m1 -F input.0 /proc/interrupts").partition(":")[0].strip()


def interrupt_on_cpu_0():
    """Otherwise the card's interrupt stays wherever it last was."""
    return written(NODE, f"/proc/irq/{card_interrupt()}/smp_affinity_list", "0")
