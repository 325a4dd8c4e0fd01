"""The program and the settings that a kubelet would have at its next start, from its node and from what is proposed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePosixPath
from typing import Any

from support import redaction
from support.checks.base import Gap, Note
from support.errors import BadInput, NotCaptured
from support.kube.kinds import Object
from support.kube.patches import merge_patch
from support.kube.versions import Version, release_of
from support.kubelet.defaults import HARD_EVICTION, defaults
from support.kubelet.drift import Change, differences, leaves, overriding_flag, patch_of, value_at
from support.kubelet.effects import Keys
from support.kubelet.schema import FIELDS, HEAD, Place, walk, wrong_type
from support.kubelet.settings import KubeletSettings
from support.kubelet.validation import Refusal, malformed
from support.node.kubelet_host import KUBELET_HOST, KubeletHost
from support.node.reading import Reading
from support.userfile import go_values

CLOCK_SLACK = 2  # Seconds. The time of the boot and that of a file are both rounded.
_RESERVED_CPU = (("kubeReserved", "cpu"), ("systemReserved", "cpu"))


@dataclass(frozen=True)
class Answer:
    """What a real kubelet has said of some settings and flags."""

    version: str
    refusal: str | None


Validator = Callable[[int, Object, dict[str, str]], Answer | Note]  # Takes a minor version, settings and flags.


@dataclass(frozen=True)
class Proposal:
    """What the user means to change before the restart."""

    settings: Object = field(default_factory=dict)  # A merge patch of the kubelet's files.
    version: Version | None = None
    validator: Validator | None = None
    kubeadm_settings: str | None = None  # The kubelet's file as the cluster keeps it for kubeadm, if that can be read.


@dataclass(frozen=True, eq=False, kw_only=True)
class ProposedReading(Reading):
    """A reading whose next start is not that of the node as it is."""

    proposal: Proposal

    @classmethod
    def of(cls, node: Reading, proposal: Proposal) -> "ProposedReading":
        return cls(**{each.name: getattr(node, each.name) for each in fields(Reading)}, proposal=proposal)


@dataclass
class NextStart:
    """How the kubelet's next start would differ from its last."""

    settings: KubeletSettings  # Without the values that are malformed.
    proposal: Proposal
    host: KubeletHost | None
    unread: Gap | None  # Why there is no `host`.
    document: Object = field(default_factory=dict)  # The files and the proposal, merged.
    edited: set[str] = field(default_factory=set)  # The keys that may not be in the files as the kubelet has read them.
    fatal: list[tuple[str, str]] = field(default_factory=list)  # A file, and why the kubelet cannot read it.
    unknown: list[tuple[str, Keys, str]] = field(default_factory=list)  # A file, a key, and a hint.
    changes: list[Change] = field(default_factory=list)
    malformed: list[Refusal] = field(default_factory=list)


def next_start(node: Reading) -> NextStart:
    return node.derived(_next_start)


def kubelet_started(node: Reading) -> float:
    """Return the latest time at which the running kubelet may have read its files."""
    owned = (threads for owner, threads in node.threads_by_owner.items() if owner.kind == "host")
    times = [thread.started for threads in owned for thread in threads if thread.name == "kubelet"]
    return node.threads.booted + min(times, default=0) + CLOCK_SLACK


def _next_start(node: Reading) -> NextStart:
    proposal = node.proposal if isinstance(node, ProposedReading) else Proposal()
    host, unread = None, "what the kubelet checks of its host cannot be read"
    try:
        host = KUBELET_HOST.of(node.files)
    except NotCaptured:
        unread = str(NotCaptured("what the kubelet checks of its host, and which program will start"))
    version = proposal.version or release_of(host.replaced_by if host else None) or node.settings.version
    start = NextStart(replace(node.settings, version=version), proposal, host, None if host else Gap(unread))
    start.edited = set(proposal.settings)
    if (files := _files(node, start)) is not None:
        _apply(node, start, files)
    return start


def _files(node: Reading, start: NextStart) -> Object | None:
    """Return what the files would say. Those of a kubelet that has none to read are taken to say what runs."""
    proposed, contents = start.proposal.settings, node.kubelet_files.contents if node.install else {}
    if not (node.install and contents):
        return merge_patch(node.settings.config, proposed) if proposed else None
    main = node.install.path("config")
    paths = sorted(contents, key=lambda path: (path != main, PurePosixPath(path).parts))  # Lowest priority first.
    documents = [_read(path, contents[path], node.settings.config, start) for path in paths]
    if start.fatal or (main and main not in contents):
        return None
    if main and _is_rewritten(node, start.host):
        start.edited |= FIELDS.keys() - ({"cgroupDriver"} if _runtime_chooses_driver(node) else set())
    if start.settings.version[:2] != node.settings.version[:2]:
        start.edited.add("failCgroupV1")
    if "mergeDefaultEvictionSettings" in proposed:
        start.edited.add("evictionHard")
    first = merge_patch(documents[0] if main else {}, proposed, keep_empty=True)
    merged = _implied(first, start.edited)
    for document in (*documents, proposed):
        merged = merge_patch(merged, document)
    # A default that takes the place of a key which the proposal removes.
    return merge_patch(_implied(first, start.edited), merged) if proposed else merged


