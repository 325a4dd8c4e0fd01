"""The files that configure a node's CRI-O."""

from lab import paths
from lab.build.tarball import Entry
from lab.guest import kubelet, runtime
from lab.options import Options
from support.cpu.cpulist import parse_list

HIGH_PERFORMANCE = "high-performance"  # A handler, and the RuntimeClass in manifests/ that selects it.
ANNOTATIONS = [f"{name}.crio.io" for name in ("cpu-load-balancing", "cpu-quota", "irq-load-balancing", "cpu-shared")]
RUNTIME_PATHS = {"runc": runtime.SEALED_RUNC, "crun": "/usr/bin/crun"}


def files(options: Options) -> dict[str, Entry]:
    return {
        "etc/crio/crio.conf.d/10-lab.conf": crio_config(options),
        "etc/systemd/system/crio.service": (paths.PACKAGE / "node" / "crio.service").read_text(),
    }


def crio_config(options: Options) -> str:
    uses_systemd = runtime.uses_systemd(options)
    values: dict[str, object] = {
        "storage_driver": "overlay",
        "image.pause_image": runtime.sandbox_image(options),
        "image.pause_command": "",  # The image's own.
        "network.plugin_dirs": ["/usr/lib/cni"],
        "runtime.log_level": "warn",
        "runtime.cgroup_manager": "systemd" if uses_systemd else "cgroupfs",
        "runtime.default_runtime": options.runtime,
        "runtime.disable_hostport_mapping": True,  # The nodes have no iptables.
        "runtime.shared_cpuset": _shared_cpu(options),
        f"runtime.runtimes.{HIGH_PERFORMANCE}.allowed_annotations": ANNOTATIONS,
    }
    handler = {
        "runtime_path": RUNTIME_PATHS[options.runtime],
        "runtime_root": f"/run/{options.runtime}",
        "monitor_path": "/usr/bin/conmon",
        "monitor_cgroup": "system.slice" if uses_systemd else "pod",
    }
    for name in (options.runtime, HIGH_PERFORMANCE):
        values |= {f"runtime.runtimes.{name}.{key}": value for key, value in handler.items()}
    return runtime.toml({f"crio.{key}": value for key, value in values.items()})


def _shared_cpu(options: Options) -> str:
    """Return the last reserved CPU, if any. CRI-O may share only one that the kubelet never hands out."""
    try:
        return str(max(parse_list(kubelet.settings(options).get("reservedSystemCPUs") or ""), default=""))
    except ValueError:
        return ""  # The kubelet refuses that list, and says why.
