"""Downloads of releases of Kubernetes and CRI-O, from a site on loopback."""

import gzip
import hashlib
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rattler import exceptions

from lab.build import binaries, conda, crio, release, tarball
from lab.errors import LabError
from lab.options import Options


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "site/v1.36.1/bin/linux/amd64"
    folder.mkdir(parents=True)
    for name in (*binaries.PROGRAMS, "kubeadm"):
        (folder / name).write_text(name)
        (folder / f"{name}.sha256").write_text(hashlib.sha256(name.encode()).hexdigest())
    return folder


@pytest.fixture
def site(tmp_path, folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(release, "OFFICIAL", url)
        yield url
        server.shutdown()


def conda_forge_raises(monkeypatch, error):
    async def install(specs, scratch):
        raise error

    monkeypatch.setattr(conda, "_install", install)


def test_a_mirror_is_the_only_source_and_is_asked_once(site, folder, monkeypatch):
    conda_forge_raises(monkeypatch, AssertionError("conda-forge was asked"))
    programs = binaries.gather("1.36.1", None, site)
    assert {name: path.read_text() for name, path in programs.items()} == {name: name for name in binaries.PROGRAMS}
    assert all(os.access(path, os.X_OK) for path in programs.values())
    (folder / "kubelet").unlink()
    assert binaries.gather("1.36.1", None, site) == programs


def test_a_release_that_conda_forge_lacks_comes_from_the_official_site(site, monkeypatch):
    conda_forge_raises(monkeypatch, exceptions.SolverError("no candidates"))
    assert binaries.gather("1.36.1", None)["kubelet"].read_text() == "kubelet"


def test_an_outage_of_conda_forge_is_reported_as_that(site, monkeypatch):
    conda_forge_raises(monkeypatch, exceptions.GatewayError("timed out"))
    with pytest.raises(LabError, match="from conda-forge: timed out"):
        binaries.gather("1.36.1", None)


def test_a_program_that_does_not_match_its_checksum_is_not_kept(site, folder, tmp_path):
    (folder / "kubelet").write_text("cut sho")
    with pytest.raises(LabError, match="amd64/kubelet does not match its checksum"):
        binaries.gather("1.36.1", None, site)
    assert not list(tmp_path.glob("cache/**/kube-apiserver"))


def test_a_release_that_does_not_exist_is_named(site):
    with pytest.raises(
        LabError, match=r"cannot download .*/v1.99.0/bin/linux/amd64/kube-apiserver.sha256: File not found"
    ):
        binaries.gather("1.99.0", None, site)


def test_kubeadm_is_downloaded_only_for_a_lab_that_uses_it(site):
    plain, joined = (Options(kubernetes="1.36.1", kubernetes_mirror=site, kubeadm=each) for each in (False, True))
    assert binaries.for_lab(plain).keys() == set(binaries.PROGRAMS)
    assert binaries.for_lab(joined)["kubeadm"].read_text() == "kubeadm"


def publish(tmp_path, tree, version="1.36.3"):
    """As CRI-O does: a tar file of one folder, and beside it the output of sha256sum."""
    bundle = tmp_path / f"site/cri-o.amd64.v{version}.tar.gz"
    tarball.write(bundle, {f"cri-o/{name}": entry for name, entry in tree.items()})
    bundle.write_bytes(gzip.compress(bundle.read_bytes()))
    checksum = f"{hashlib.sha256(bundle.read_bytes()).hexdigest()}  {bundle.name}\n"
    bundle.with_name(f"{bundle.name}.sha256sum").write_text(checksum)
    return bundle


BUNDLE = {"bin/crio": "its crio", "bin/pinns": "its pinns", "bin/runc": "its runc", "install": "a script"}


def of_crio(site, **options):
    programs = binaries.for_lab(Options(kubernetes="1.36.1", kubernetes_mirror=site, cri="crio", **options))
    assert all(os.access(path, os.X_OK) for path in programs.values())
    return {name: path.read_text() for name, path in programs.items() if name not in binaries.PROGRAMS}


def test_crio_comes_once_from_the_bundle_for_the_release_of_kubernetes(site, tmp_path, monkeypatch):
    monkeypatch.setattr(crio, "OFFICIAL", site)
    bundle = publish(tmp_path, BUNDLE)
    assert of_crio(site) == {"crio": "its crio", "pinns": "its pinns"}
    bundle.unlink()
    assert of_crio(site)["crio"] == "its crio"
    assert crio.version_for("1.99.4") == "1.99.0"


def test_the_bundle_supplies_only_what_the_users_binaries_lack(site, tmp_path):
    bundle = publish(tmp_path, BUNDLE, "1.35.1")
    (tmp_path / "crio").write_text("my crio")
    (tmp_path / "crio").chmod(0o755)
    found = of_crio(site, crio_mirror=site, crio_version="1.35.1", binaries=tmp_path)
    assert found == {"crio": "my crio", "pinns": "its pinns"}
    bundle.unlink()
    (tmp_path / "pinns").symlink_to("crio")
    assert of_crio(site, crio_mirror=site, binaries=tmp_path) == {"crio": "my crio", "pinns": "my crio"}


@pytest.mark.parametrize(
    ("tree", "spoil", "message"),
    [
        (BUNDLE, lambda bundle: bundle.write_text("cut sho"), "tar.gz does not match its checksum"),
        (
            BUNDLE,
            lambda bundle: bundle.with_suffix(".gz.sha256sum").unlink(),
            "cannot download .*sha256sum: File not found",
        ),
        ({"bin/crio": "its crio"}, bool, "is not a release bundle of CRI-O: .*bin/pinns"),
        (BUNDLE | {"bin/pinns": tarball.Folder()}, bool, "bin/pinns is no file"),
    ],
)
def test_nothing_of_a_bad_bundle_is_kept(site, tmp_path, tree, spoil, message):
    spoil(publish(tmp_path, tree))
    with pytest.raises(LabError, match=message):
        of_crio(site, crio_mirror=site)
    assert not list(tmp_path.glob("cache/nodespec/lab/crio*"))
