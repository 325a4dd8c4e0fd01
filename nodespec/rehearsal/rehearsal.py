"""One rehearsal, from a node's reading to the verdict of its clone."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel

from lab import arguments, catalog, session
from lab.errors import LabError
from nodespec.rehearsal import settings
from nodespec.rehearsal.clone import Clone
from nodespec.rehearsal.cpus import keep_cpus
from nodespec.rehearsal.hardware import options_of, pages_of
from nodespec.rehearsal.lab_node import LabNode
from nodespec.rehearsal.restart import restart
from nodespec.rehearsal.scale import Scale
from nodespec.rehearsal.stand_ins import devices_of, stand_ins_of
from support import progress
from support.checks.checkpoints import other_pinner
from support.checks.forecast import NodeForecast, Verdict
from support.checks.next_start import NextStart, Proposal, ProposedReading, next_start
from support.checks.readmission import admitted_pods
from support.cpu.cpulist import counted
from support.errors import NotRun
from support.kube.versions import Version
from support.kubelet.checkpoints import CpuCheckpoint, UnusableCheckpoint
from support.node.containers import kubelet_uid
from support.node.reading import Reading

_WORST_FIRST: list[Verdict] = ["will-not-start", "unknown", "drain", "safe"]


class Rehearsal(BaseModel):
    """What a restart has done on the clone of a node. It is `unknown` if none could be made."""

    verdict: Verdict
    reasons: list[str]
    clone: str | None = None  # Its hardware and its pods.
    kubelets: list[str] = []  # The version before the restart, and after it.
    notes: list[str] = []  # What the clone lacks.


class RehearsedForecast(NodeForecast):
    """The verdict is the worse of two: the forecast knows the node's host and exact amounts, and the clone does not."""

    forecast: Verdict
    rehearsal: Rehearsal


def rehearsed(node: Reading, forecast: NodeForecast, proposal: Proposal, release: Version | None) -> RehearsedForecast:
    """`release` is the proposal's, with the number of a patch that exists."""
    rehearsal = _attempted(node, proposal, release)
    where = "on the clone, " if rehearsal.clone else ""
    return RehearsedForecast(
        name=forecast.name,
        verdict=min(forecast.verdict, rehearsal.verdict, key=_WORST_FIRST.index),
        reasons=[*forecast.reasons, *(where + each for each in rehearsal.reasons)],
        notes=forecast.notes + rehearsal.notes,
        forecast=forecast.verdict,
        rehearsal=rehearsal,
    )


def _attempted(node: Reading, proposal: Proposal, release: Version | None) -> Rehearsal:
    start = next_start(ProposedReading.of(node, proposal))
    try:
        _require_clonable(node, start)
        return _on_the_lab(node, start, release or start.settings.version)
    except (NotRun, LabError, UnusableCheckpoint) as error:
        return Rehearsal(verdict="unknown", reasons=[f"it could not be rehearsed: {error}"])


def _require_clonable(node: Reading, start: NextStart) -> None:
    if start.fatal:
        raise NotRun(" ".join(start.fatal[0]))
    if node.checkpoint_flaw:
        raise NotRun(node.checkpoint_flaw)
    if (checkpoint := CpuCheckpoint.read(node.files, node.kubelet_root)) and checkpoint.pod_entries:
        raise NotRun("a pod has CPUs as a whole, which no stand-in can be given")
    if other := other_pinner(node):
        raise NotRun(f"its CPUs are pinned by {other}, which the clone would lack")
    if node.kubelet_files.devices is None:
        raise NotRun("the device manager's checkpoint cannot be read")
    if min(node.settings.version, start.settings.version) < arguments.OLDEST_KUBERNETES:
        raise NotRun("the lab needs Kubernetes {}.{} or later".format(*arguments.OLDEST_KUBERNETES))


def _on_the_lab(node: Reading, start: NextStart, release: Version) -> Rehearsal:
    pods = {kubelet_uid(pod): pod for pod in admitted_pods(node)}
    cpus, pages = keep_cpus(node, pods, [node.settings, start.settings]), pages_of(node, pods.values())
    devices = devices_of(node, pods)
    old, new = (".".join(map(str, each)) for each in (node.settings.version, release))
    options = options_of(node, cpus, pages)
    options = replace(options, kubernetes=old, next_kubelet=new if new != old else None, devices=bool(devices))
    with session.apart("rehearsal", options) as state:
        lab = LabNode(state)
        scale = Scale(node, lab.read(), cpus, pages, pods.values())
        clone = Clone(lab, scale, devices, list(stand_ins_of(pods, devices, scale)))
        running = sum(each.runs for each in clone.stand_ins)
        summary = f"{options.shape}; {counted(len(pods), 'stand-in')}, {running} of them running"
        progress.say(f"Cloning {node.node}: {summary}")
        clone.set_up_host(pages, start)
        before = clone.start_pods()
        progress.say(f"Restarting the clone's kubelet {old}" + f" as {new}" * (new != old))
        lab.configure(settings.cloned(settings.next_config(node, start), start.settings, scale, bool(devices)))
        if options.next_kubelet:
            lab.sh('mv "$1" "$(command -v kubelet)"', catalog.NEXT_KUBELET)
        verdict, reasons = restart(clone, before)
        new = lab.sh("kubelet --version").strip().removeprefix("Kubernetes v")
    notes = list(_left_out(node, start))
    return Rehearsal(verdict=verdict, reasons=reasons, clone=summary, kubelets=[old, new], notes=notes)


def _left_out(node: Reading, start: NextStart) -> Iterator[str]:
    changed = {each.keys[0] for each in start.changes} | start.proposal.settings.keys()
    if names := sorted(changed & settings.NOT_CLONED):
        yield f"the change of {', '.join(names)} was not rehearsed: the clone has the lab's own"
    if gates := settings.foreign_gates(node.settings):
        yield f"the clone has upstream's kubelet, without the gates {', '.join(gates)}"
    if start.host and start.host.cgroup_v1:
        yield "the clone has cgroup v2, and the node v1"
