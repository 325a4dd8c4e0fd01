import json
from pathlib import Path

import pytest
import yaml

from lab import catalog
from lab.build import archives, gobuild, tarball
from lab.build.debian import Debian
from lab.control import addons
from lab.errors import LabError
from lab.guest import images
from lab.options import Options


def save(path: Path, name: str) -> Path:
    archives.write(path, name, {"file": "text"}, {})
    return path


def save_oci(path: Path, annotations: dict[str, str]) -> Path:
    tarball.write(path, {"oci-layout": "{}", "index.json": json.dumps({"manifests": [{"annotations": annotations}]})})
    return path


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("busybox", "docker.io/library/busybox:latest"),
        ("docker.io/busybox:1", "docker.io/library/busybox:1"),
        ("rancher/tool:v1", "docker.io/rancher/tool:v1"),
        ("localhost/tool:v1", "localhost/tool:v1"),
        ("mirror:5000/tool", "mirror:5000/tool:latest"),
    ],
)
def test_names_are_completed(short: str, full: str) -> None:
    assert archives.full_name(short) == full


def test_both_kinds_of_archive_are_found(tmp_path: Path) -> None:
    docker = save(tmp_path / "a.tar", "busybox:1.37.0")
    oci = save_oci(tmp_path / "b.tar", {"org.opencontainers.image.ref.name": catalog.NFD})
    assert archives.in_folder(tmp_path) == {catalog.BUSYBOX: docker, catalog.NFD: oci}


def test_an_oci_archive_with_only_a_tag_is_refused(tmp_path: Path) -> None:
    with pytest.raises(LabError, match="names no image"):
        archives.names(save_oci(tmp_path / "a.tar", {"org.opencontainers.image.ref.name": "v1"}))


def test_a_truncated_archive_is_refused(tmp_path: Path) -> None:
    archive = save(tmp_path / "a.tar", "busybox")
    archive.write_bytes(archive.read_bytes()[:4000])
    with pytest.raises(LabError, match="not a complete"):
        archives.names(archive)


def test_two_archives_of_one_image_are_refused(tmp_path: Path) -> None:
    save(tmp_path / "a.tar", "busybox")
    save(tmp_path / "b.tar", "docker.io/library/busybox")
    with pytest.raises(LabError, match=r"both .*a\.tar and .*b\.tar"):
        archives.in_folder(tmp_path)


def test_archives_win_over_pulls_and_builds(tmp_path: Path) -> None:
    names = [*catalog.OFFICIAL, catalog.PAUSE]
    saved = [save(tmp_path / f"{number}.tar", name) for number, name in enumerate(names)]
    found = images.gather(Options(images=tmp_path, pull=True, registry="127.0.0.1:1"), Debian(tmp_path))
    assert found == images.Images(saved, {name: name for name in names})


def test_a_mirror_replaces_only_the_registry() -> None:
    assert catalog.mirrored(catalog.BUSYBOX, "mirror.test/hub") == "mirror.test/hub/library/busybox:1.37.0"


def test_the_go_module_pins_the_versions_that_the_images_are_named_for() -> None:
    pins = (gobuild.MODULE / "go.mod").read_text()
    assert f"sigs.k8s.io/node-feature-discovery {catalog.NFD_VERSION}" in pins
    assert f"github.com/rancher/local-path-provisioner {catalog.LOCAL_PATH_VERSION}" in pins


@pytest.mark.parametrize("addon", addons.ADDONS, ids=lambda addon: addon.name)
def test_an_addon_needs_and_uses_each_of_its_images(addon: addons.Addon) -> None:
    names = {image: catalog.built_name(image) for image in addon.images}
    text = addons.manifest(addon, names)
    assert addon.needs_dra or all(built in text for built in names.values())
    assert all(official == built or official not in text for official, built in names.items())
    assert all("kind" in document for document in yaml.safe_load_all(text))
    assert addon in addons.available(Options(), names)
    assert (addon in addons.available(Options(kubernetes="1.33.4"), names)) != addon.needs_dra
    names.popitem()
    assert addon not in addons.available(Options(), names)
