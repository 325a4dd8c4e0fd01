"""What the configurations of containerd and CRI-O have in common."""

import json

from lab import catalog, paths
from lab.build.tarball import Entry
from lab.guest import isolation, kubelet
from lab.options import Options

SEALED_RUNC = "/usr/local/sbin/runc"  # lab-runc.service makes it.


def files(options: Options) -> dict[str, Entry]:
    if options.runtime != "runc":
        return {}
    source = paths.PACKAGE / "node"
    return {
        f"etc/systemd/system/{options.cri}.service.d/lab.conf": "[Unit]\nRequires=lab-runc.service\n",
        "etc/systemd/system/lab-runc.service": (source / "lab-runc.service").read_text(),
        "usr/local/lib/seal-runc": (source / "seal-runc").read_text(),
    }


def sandbox_image(options: Options) -> str:
    return isolation.SANDBOX_IMAGE if options.isolated else catalog.PAUSE


def uses_systemd(options: Options) -> bool:
    return kubelet.settings(options).get("cgroupDriver") == "systemd"


def toml(values: dict[str, object]) -> str:
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())