def _implied(first: Object, edited: set[str]) -> Object:
    """Return the defaults that depend on the first file. The kubelet takes them before it reads any drop-in."""
    implied: Object = {}
    if "evictionHard" in edited and ("evictionHard" not in first or first.get("mergeDefaultEvictionSettings")):
        implied["evictionHard"] = HARD_EVICTION
    if edited & {"serializeImagePulls", "maxParallelImagePulls"} and "maxParallelImagePulls" in first:
        implied["serializeImagePulls"] = first["maxParallelImagePulls"] < 2
    return implied


def _is_rewritten(node: Reading, host: KubeletHost | None) -> bool:
    assert node.install
    paths = (node.install.path("config"), node.install.path("config-dir"))
    moved = (max(times) for path, times in (host.changed if host else {}).items() if path in paths)
    return max([*node.kubelet_files.config_times.values(), *moved]) > kubelet_started(node)


def _runtime_chooses_driver(node: Reading) -> bool:
    """From 1.35 on /configz then shows the runtime's choice, whatever the file says."""
    runtime = node.node_object["status"]["nodeInfo"].get("containerRuntimeVersion", "")
    return node.settings.minor >= 35 and not runtime.startswith("containerd://1.")


def _apply(node: Reading, start: NextStart, files: Object) -> None:
    running, flags = node.settings.config, node.install.flags if node.install else {}
    start.document, default = files, defaults(start.settings.version[1])
    found = [*differences(files, running, start.settings.version[1], start.edited), *_removed(start, running, files)]
    # With a list of reserved CPUs, the kubelet replaces the amounts.
    by_list = running.get("reservedSystemCPUs") and (files.get("reservedSystemCPUs") or "reserved-cpus" in flags)
    for change in {each.keys: each for each in found}.values():
        unknown = any(change.keys[: len(each)] == each for _, each, _ in start.unknown)
        if unknown or overriding_flag(change.keys, flags):
            continue
        if by_list and change.keys in _RESERVED_CPU:
            start.malformed += malformed(change.keys[0], {"cpu": change.written}) if change.written else []
            continue
        start.changes.append(change)
        value = default.get(change.name) if change.written is None else change.written
        wrong = [] if value is None else list(malformed(change.keys[0], patch_of(change.keys, value)[change.keys[0]]))
        start.malformed += wrong
        if not wrong:
            start.settings = start.settings.changed(patch_of(change.keys, value))


def _removed(start: NextStart, running: Object, files: Object) -> Iterator[Change]:
    """Yield the settings that the proposal removes, and whose default is not known."""
    known = defaults(start.settings.version[1])
    for keys, value in leaves(start.proposal.settings):
        if value is None and value_at(files, keys) is None and (now := value_at(running, keys)) is not None:
            for each, was in leaves(patch_of(keys, now)):
                if ".".join(each) not in known:
                    yield Change(each, None, was)


def _read(path: str, text: str, running: Object, start: NextStart) -> Object:
    try:
        document = go_values(Path(path), text.encode(errors="replace"))
    except BadInput as error:
        line = str(error).removeprefix(f"{Path(path)}:").partition(":")[0]
        start.fatal.append((path, f"is not valid YAML at line {line}"))
        return {}
    if not isinstance(document, dict) or document.get("kind") != HEAD["kind"] or "apiVersion" not in document:
        start.fatal.append((path, "lacks its apiVersion or `kind: KubeletConfiguration`"))
        return {}
    if document["apiVersion"] != HEAD["apiVersion"]:
        start.fatal.append((path, f"has another apiVersion than {HEAD['apiVersion']}"))
    _check_shape(path, document, running, start)
    redacted: Object = redaction.kubelet_config(document)
    return redacted


def _check_shape(path: str, document: Object, running: Object, start: NextStart) -> None:
    """Note each key that neither the table of fields nor the running kubelet knows, and each value of a wrong type."""

    def check_type(place: Place, value: Any, shape: object) -> None:
        if not redaction.is_lost(value) and (wanted := wrong_type(place, value, shape)):
            start.fatal.append((path, f"has a {'.'.join(_names(place))} that is not {wanted}"))

    def note_unknown(place: Place, hint: str) -> None:
        if not _has(running, place):
            start.unknown.append((path, _names(place), hint))

    walk(document, check_type, note_unknown)


def _names(place: Place) -> Keys:
    return tuple(key for key in place if isinstance(key, str))


def _has(config: Any, place: Place) -> bool:
    return not place or (isinstance(config, dict) and place[0] in config and _has(config[place[0]], place[1:]))
