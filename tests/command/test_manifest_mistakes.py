"""The mistakes between a scenario's steps and its manifests, which a dry run finds."""

import pytest

MANIFEST = """\
apiVersion: v1
kind: ConfigMap
metadata: {{name: cfg, namespace: {name}}}
data: {{cells: "{cells}"}}
---
apiVersion: v1
kind: Pod
metadata: {{name: {name}}}
spec:
  initContainers: [{{name: setup, image: "app:1"}}]
  containers: [{{name: {name}, image: "app:1"}}]
"""
PHY = 'When the workload in "phy.yaml" runs'


def whole(name):
    return f'Then the container "{name}" has whole cores'


@pytest.fixture
def dry_run(nodespec, tmp_path):
    for name, cells in {"phy": 3, "oam": 3, "other": 4}.items():
        (tmp_path / f"{name}.yaml").write_text(MANIFEST.format(name=name, cells=cells))
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps/own.py").write_text("from support.vocabulary import when\nwhen('I make a pod')(lambda c: 0)\n")

    def run(*scenarios):
        text = "".join("  Scenario: S\n" + "".join(f"    {step}\n" for step in steps) for steps in scenarios)
        (tmp_path / "own.feature").write_text(f"Feature: F\n{text}")
        return nodespec("run", "--dry-run", "own.feature")

    return run


def test_wrong_names_and_rival_objects_are_refused(dry_run):
    run = dry_run([PHY, whole("pyh")], [PHY, 'And the workload in "other.yaml" runs'], [PHY, whole("setup")])
    assert run.returncode == 2
    assert 'own.feature:4: the pods have no container "pyh"' in run.stderr
    assert "own.feature:7: other.yaml:3: the ConfigMap cfg differs from that in phy.yaml" in run.stderr
    assert 'own.feature:10: the pods have no container "setup", only phy' in run.stderr


def test_equal_objects_and_containers_from_other_steps_are_taken(dry_run):
    run = dry_run(
        [PHY, 'And the workload in "oam.yaml" runs', whole("phy"), whole("oam")],
        ['When the workload in "other.yaml" runs', "And a guaranteed pod runs with 2 CPUs", whole("app")],
        [PHY, "And I make a pod", whole("mine")],
        ['Given the pods that already run with "app=du" in "ran"', PHY, whole("theirs")],
    )
    assert run.returncode == 0, run.stderr
