"""`kubeadm upgrade` writes the kubelet's file anew from a ConfigMap, which undoes each edit made on the node."""

from collections.abc import Iterator
from pathlib import Path

from support import redaction
from support.checks.base import Gap
from support.checks.next_start import next_start
from support.errors import BadInput
from support.kube.kinds import Object
from support.kube.patches import merge_patch
from support.kubelet.drift import is_unset, leaves
from support.node.reading import Reading
from support.userfile import go_values

NAMESPACE, NAME = "kube-system", "kubelet-config"
FILE, FLAGS = "/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeadm-flags.env"
OF_EACH_NODE = ("containerRuntimeEndpoint", "resolvConf")  # kubeadm itself sets these.


def lost_edits(node: Reading) -> Iterator[Gap]:
    """Yield a gap if another release is proposed, and kubeadm would give it other settings than the node's file has."""
    proposal, files = next_start(node).proposal, node.kubelet_files
    if not (proposal.version and FLAGS in files.unit_times and FILE in files.contents):
        return
    rewrites = f"`kubeadm upgrade` writes {FILE} anew from the ConfigMap {NAMESPACE}/{NAME}"
    own, shared = (_stated(text, proposal.settings) for text in (files.contents[FILE], proposal.kubeadm_settings))
    if shared is None:
        yield Gap(f"{rewrites}, which cannot be read")
    elif own is not None and (others := sorted(key for key in own | shared if own.get(key) != shared.get(key))):
        remedy = "Make the two agree, or give what the upgrade will write to --kubelet-config"
        yield Gap(f"{rewrites}, which differs in {', '.join(others)}. {remedy}")


def _stated(text: str | None, proposed: Object) -> Object | None:
    try:
        document = go_values(Path(FILE), (text or "").encode(errors="replace"))
    except BadInput:
        return None
    if not isinstance(document, dict):
        return None
    found = leaves(merge_patch(redaction.kubelet_config(document), proposed))
    return {".".join(keys): it for keys, it in found if keys[0] not in OF_EACH_NODE and not is_unset(keys[-1], it)}
