"""What --isolated adds to a node, so that all but its pods' containers stay on the reserved CPUs."""

from lab import paths
from lab.build.tarball import Entry, Link
from lab.errors import LabError
from lab.guest import kubelet
from lab.options import Options
from support.cpu.cpulist import Cpus, format_list, parse_list

SANDBOX_IMAGE = "localhost/nodespec/pause:isolated"
UNIT = "lab-isolation.service"
# A cpuset, unlike systemd's CPUAffinity, is not inherited by the containers that the runtime starts.
HOST_CGROUPS = {"init.scope": "Scope", "system.slice": "Slice", "user.slice": "Slice"}


def reserved(options: Options) -> Cpus:
    """Return the CPUs that the kubelet reserves. Raises LabError if the host cannot be confined to them."""
    text = kubelet.settings(options).get("reservedSystemCPUs") or ""
    try:
        cpus = parse_list(text)
    except ValueError as error:
        raise LabError(f"--isolated: reservedSystemCPUs: {error}") from None
    if 0 not in cpus or not cpus < _online(options):
        raise LabError(
            f"--isolated: reservedSystemCPUs is {text or 'not set'}. It must hold CPU 0, which keeps the kernel's "
            f"time, and some but not all of the node's CPUs ({format_list(_online(options))})"
        )
    return cpus


def kernel_arguments(options: Options) -> list[str]:
    host, pods = format_list(reserved(options)), format_list(_online(options) - reserved(options))
    return [
        *(f"irqaffinity={host}", f"workqueue.unbound_cpus={host}"),
        *(f"isolcpus=managed_irq,{pods}", f"nohz_full={pods}", f"rcu_nocbs={pods}"),
    ]


def files(options: Options) -> dict[str, Entry]:
    cpus, units = format_list(reserved(options)), "etc/systemd/system"
    return {
        **{f"{units}/{unit}.d/lab.conf": f"[{kind}]\nAllowedCPUs={cpus}\n" for unit, kind in HOST_CGROUPS.items()},
        f"{units}/{UNIT}": (paths.PACKAGE / "node" / UNIT).read_text(),
        f"{units}/{options.kubelet_unit}.requires/{UNIT}": Link(f"../{UNIT}"),
        "etc/default/lab-isolation": f"RESERVED={cpus}\n",
        "usr/local/lib/isolate": (paths.PACKAGE / "node" / "isolate").read_text(),
    }


def _online(options: Options) -> Cpus:
    return Cpus(range(len(options.shape.cpus))) - options.shape.offline
