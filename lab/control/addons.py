"""Programs that the lab installs in the cluster when it has all of their images."""

from dataclasses import dataclass, field
from pathlib import Path

from lab import catalog, paths
from lab.options import Options


@dataclass(frozen=True)
class Addon:
    """An add-on: its images, its manifest, its readiness checks, and the suite's settings for it."""

    name: str
    images: tuple[str, ...]  # official names, which is how the manifest names them too
    manifest: str  # a file in manifests/
    ready: tuple[tuple[str, ...], ...]  # kubectl commands that all succeed once it works; they are retried
    settings: dict[str, object] = field(default_factory=dict)  # for the suite; a later add-on overrides them
    needs_dra: bool = False


ADDONS = (
    Addon(
        name="local-path-provisioner",
        images=(catalog.LOCAL_PATH, catalog.BUSYBOX),
        manifest="local-path.yaml",
        ready=(("rollout", "status", "--timeout=5s", "-n", "local-path-storage", "deployment/provisioner"),),
        settings={"topology_keys": ["kubernetes.io/hostname"]},
    ),
    Addon(
        name="the CSI hostpath driver",
        images=catalog.CSI_HOSTPATH,
        manifest="csi-hostpath.yaml",
        ready=(
            ("rollout", "status", "--timeout=5s", "-n", "csi-hostpath", "daemonset/driver"),
            ("wait", "--timeout=5s", "--for=jsonpath={.spec.drivers[0].name}=hostpath.csi.k8s.io", "csinode", "--all"),
        ),
        settings={"storage_class": "csi-hostpath", "topology_keys": []},
    ),
    Addon(
        name="the device plugin",
        images=(catalog.DEVICES,),
        manifest="devices.yaml",
        ready=(
            ("rollout", "status", "--timeout=5s", "-n", "devices", "daemonset/devices"),
            ("wait", "--timeout=5s", r"--for=jsonpath={.status.allocatable.nodespec\.test/nic}", "node", "--all"),
        ),
        settings={"device": [catalog.DEVICE_RESOURCE], "device_plugin": "devices/devices"},
    ),
    Addon(
        name="the DRA driver",
        images=(catalog.DEVICES,),
        manifest="device-class.yaml",
        ready=(),  # It runs in the plugin's program, and starts first.
        settings={"device": [catalog.DEVICE_RESOURCE, catalog.DEVICE_CLASS]},
        needs_dra=True,
    ),
    Addon(
        name="Volcano",
        images=catalog.VOLCANO,
        manifest="volcano.yaml",
        # The scheduler makes this queue, and the controller opens it.
        ready=(("wait", "--timeout=5s", "--for=jsonpath={.status.state}=Open", "queue/default"),),
    ),
)


def available(options: Options, images: dict[str, str]) -> list[Addon]:
    suitable = (addon for addon in ADDONS if options.has_dra or not addon.needs_dra)
    return [addon for addon in suitable if all(image in images for image in addon.images)]


def runtime_classes(options: Options) -> list[Path]:
    wanted = {"gvisor.yaml": options.gvisor, "high-performance.yaml": options.cri == "crio"}
    return [paths.PACKAGE / "manifests" / name for name, is_wanted in wanted.items() if is_wanted]


def manifest(addon: Addon, images: dict[str, str]) -> str:
    """Return the add-on's manifest, with each image under the name that it has on the nodes."""
    text = (paths.PACKAGE / "manifests" / addon.manifest).read_text()
    for official in addon.images:
        text = text.replace(official, images[official])
    return text
