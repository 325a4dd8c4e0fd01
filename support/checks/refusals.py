"""Why a kubelet would exit over its next settings, its flags or its host, and what cannot be told of that."""

from collections.abc import Iterator

from support.checks.base import Cause, Gap, Note, Observation, cause
from support.checks.next_start import Answer, NextStart
from support.kube.patches import merge_patch
from support.kubelet.defaults import NO_CGROUP_V1_FROM
from support.kubelet.drift import leaves, overriding_flag, patch_of, value_at
from support.kubelet.releases import releases
from support.kubelet.settings import KubeletSettings
from support.kubelet.validation import conflicts, refused_gates, unsuited
from support.node.kubelet_host import KubeletHost
from support.node.reading import Reading
from support.quantities import quantity

UNUSABLE, UNFIT_HOST = "unusable-config", "unfit-host"
_CORRECT = "correct or remove it; draining the node will not help"
_KERNEL_DEFAULTS = {
    "vm.overcommit_memory": "1",
    "vm.panic_on_oom": "0",
    "kernel.panic": "10",
    "kernel.panic_on_oops": "1",
    "kernel.keys.root_maxkeys": "1000000",
    "kernel.keys.root_maxbytes": "25000000",
}
_FILE_SETTINGS = {
    ("tlsCertFile",): "tls-cert-file",
    ("tlsPrivateKeyFile",): "tls-private-key-file",
    ("authentication", "x509", "clientCAFile"): "client-ca-file",
}
_FILE_FLAGS = ("config-dir", "image-credential-provider-config", "image-credential-provider-bin-dir")
_NO_CLOUD_FROM = 31


def exits(node: Reading, kind: str, offender: str, why: str, remedy: str) -> Cause:
    return cause(node, kind, offender, [], f"{why}, so the kubelet would not start", remedy)


def refused_settings(node: Reading, start: NextStart) -> Iterator[Observation]:
    """A rule that the running kubelet breaks too does not hold for it, and is left out."""
    now, then = node.settings, start.settings
    is_other_release = then.minor != now.minor
    capacity = {name: quantity(amount) for name, amount in node.node_object["status"]["capacity"].items()}
    found = [*start.malformed, *unsuited(then, node.topology, capacity)]
    own_gates = any(refused_gates(now))
    if start.changes or is_other_release:
        borne = {each for each in conflicts(now) if each.certain or not is_other_release}
        found += (each for each in conflicts(then) if each not in borne)
        if not own_gates:
            found += refused_gates(then)
        elif is_other_release:
            yield Gap("the kubelet takes feature gates that upstream's does not, so its next release is not known")
    for each in found:
        if each.certain:
            yield exits(node, UNUSABLE, f"the setting {each.key}", each.why, _CORRECT)
        else:
            yield Gap(f"the setting {each.key} {each.why}; kubelet 1.{then.minor} may or may not take that")
    refused_flags = list(_refused_flags(node, then)) if is_other_release else []
    yield from refused_flags
    # What the table leaves open of gates and flags, another build or patch release cannot decide either.
    if not (own_gates or refused_flags or any(each.certain or each.key == "featureGates" for each in found)):
        yield from _validated(node, start)


def _refused_flags(node: Reading, then: KubeletSettings) -> Iterator[Observation]:
    flags = node.install.flags if node.install else {}
    old, new = releases().get(node.settings.minor), releases().get(then.minor)
    for flag in sorted(flags.keys() - new.flags) if new else ():
        if old and flag in old.flags:
            remedy = "take it out of the kubelet's unit; draining the node will not help"
            yield exits(node, UNUSABLE, f"the flag --{flag}", f"is unknown to kubelet 1.{then.minor}", remedy)
        else:
            yield Gap(f"it is not known whether kubelet 1.{then.minor} takes the flag --{flag}")
    if flags.get("cloud-provider", "") not in ("", "external"):
        why = f"names a provider that kubelet 1.{then.minor} does not have built in"
        if then.minor >= _NO_CLOUD_FROM:
            yield exits(node, UNUSABLE, "the flag --cloud-provider", why, "move to the external cloud provider")
        else:
            yield Gap(f"it is not known whether the flag --cloud-provider {why}")


def _validated(node: Reading, start: NextStart) -> Iterator[Observation]:
    """Ask a real kubelet, if the forecast has one and anything is new to it."""
    minor, flags = start.settings.minor, node.install.flags if node.install else {}
    is_other_release, validator = minor != node.settings.minor, start.proposal.validator
    answer: Answer | Note | None = None
    if validator and start.document and (start.edited or start.changes or is_other_release):
        document = start.document
        for keys, value in leaves(node.settings.config):
            document = merge_patch(document, patch_of(keys, value)) if overriding_flag(keys, flags) else document
        answer = validator(minor, document, flags)
    if not isinstance(answer, Answer):
        yield from filter(None, [answer])
        if is_other_release and minor not in releases():
            yield Gap(f"the feature gates and the flags of kubelet 1.{minor} are not known")
    elif not answer.refusal:
        yield Note(f"a real kubelet {answer.version} has found the settings valid")
    elif validator and not is_other_release and answer == validator(minor, node.settings.config, flags):
        yield Gap(f"upstream's kubelet {answer.version} refuses even what runs now: {answer.refusal}")
    else:
        yield exits(node, UNUSABLE, f"a real kubelet {answer.version}", f"says: {answer.refusal}", _CORRECT)


def refused_host(node: Reading, start: NextStart, host: KubeletHost) -> Iterator[Observation]:
    settings = start.settings
    for name, wanted in _KERNEL_DEFAULTS.items() if settings.effective("protectKernelDefaults") else ():
        if name not in host.sysctls:
            yield Gap(f"the sysctl {name} cannot be read")
        elif host.sysctls[name] != wanted:
            why = f"is {host.sysctls[name]}, and protectKernelDefaults demands {wanted}"
            yield exits(node, UNFIT_HOST, f"the sysctl {name}", why, f"set it to {wanted}, in /etc/sysctl.d too")
    if host.swap and settings.effective("failSwapOn"):
        why = f"is on ({', '.join(host.swap)}), which failSwapOn forbids"
        yield exits(node, UNFIT_HOST, "swap", why, "turn swap off, or set failSwapOn to false")
    if host.cgroup_v1 and settings.effective("failCgroupV1"):
        why = f"has cgroup v1, which failCgroupV1 forbids, as it does by default from 1.{NO_CGROUP_V1_FROM} on"
        yield exits(node, UNFIT_HOST, "the host", why, "move it to cgroup v2, or set failCgroupV1 to false")
    if node.install and node.install.unit:
        yield from _missing_files(node, start, host)


def _missing_files(node: Reading, start: NextStart, host: KubeletHost) -> Iterator[Observation]:
    assert node.install
    install, needed = node.install, []

    def path_of(flag: str) -> str | None:
        return f"--{flag}" if host.has(f"--{flag}") is not None else install.path(flag)

    if not host.has(path_of("bootstrap-kubeconfig")):  # With that one it can log in anew.
        needed += [path_of("kubeconfig"), *host.logins]
    needed += map(path_of, _FILE_FLAGS)
    needed += (path_of(flag) or value_at(start.document, keys) for keys, flag in _FILE_SETTINGS.items())
    for path in dict.fromkeys(filter(None, needed)):
        if host.has(path) is None:
            yield Gap(f"it is not known whether the node has {path}, which the kubelet reads at its start")
        elif not host.has(path):
            yield exits(node, UNUSABLE, f"the path of {path}" if path[0] == "-" else path, "is gone", "put it back")
