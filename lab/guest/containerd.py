"""The files that configure a node's containerd and the runtimes under it."""

from lab.build import recipes
from lab.build.tarball import Entry
from lab.guest.runtime import sandbox_image, toml, uses_systemd
from lab.options import Options

RUNSC_CONFIG = "etc/containerd/runsc.toml"


def files(options: Options) -> dict[str, Entry]:
    return {
        "etc/containerd/config.toml": containerd_config(options),
        **(_gvisor(options) if options.gvisor else {}),
    }


def containerd_config(options: Options) -> str:
    runtimes: dict[str, object] = {
        "runc.runtime_type": "io.containerd.runc.v2",
        "runc.options.BinaryName": options.runtime,
        "runc.options.SystemdCgroup": uses_systemd(options),
    }
    if options.gvisor:
        runtimes |= {
            "runsc.runtime_type": "io.containerd.runsc.v1",
            "runsc.options.TypeUrl": "io.containerd.runsc.v1.options",
            "runsc.options.ConfigPath": f"/{RUNSC_CONFIG}",
        }
    if options.system == "debian-13":
        cri = 'plugins."io.containerd.grpc.v1.cri"'
        values = {"version": 2, f"{cri}.sandbox_image": sandbox_image(options), f"{cri}.cni.bin_dir": "/usr/lib/cni"}
    else:  # containerd 2 has split that plugin in two.
        cri = 'plugins."io.containerd.cri.v1.runtime"'
        values = {
            "version": 3,
            'plugins."io.containerd.cri.v1.images".pinned_images.sandbox': sandbox_image(options),
            f"{cri}.cni.bin_dirs": ["/usr/lib/cni"],
            f"{cri}.cni.use_internal_loopback": True,
        }
    values |= {"debug.level": "warn", f"{cri}.disable_apparmor": True}
    if options.devices:
        values[f"{cri}.enable_cdi"] = True
    return toml(values | {f"{cri}.containerd.runtimes.{key}": value for key, value in runtimes.items()})


def _gvisor(options: Options) -> dict[str, Entry]:
    # Debian's runsc takes a pod's network namespace for the node's on a recent kernel, and will not start its own
    # network stack there: https://github.com/google/gvisor/issues/10704. "host" means the kernel's, in the pod.
    flags = {"systemd-cgroup": str(uses_systemd(options)).lower(), "network": "host"}
    return {
        RUNSC_CONFIG: toml({f"runsc_config.{name}": value for name, value in flags.items()}),
        "usr/bin/containerd-shim-runsc-v1": recipes.gvisor_shim(),
    }
