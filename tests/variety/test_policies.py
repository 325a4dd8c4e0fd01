"""Pod Security admission, and a registry that wants a login."""

import base64
import hashlib
import json
import tarfile

import pytest

from lab.build import debian, recipes
from tests.faults.cases import locations
from tests.onlab.runs import Command, only
from tests.onlab.tools import kubectl, objects, on_node

REGISTRY = "127.0.0.1:5000"  # The node's own loopback.
TAG = "1.json"  # busybox's web server takes a file's type from its name.
MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def test_under_the_baseline_level_only_what_needs_no_privileged_pod_runs(tmp_path):
    kubectl("create", "namespace", "guarded")
    kubectl("label", "namespace", "guarded", "pod-security.kubernetes.io/enforce=baseline")
    places = locations(["CPU-03/2", "NFD-01/1"])
    run = Command(tmp_path, "behave", "-Dnamespace=guarded", only("worker-1"), *places).finish()
    assert run.outcomes == {"CPU-03/2": "not-run", "NFD-01/1": "passed"}, run.output
    assert 'violates PodSecurity "baseline:latest"' in run.results["CPU-03/2"]["reason"]
    left = objects("-n", "guarded", "pods,serviceaccounts,roles,rolebindings")
    assert [each["metadata"]["name"] for each in left] == ["default"]


@pytest.fixture
def registry(tmp_path):
    """Serves the lab's busybox, as plain files, to whoever knows the password."""
    with tarfile.open(recipes.busybox(debian.build())) as image:
        (parts,) = json.load(image.extractfile("manifest.json"))
        config, layer = (image.extractfile(name).read() for name in (parts["Config"], "layer.tar"))

    def put(folder, kind, content, name=None):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        path = tmp_path / "served/v2/busybox" / folder / (name or digest)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest, "size": len(content)}

    blobs = {"config": put("blobs", "config.v1+json", config), "layers": [put("blobs", "layer.v1.tar", layer)]}
    for name in (TAG, None):
        put("manifests", "", json.dumps({"schemaVersion": 2, "mediaType": MANIFEST, **blobs}).encode(), name)
    (tmp_path / "served/httpd.conf").write_text(f".json:{MANIFEST}\n/:tester:open-sesame\n")
    with tarfile.open(tmp_path / "served.tar", "w") as served:
        served.add(tmp_path / "served", "served")
    script = 'cd /tmp; base64 -d | tar -x; systemd-run -q busybox httpd -f -p "$1" -h /tmp/served -c httpd.conf'
    on_node("worker-1", script, REGISTRY, stdin=base64.b64encode((tmp_path / "served.tar").read_bytes()).decode())


def test_an_image_is_pulled_with_the_pull_secret_and_not_without(tmp_path, registry):
    arguments = (f"-Dimage={REGISTRY}/busybox:{TAG}", only("worker-1"), *locations(["CPU-03/2"]))
    # The kubelet tries again, so the run waits for the whole deadline of a pod's start.
    refused = Command(tmp_path / "refused", "behave", "-Dtimeout_scale=0.3", *arguments).finish()
    assert refused.code == 2, refused.output
    assert "no basic auth credentials" in refused.output

    login = (f"--docker-server={REGISTRY}", "--docker-username=tester", "--docker-password=open-sesame")
    kubectl("create", "secret", "docker-registry", "mirror", *login)
    run = Command(tmp_path / "run", "behave", "-Dpull_secret=default/mirror", *arguments).finish()
    assert run.outcomes == {"CPU-03/2": "passed"}, run.output
    assert "open-sesame" not in run.output + json.dumps(run.report)
