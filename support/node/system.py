"""A probe for the facts about a node's system that NFD's labels are compared with."""

from dataclasses import dataclass

from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe


@dataclass(frozen=True)
class System:
    """A node's kernel release, os-release fields and CPU vendor."""

    kernel: str | None
    os_release: dict[str, str]
    cpu_vendor: str


def _parse(files: NodeFiles) -> System:
    release = files.fields("/etc/os-release", "=") or files.fields("/usr/lib/os-release", "=")
    return System(
        kernel=files.get("/proc/sys/kernel/osrelease"),
        os_release={key: value.strip("\"'") for key, value in release.items()},
        cpu_vendor=files.fields("/proc/cpuinfo", ":").get("vendor_id", ""),
    )


SYSTEM = Probe(SCRIPTS / "system.sh", _parse)
