"""Image archives: reads the image names in a user's archives, and writes the lab's own."""

import hashlib
import json
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lab import cache
from lab.build import tarball
from lab.errors import LabError


def full_name(name: str) -> str:
    """Return the image name as containerd stores it: `busybox` is `docker.io/library/busybox:latest`."""
    registry, slash, path = name.partition("/")
    if not slash or not ("." in registry or ":" in registry or registry == "localhost"):
        registry, path = "docker.io", name
    if registry == "docker.io" and "/" not in path:
        path = f"library/{path}"
    return f"{registry}/{path}" if ":" in path else f"{registry}/{path}:latest"


def in_folder(folder: Path | None) -> dict[str, Path]:
    """Return the archive that holds each image in the `--images` folder, by image name."""
    if folder is None:
        return {}
    found: dict[str, Path] = {}
    for archive in sorted([*folder.glob("*.tar"), *folder.glob("*.tar.*z*"), *folder.glob("*.tgz")]):
        for name in names(archive):
            if found.setdefault(name, archive) != archive:
                raise LabError(f"--images: both {found[name]} and {archive} hold {name}")
    if not found:
        raise LabError(f"--images: {folder} holds no image archive (*.tar)")
    return found


def names(archive: Path) -> list[str]:
    """Return the names of the images in a docker-save or OCI archive."""
    try:
        with tarfile.open(archive, "r:") as tar:
            found = _names(tar)
    except OSError as error:
        raise LabError(f"cannot read {archive}: {error.strerror}") from error
    except (tarfile.TarError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise LabError(f"{archive} is not a complete, uncompressed docker-save or OCI archive") from error
    if not found:
        raise LabError(f"{archive} names no image: save it by its full name, with registry and tag")
    return found


def _names(tar: tarfile.TarFile) -> list[str]:
    members = {member.name.removeprefix("./"): member for member in tar if member.isfile()}
    if "oci-layout" not in members:
        images = _json(tar, members["manifest.json"])
        return [full_name(tag) for image in images for tag in image.get("RepoTags") or []]
    # containerd takes the names in an OCI index as they stand, so a short one would match no pod.
    notes = [image.get("annotations", {}) for image in _json(tar, members["index.json"])["manifests"]]
    found = [n.get("io.containerd.image.name") or n.get("org.opencontainers.image.ref.name") for n in notes]
    return [name for name in found if name and name == full_name(name)]


def _json(tar: tarfile.TarFile, member: tarfile.TarInfo) -> Any:
    return json.load(tar.extractfile(member))  # type: ignore[arg-type]  # None only for a non-file


def write(target: Path, name: str, tree: tarball.Tree, config: Mapping[str, object]) -> None:
    """Write an image of one layer as a docker-save archive."""
    layer = target.with_suffix(".layer")
    tarball.write(layer, tree)
    write_layers(target, name, [layer], config)
    layer.unlink()


def write_layers(target: Path, name: str, layers: list[Path], config: Mapping[str, object]) -> None:
    """Write an image with these tar files as its layers, the lowest first, as a docker-save archive."""
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{cache.file_digest(layer)}" for layer in layers]}
    image = json.dumps({"architecture": "amd64", "os": "linux", "config": config, "rootfs": rootfs})
    image_file = f"{hashlib.sha256(image.encode()).hexdigest()}.json"
    files = {f"layer{number or ''}.tar": layer for number, layer in enumerate(layers)}
    manifest = json.dumps([{"Config": image_file, "RepoTags": [name], "Layers": list(files)}])
    tarball.write(target, {"manifest.json": manifest, image_file: image, **files})
