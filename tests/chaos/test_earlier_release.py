"""An earlier release's steps still run, and `clean` undoes what a killed run of it has left."""

import io
import os
import re
import subprocess
import tarfile

import pytest
import yaml
from tests.released.checkout import features_of

from tests.onlab.runs import ROOT, Command, only
from tests.onlab.tools import RUN_LABEL, lab_settings, objects, workloads

pytestmark = pytest.mark.usefixtures("nothing_changes")
RELEASE = "d15a8fa"


def test_clean_undoes_the_objects_and_the_kubelet_of_a_killed_run(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(tmp_path / "release", filter="data")
    (tmp_path / "settings.yaml").write_text(yaml.safe_dump({"image": lab_settings()["image"]}))
    its_own = {"checkout": tmp_path / "release", "env": os.environ | {"NODESPEC_SETTINGS": tmp_path / "settings.yaml"}}
    run = Command(tmp_path / "run", "behave", "--tags=@CPU-09", only("worker-1"), **its_own)
    run.await_moment(workloads, "a pod under the changed kubelet")
    run.process.kill()
    assert "Restarting the kubelet of worker-1" in run.finish().output
    assert len(objects("nodes", "-l", RUN_LABEL)) == 1

    clean = Command(tmp_path / "clean", "nodespec", "clean").finish()
    assert clean.code == 0, clean.output
    assert "Restoring the kubelet of worker-1" in clean.output


def test_its_features_pass_with_its_own_steps_on_todays_code(tmp_path):
    features = features_of(ROOT / "tests/released" / RELEASE, tmp_path, own_steps=True)
    tags = "--tags=@CPU-05 or @CPU-08 or @NFD-04 or @NRT-01 or @VOL-20 or @AUDIT-01"
    run = Command(tmp_path / "run", "behave", str(features), tags).finish()
    assert {case.partition("/")[0] for case in run.outcomes} == set(re.findall(r"@([\w-]+)", tags))
    assert set(run.outcomes.values()) == {"passed"}, run.output
