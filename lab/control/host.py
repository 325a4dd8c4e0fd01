"""Checks that the host can run the lab, and installs the packages that it lacks."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from lab.build import debian
from lab.commands import as_root, is_root, run, search_path
from lab.errors import LabError
from lab.options import Options
from lab.progress import say

OWN_CLUSTER = "To use a cluster of your own instead, point KUBECONFIG at it and run: nodespec run -D nodes=SELECTOR"
TUN = Path("/dev/net/tun")
ADD_A_TAP = ["ip", "tuntap", "add", "dev", "probe", "mode", "tap"]
PACKAGES = {
    "cpio": "cpio",
    "ip": "iproute2",
    "mke2fs": "e2fsprogs",
    "mmdebstrap": "mmdebstrap",
    "nsenter": "util-linux",
    "qemu-img": "qemu-utils",
    "qemu-system-x86_64": "qemu-system-x86",
    "setpriv": "util-linux",
    "ssh": "openssh-client",
    "unshare": "util-linux",
}


def prepare(options: Options, only_to_build: bool = False) -> None:
    """Install the missing packages. Raises LabError if this host cannot run the lab, or not even build it."""
    try:
        _check_machine()
        if not only_to_build:
            _check_tun()
        _install(missing_packages(options))
        _check_namespaces(["true"] if only_to_build else ADD_A_TAP)
    except LabError as error:
        raise LabError(f"{error}\n{OWN_CLUSTER}") from error


def missing_packages(options: Options) -> list[str]:
    wanted = dict(PACKAGES)
    if options.pull:
        wanted["skopeo"] = "skopeo"
    if not is_root():
        wanted["newuidmap"] = "uidmap"
    missing = {package for program, package in wanted.items() if not shutil.which(program, path=search_path())}
    if not debian.KEYRING.exists():
        missing.add("debian-archive-keyring")
    return sorted(missing)


def _check_machine() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise LabError(f"the lab needs Linux on x86_64, and this is {platform.system()} on {platform.machine()}.")


def _check_tun() -> None:
    if not TUN.exists():
        raise LabError(f"the nodes' network needs {TUN}, which is missing. Load the module tun, or pass the device in.")
    if not os.access(TUN, os.R_OK | os.W_OK):
        mode = TUN.stat().st_mode & 0o777
        raise LabError(
            f"the nodes' network needs {TUN}, which is closed to this user: its mode is {mode:o}. "
            "Run the lab as root, or have it given the usual mode, 666."
        )


def _install(packages: list[str]) -> None:
    if not packages:
        return
    listed = " ".join(packages)
    sudo = [] if is_root() else ["sudo"]
    if not all(shutil.which(program) for program in [*sudo, "apt-get"]):
        raise LabError(f"the lab needs these packages (by their Debian names) and cannot install them: {listed}")
    say(f"installing with {' '.join([*sudo, 'apt-get'])}: {listed}")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # One broken third-party source fails the update, and need not stop the install.
    subprocess.call([*apt, "update"], stdout=sys.__stderr__)
    if subprocess.call([*apt, "install", "--no-install-recommends", *packages], stdout=subprocess.DEVNULL):
        raise LabError(f"apt-get could not install {listed}")


def _check_namespaces(probe: list[str]) -> None:
    run(
        [*as_root(), "unshare", "--net", *probe],
        failure="this user cannot make a network namespace with a tap in it. Run the lab as root, or allow "
        "user namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)",
    )
