"""Checks that the kubelet would start again, as the same program and with the same settings."""

import json
from collections.abc import Iterator

from support.checks.base import NEXT_START, Cause, Check, Gap, Note, Observation, cause
from support.checks.kubeadm_upgrade import lost_edits
from support.checks.next_start import NextStart, next_start
from support.checks.refusals import UNFIT_HOST, UNUSABLE, exits, refused_host, refused_settings
from support.checks.start_doubts import doubts, not_a_service
from support.kube.versions import release_of
from support.kubelet.drift import Change, leaves, overriding_flag
from support.kubelet.effects import is_harmless, is_judged
from support.kubelet.schema import NEWEST_RELEASE
from support.node.kubelet_host import KUBELET_HOST, KubeletHost
from support.node.kubelet_install import KubeletInstall
from support.node.reading import Reading

# These say that something will be different, and other findings say whether that does harm.
DIFFERENCES = ("unknown-key", "config-drift", "other-program")
_NO_CONTAINERD_1_FROM = 38


def _stale(node: Reading) -> Iterator[Observation]:
    start, install = next_start(node), node.install
    fatal = [exits(node, UNUSABLE, path, why, "mend the file") for path, why in start.fatal]
    found = [*fatal, *(_of_the_service(node, start, install) if install and not not_a_service(node) else [])]
    found += refused_settings(node, start)
    found += refused_host(node, start, start.host) if start.host else []
    yield from found
    is_fatal = any(isinstance(each, Cause) and each.kind not in DIFFERENCES for each in found)
    yield from _unknown_keys(node, start)
    for change in start.changes:
        yield from _drift(node, start, change, is_fatal)
    for keys, _ in leaves(start.proposal.settings):
        if install and (flag := overriding_flag(keys, install.flags)):
            yield Note(f"the proposed {'.'.join(keys)} would have no effect, since the flag --{flag} overrides it")
    yield from doubts(node)
    yield from lost_edits(node)
    if start.unread:
        yield start.unread


def _of_the_service(node: Reading, start: NextStart, install: KubeletInstall) -> Iterator[Observation]:
    files, main, host = node.kubelet_files, install.path("config"), start.host
    if main and main not in files.contents:
        yield exits(node, UNUSABLE, main, "is gone", "put the file back")
    if host:
        yield from _program(node, start, host)
    runtime = node.node_object["status"]["nodeInfo"].get("containerRuntimeVersion", "")
    if start.settings.minor >= _NO_CONTAINERD_1_FROM > node.settings.minor and runtime.startswith("containerd://1."):
        yield Gap(f"kubelet 1.{_NO_CONTAINERD_1_FROM} is planned to refuse containerd 1, which the node has")


def _program(node: Reading, start: NextStart, host: KubeletHost) -> Iterator[Observation]:
    for name in host.unusable:
        is_unit = name != host.program
        why, remedy = ("is masked", "unmask it") if is_unit else ("cannot be executed", "install the kubelet again")
        yield exits(node, UNFIT_HOST, name, why, remedy)
    running = node.node_object["status"]["nodeInfo"]["kubeletVersion"]
    if start.proposal.version:
        return
    if not host.program:
        yield Gap("the kubelet's process was not found, so it is not known which program will start")
    elif not host.has(host.program):
        yield exits(node, UNFIT_HOST, host.program, "is gone", "install the kubelet again")
    elif host.replaced_by is not None and not release_of(host.replaced_by):
        yield Gap(f"{host.program} is not the program that runs, and does not tell its version")
    elif host.replaced_by and start.settings.version != node.settings.version:
        evidence = f"is kubelet {host.replaced_by}, which will start in place of the running {running}"
        remedy = f"put {running} back, or finish the upgrade once `nodespec forecast` finds that safe"
        yield cause(node, "other-program", host.program, [], evidence, remedy)


def _unknown_keys(node: Reading, start: NextStart) -> Iterator[Observation]:
    for path, keys, hint in start.unknown:
        name = ".".join(keys)
        if start.settings.version[:2] > NEWEST_RELEASE and not hint:
            yield Gap(f"{path} has {name}, which only a kubelet as new as this one may know")
            continue
        evidence = f"in {path} is unknown, so the kubelet ignores it" + (f" ({hint[2:]})" if hint else "")
        yield cause(node, "unknown-key", f"the key {name}", [], evidence, "correct or remove it")
        is_drop_in = node.install and path != node.install.path("config")
        if is_drop_in and hint.lower().endswith(f" {keys[-1].lower()}?"):
            yield Gap(f"the kubelet may take {name} in {path} after all, since it ignores case in a drop-in")


def _drift(node: Reading, start: NextStart, change: Change, is_fatal: bool) -> Iterator[Observation]:
    harmless = not is_fatal and is_harmless(change.keys, node.settings, start.settings)
    running = f"{_shown(change.running)} in the running kubelet"
    if change.keys[0] in start.proposal.settings:
        yield Note(f"the setting {change.name} would be {_shown(change.written)}, and is {running}")
    elif change.keys != ("failCgroupV1",) or start.settings.minor == node.settings.minor:  # Or else a new default.
        evidence, remedy = f"is {_shown(change.written)} on disk, and {running}", "put the file back as it was"
        if harmless:
            remedy += ", or let it take effect: this setting harms no running pod"
        elif not is_fatal:
            remedy += ", or restart the kubelet once `nodespec forecast` finds that safe"
        yield cause(node, "config-drift", f"the setting {change.name}", [], evidence, remedy)
    if not (is_fatal or harmless or is_judged(change.keys, start.settings)):
        yield Gap(f"it is not known what a change of {change.name} does to the kubelet and to running pods")


def _shown(value: object) -> str:
    return "not set" if value is None else json.dumps(value, default=str)


def _files(node: Reading) -> list[str]:
    return [*node.kubelet_files.contents, *node.kubelet_files.unit_times]


FILES_SAY_WHAT_RUNS = Check(
    id="AUDIT-06",
    then="the kubelet's files say what it runs with, and have no unknown key",
    expected="kubelet files that say what runs, with no unknown key",
    kinds=dict.fromkeys([UNUSABLE, UNFIT_HOST], NEXT_START + 5) | dict.fromkeys(DIFFERENCES, NEXT_START + 10),
    observe=_stale,
    examines=_files,
    about="the node",
    probes=[KUBELET_HOST],
    drawn=False,
)
