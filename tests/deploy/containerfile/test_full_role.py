"""The Containerfile's own image, in a release that may restart kubelets."""

import json
import tarfile

import pytest

from lab.build import runner
from tests.deploy.containerfile import image
from tests.deploy.nights import install, night
from tests.deploy.programs import helm
from tests.deploy.release import HERE, namespace
from tests.onlab import tools
from tests.onlab.snapshot import NODES, unchanged
from tests.onlab.tools import kubectl, objects, on_node

DISPOSABLE = "nodespec.test/disposable"


@pytest.fixture
def one_node_is_not_disposable():
    with tools.lab(f"--images={image.folder()}", "--without=nfd,local-path"):
        kubectl("label", "node/worker-2", f"{DISPOSABLE}-")
        try:
            yield
        finally:
            kubectl("label", "node/worker-2", f"{DISPOSABLE}=true")


def kubelet_starts():
    return {node: on_node(node, "systemctl show --property=InvocationID kubelet") for node in NODES}


def test_the_image_is_configured_as_the_labs_equivalent():
    with tarfile.open(image.folder() / "image.tar") as tar:
        (manifest,) = json.load(tar.extractfile("manifest.json"))
        config = json.load(tar.extractfile(manifest["Config"]))["config"]
    assert {key: config[key] for key in runner.CONFIG} == runner.CONFIG


def test_a_night_reconfigures_and_restarts_the_disposable_nodes_kubelet_and_no_other(
    one_node_is_not_disposable, tmp_path
):
    """CPU-08 needs `full-pcpus-only`, which the lab's kubelets have off."""
    selection = {
        "paths": ["features/cpu_manager"],
        "tags": "(@CPU-08 and @case.1) or @CPU-21",
        "nodes": f"{DISPOSABLE}=true",
    }
    values = {"role": "full", "disrupt": True, "jobs": 1, "metrics": {}, "reports": {"persist": False}}
    before = kubelet_starts()
    with unchanged(), namespace():
        try:
            install(tmp_path, image.IMAGE, **selection, **values)
            code, output = night("disruptive")
            assert {pod["spec"]["nodeName"] for pod in objects("pods", HERE)} == {"worker-2"}
        finally:
            helm("uninstall", "audit", HERE, "--ignore-not-found", "--wait")
    assert code == 0 and "2 passed" in output, output
    assert [node for node, start in kubelet_starts().items() if start != before[node]] == ["worker-1"]
