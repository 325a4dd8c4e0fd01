"""Files that make an emulated node about twice as fast. None of them concerns a pod's own cgroups."""

from lab import paths
from lab.options import Options
from lab.tarball import Entry

# One host thread runs all of a guest's CPUs in turn, so a daemon gains nothing from several, and pays for
# every interrupt between them. Unlike an affinity, a cpuset does not follow a process into its container.
ONE_CPU = "AllowedCPUs=0\n"


def node_files(options: Options) -> dict[str, Entry]:
    files: dict[str, Entry] = {
        "etc/systemd/system/system.slice.d/lab.conf": f"[Slice]\n{ONE_CPU}",
        "etc/systemd/system/init.scope.d/lab.conf": f"[Scope]\n{ONE_CPU}",
    }
    if options.runtime == "runc":
        files |= {
            "etc/systemd/system/containerd.service.d/lab.conf": "[Unit]\nRequires=lab-runc.service\n",
            "etc/systemd/system/lab-runc.service": (paths.PACKAGE / "node" / "lab-runc.service").read_text(),
            "usr/local/lib/seal-runc": (paths.PACKAGE / "node" / "seal-runc").read_text(),
        }
    return files
