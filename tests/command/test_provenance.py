"""A report says who ran it, and with what."""

import json
import subprocess
from hashlib import sha256

import pytest

from support.bundles import digest
from support.catalog import load_settings
from support.run.provenance import _texts, _user
from tests.command import bare_cluster
from tests.command.bare_cluster import cluster, report  # noqa: F401
from tests.standin.builders import api_server, node

LISTING = r"(find . -type f -exec sha256sum -z {} +; find . -type l -printf '%l  %p\0') | LC_ALL=C sort -z | sha256sum"


@pytest.mark.parametrize("arguments", [[], ["--each-node", "--jobs=1"]])
def test_one_request_tells_who_and_each_input_has_its_digest(nodespec, tmp_path, monkeypatch, arguments):
    monkeypatch.setattr(bare_cluster, "NODES", [node("one"), node("two")])
    (tmp_path / "waivers.yaml").write_text("[]")
    nodespec("run", "mine", "--tags=not @slow", "-Dwaivers=waivers.yaml", "-Dpod_labels=token=hush", *arguments)
    asked = report(tmp_path)["provenance"]
    assert [asked["operator"]["user"]] == bare_cluster.REVIEWS
    assert asked["selection"] == {"paths": "mine", "tags": "not @slow", "scenarios": "1 of the 3 in their files"}
    assert asked["unselected"] == ["own [1.1] Number 2", "own [1.2] Number 3"]
    assert asked["settings"] == {"pod_labels": "(redacted)", "waivers": "waivers.yaml"}
    assert "hush" not in json.dumps(asked) and "not @slow" in asked["command"]
    inputs = ("mine/own.feature", "mine/steps/own.py", "waivers.yaml")
    assert asked["files"] == {name: sha256((tmp_path / name).read_bytes()).hexdigest() for name in inputs}


def test_a_cluster_that_does_not_tell_who_leaves_it_open():
    assert _user(api_server().cluster()) == ""


def test_a_url_is_redacted_and_an_images_digest_is_not():
    image = "registry.invalid/busybox:1@sha256:" + "a" * 64
    texts = _texts(load_settings({"pushgateway": "https://gateway.invalid/hush", "image": image}, {}))
    assert (texts["pushgateway"], texts["image"]) == ("(redacted)", image)


def test_a_folders_digest_is_that_of_the_documented_command(tmp_path, monkeypatch):
    (bundle := tmp_path / "bundle/sys/a\\x2db.slice").mkdir(parents=True)
    (bundle / "é").write_text("1")
    (bundle / "driver").symlink_to("../ice/")
    expected = subprocess.check_output(LISTING, shell=True, cwd=tmp_path / "bundle", text=True)
    assert digest.digest_of(tmp_path / "bundle") == expected.split()[0]
    monkeypatch.setattr(digest, "MOST_FILES", 1)
    assert digest.digest_of(tmp_path / "bundle").startswith("none, since it has more than 1 files")
