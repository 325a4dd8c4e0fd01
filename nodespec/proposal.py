"""What `nodespec forecast` is asked about: a user's settings, a release, and the kubelet that validates them."""

import json
import re
from pathlib import Path
from typing import Any

from nodespec.local_kubelet import LocalKubelet, NoKubelet
from support import redaction
from support.checks.base import Note
from support.checks.next_start import Answer, Proposal
from support.errors import BadInput
from support.kube.kinds import Object
from support.kube.patches import merge_patch
from support.kube.versions import Version, parse_version
from support.kubelet.drift import leaves, patch_of
from support.kubelet.releases import releases
from support.kubelet.schema import HEAD, NEWEST_RELEASE, Place, walk, wrong_type
from support.userfile import GoDocument, UserFile, only_document

# What a kubelet would compare with this machine, or open on it.
_OF_THE_HOST = {
    "tlsCertFile": None,
    "tlsPrivateKeyFile": None,
    "authentication": {"x509": None},
    "singleProcessOOMKill": None,
    "volumePluginDir": "plugins",
    "failCgroupV1": False,
}


def proposal_of(path: Path | None, release: str | None) -> Proposal:
    version = None if release is None else _version(release)
    is_newer = bool(version and version[:2] > NEWEST_RELEASE)
    return Proposal(_settings_in(path, is_newer) if path else {}, version, RealKubelets().answer)


def exact_release(text: str | None) -> Version | None:
    """Return the release that the user has named. For one such as 1.34, that of the newest kubelet at hand."""
    if text is None or text.count(".") > 1:
        return _version(text) if text else None
    try:
        return parse_version(LocalKubelet.of_release(_version(text)[1]).version)
    except NoKubelet:
        return _version(text)


def _version(text: str) -> Version:
    if not (found := re.fullmatch(r"v?1\.(\d{1,2})(?:\.(\d{1,3})([-+][-+.\w]+)?)?", text.strip(), re.ASCII)):
        raise BadInput(f"--kubernetes takes a release such as 1.{max(releases())} (found {text!r})")
    return 1, int(found[1]), int(found[2] or 0)


def _settings_in(path: Path, may_be_newer: bool) -> Object:
    """Read the file as a kubelet would. To convert a value would hide that the kubelet exits over it."""
    file = UserFile(path)

    def typed(place: Place, value: Any, shape: object) -> Any:
        if wanted := wrong_type(place, value, shape):
            name = ".".join(map(str, place))
            raise BadInput(f"{file.where(place)}: {name}: expected {wanted}, or the kubelet would not start")
        return value

    def unknown(place: Place, hint: str) -> None:
        if hint or not may_be_newer:
            raise BadInput(f"{file.where(place)}: unknown name {place[-1]!r}{hint}")

    values: Object = GoDocument(path, only_document(path, file.content)).data or {}
    for key, wanted in HEAD.items():
        if values.pop(key, wanted) != wanted:
            raise BadInput(f"{file.where([key])}: {key}: expected {wanted}")
    if not values:
        raise BadInput(f"{path}:1: there is no setting in the file")
    walk(values, typed, unknown)
    redacted: Object = redaction.kubelet_config(values)
    return redacted


class RealKubelets:
    """Gets each release's kubelet once, and asks it once about the nodes that are alike."""

    def __init__(self) -> None:
        self._kubelets: dict[int, LocalKubelet | NoKubelet] = {}
        self._refusals: dict[str, str | None] = {}

    def answer(self, minor: int, config: Object, flags: dict[str, str]) -> Answer | Note:
        config = merge_patch(config, HEAD | _OF_THE_HOST | {"providerID": None})
        for keys, value in list(leaves(config)):
            if "(redacted" in json.dumps(value, default=str):
                config = merge_patch(config, patch_of(keys, None))
        try:
            kubelet = self._kubelet(minor)
            for name in (each for each in flags if re.fullmatch(r"[a-z][-a-z0-9]*", each)):
                if not kubelet.knows_flag(name):
                    return Answer(kubelet.version, f"unknown flag: --{name}")
            if (question := json.dumps([minor, config], sort_keys=True, default=str)) not in self._refusals:
                self._refusals[question] = kubelet.refusal(config)
        except NoKubelet as error:
            return Note(f"no real kubelet 1.{minor} has validated the settings: {error}")
        return Answer(kubelet.version, self._refusals[question])

    def _kubelet(self, minor: int) -> LocalKubelet:
        if minor not in self._kubelets:
            try:
                self._kubelets[minor] = LocalKubelet.of_release(minor)
            except NoKubelet as error:
                self._kubelets[minor] = error
        if isinstance(found := self._kubelets[minor], NoKubelet):
            raise found
        return found
