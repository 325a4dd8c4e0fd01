"""Why the settings of a kubelet's next start may not be known. Then no check of that start can pass."""

from collections.abc import Iterator

from support.checks.base import Gap
from support.checks.next_start import kubelet_started, next_start
from support.node.reading import Reading


def doubts(node: Reading) -> Iterator[Gap]:
    if gap := not_a_service(node):
        yield gap
        return
    host = next_start(node).host
    folders = {path: times[0] for path, times in (host.changed if host else {}).items() if path.endswith(".service.d")}
    for path, time in (node.kubelet_files.unit_times | folders).items():
        if time > kubelet_started(node):
            yield Gap(f"{path} was written after the kubelet started, so its next flags may differ")


def not_a_service(node: Reading) -> Gap | None:
    """Return a gap unless systemd starts the kubelet from files that stay as they are."""
    if not (install := node.install):
        return Gap("no process is named kubelet, as under k3s, so its files cannot be found")
    if any("/rancher/" in (install.path(flag) or "") for flag in ("config", "config-dir", "kubeconfig")):
        return Gap("RKE2 or k3s writes the kubelet's files and flags anew from /etc/rancher, which is not read")
    if not install.unit:
        return Gap("the kubelet is no systemd service of its own, so its next program, flags and files are not known")
    return None
