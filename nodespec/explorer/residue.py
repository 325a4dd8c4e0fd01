"""Keeps what a fault has left in the kubelet's checkpoint from failing the trials after it."""

from support.cpu.cpulist import Cpus, union
from support.kubelet.settings import STRICT_RESERVATION
from support.node.containers import kubelet_uid
from support.node.target import TargetNode
from support.subjects.admission.checkpoints import read_bookings


def clear_residue(target: TargetNode) -> None:
    """Restart the kubelet without its checkpoints if it hands out other CPUs than a new one would.

    A reserved CPU that was wrongly pinned, for example, joins the shared pool once its pod has gone.
    """
    settings, topology = target.kubelet.settings, target.topology
    if settings.policy != "static" or not target.kubelet.restarts:  # Only the planner may allow a first restart.
        return
    booked = read_bookings(target, {kubelet_uid(pod) for pod in target.other_pods()})
    withheld = settings.reserved(topology) if STRICT_RESERVATION in settings.options else Cpus()
    if booked.shared_pool | union(booked.cpus.values()) != topology.online - withheld:
        target.kubelet.configure(target.kubelet.changes)
