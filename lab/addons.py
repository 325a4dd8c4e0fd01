"""Programs that the lab installs in the cluster when it has all of their images."""

from dataclasses import dataclass

from lab import catalog, paths


@dataclass(frozen=True)
class Addon:
    name: str
    images: tuple[str, ...]  # official names, which is how the manifest names them too
    manifest: str  # a file in manifests/
    ready: tuple[tuple[str, ...], ...]  # kubectl commands that all succeed once it works; they are retried


ADDONS = (
    Addon(
        name="local-path-provisioner",
        images=(catalog.LOCAL_PATH, catalog.BUSYBOX),
        manifest="local-path.yaml",
        ready=(("rollout", "status", "--timeout=5s", "-n", "local-path-storage", "deployment/provisioner"),),
    ),
)


def available(images: dict[str, str]) -> list[Addon]:
    return [addon for addon in ADDONS if all(image in images for image in addon.images)]


def manifest(addon: Addon, images: dict[str, str]) -> str:
    """The add-on's manifest, with each image under the name that it has on the nodes."""
    text = (paths.PACKAGE / "manifests" / addon.manifest).read_text()
    for official in addon.images:
        text = text.replace(official, images[official])
    return text
