"""The wheel, installed in a fresh environment and used from outside the checkout."""

import os
import subprocess
import sys
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from nodespec import ROOT
from support.version import VERSION

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def programs(wheel: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """It has only what the wheel asks for, so an undeclared dependency shows. Those are links to this environment's."""
    venv = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = ["install", "--no-compile", "--no-deps", "--no-index", wheel]
    subprocess.run([*PIP, "--python", venv / "bin/python", *install], check=True)
    (site,) = venv.glob("lib/python*/site-packages")
    (ours,) = metadata.distributions(path=[str(site)])
    for name in set(required_by(ours)):
        theirs = metadata.distribution(name)
        for top in {file.parts[0] for file in theirs.files or ()} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(str(theirs.locate_file(top)))
    return venv / "bin"


def required_by(package: metadata.Distribution, extras: Iterable[str] = ()) -> Iterator[str]:
    for each in map(Requirement, package.requires or ()):
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            assert metadata.version(each.name) in each.specifier
            yield each.name
            yield from required_by(metadata.distribution(each.name), each.extras)


def output(folder: Path, *command: str | Path) -> str:
    return subprocess.check_output(command, cwd=folder, env={"PATH": os.defpath, "HOME": str(folder)}, text=True)


def test_it_adds_one_top_level_name(wheel: Path) -> None:
    names = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert names == {"nodespec", f"nodespec-{VERSION}.dist-info"}


def test_it_carries_every_file_of_the_suite(wheel: Path) -> None:
    paths = [path for folder in ("features", "lab", "support") for path in (ROOT / folder).rglob("*")]
    files = {str(path.relative_to(ROOT)) for path in paths if path.is_file() and "__pycache__" not in path.parts}
    names = zipfile.ZipFile(wheel).namelist()
    carried = {name.removeprefix("nodespec/suite/") for name in names if name.startswith("nodespec/suite/")}
    assert carried == files | {"behave.ini", "environment.py"}


def test_every_dependency_is_pinned_within_its_range() -> None:
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if line and not line.startswith("#"))
    wanted = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert [str(each) for each in wanted if pins[each.name] not in each.specifier] == []


def test_it_has_no_package_that_only_the_tests_need(programs: Path, tmp_path: Path) -> None:
    script = "from importlib.util import find_spec; print(*(bool(find_spec(it)) for it in ('behave', 'pytest')))"
    assert output(tmp_path, programs / "python", "-c", script) == "True False\n"


def test_version(programs: Path, tmp_path: Path) -> None:
    assert output(tmp_path, programs / "nodespec", "--version") == f"nodespec {VERSION}\n"


def test_every_module_imports_from_the_installed_tree(programs: Path, tmp_path: Path) -> None:
    script = """
import importlib, pkgutil, nodespec, lab, support
for package in (nodespec, lab, support):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__"):
            print(importlib.import_module(module.name).__file__)
"""
    files = output(tmp_path, programs / "python", "-c", script).splitlines()
    assert {Path(file).is_relative_to(programs.parent) for file in files} == {True}


def test_a_dry_run_finds_the_specification(programs: Path, tmp_path: Path) -> None:
    assert "@CPU-08" in output(tmp_path, programs / "nodespec", "run", "--dry-run")


def test_a_team_runs_its_own_features_with_our_steps(programs: Path, tmp_path: Path) -> None:
    (tmp_path / "mine/steps").mkdir(parents=True)
    (tmp_path / "mine/own.feature").write_text(
        "Feature: Ours\n  Scenario: S\n    Given a kubelet with the static CPU policy\n    Then our step holds\n"
    )
    (tmp_path / "mine/steps/own.py").write_text(
        "from support.vocabulary import then\n\n@then('our step holds')\ndef holds(context): ...\n"
    )
    listing = output(tmp_path, programs / "nodespec", "run", "--dry-run", "mine/")
    assert "our step holds" in listing
    assert "@CPU-08" not in listing
