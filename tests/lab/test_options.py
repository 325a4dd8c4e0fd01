import argparse
import subprocess
import sys
from pathlib import Path

import pytest

from lab import cli, paths
from lab.arguments import from_arguments
from lab.control import fingerprint
from lab.errors import LabError
from lab.options import Options


def parse(*argv: str) -> Options:
    parser = argparse.ArgumentParser()
    cli.add_options(parser)
    return from_arguments(parser.parse_args(argv))


def test_absent_and_empty_options_keep_their_defaults() -> None:
    assert parse() == parse("--feature-gates=", "--images=", "--binaries=") == Options()


def test_numa_nodes_follow_the_sockets() -> None:
    assert parse("--sockets=4").numa_nodes == 4
    assert parse("--sockets=4", "--numa-nodes=1").numa_nodes == 1


@pytest.mark.parametrize(("text", "mebibytes"), [("2", 2048), ("3G", 3072), ("2Gi", 2048), ("1536M", 1536)])
def test_memory_has_units(text: str, mebibytes: int) -> None:
    assert parse(f"--memory={text}").memory == mebibytes


def test_gates_and_versions_are_normalised() -> None:
    options = parse("--feature-gates=A=true, B=False", "--kubernetes=v1.33.4")
    assert (options.feature_gates, options.kubernetes) == ({"A": True, "B": False}, "1.33.4")


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--nodes=0", "--nodes must be at least 1"),
        ("--nodes=17", "--nodes must be at most 16"),
        ("--sockets=1 --cores=1 --threads=1", "must be from 2 to 96, not 1"),
        ("--numa-nodes=4", "6 cores cannot be shared evenly by 4"),
        ("--memory=lots", "--memory: 'lots' is not a size"),
        ("--memory=512M", "not 0.5G"),
        ("--kubernetes=1.34", "not a full version"),
        ("--kubernetes=1.29.4", "1.30 or later"),
        ("--feature-gates=A", "'A' is not Name=true"),
        ("--images=/no/such/folder", "--images: /no/such/folder is not a folder"),
        ("--kubelet-config=/no/such/file", "cannot read /no/such/file"),
        ("--registry=mirror.test", "give both"),
        ("--pull --registry=https://mirror.test", "is not a registry"),
    ],
)
def test_a_bad_option_is_named(argv: str, message: str) -> None:
    with pytest.raises(LabError, match=message):
        parse(*argv.split())


@pytest.mark.parametrize(("text", "message"), [("a: [", "not valid YAML"), ("- a", "expected lines of the form")])
def test_a_bad_kubelet_config_is_refused(tmp_path: Path, text: str, message: str) -> None:
    (tmp_path / "kubelet.yaml").write_text(text)
    with pytest.raises(LabError, match=message):
        parse(f"--kubelet-config={tmp_path}/kubelet.yaml")


def test_a_rebuilt_binary_makes_another_lab(tmp_path: Path) -> None:
    kubelet = tmp_path / "kubelet"
    kubelet.touch(mode=0o755)
    before = fingerprint.of(Options(binaries=tmp_path))
    kubelet.write_text("rebuilt")
    assert fingerprint.differences(before, fingerprint.of(Options(binaries=tmp_path))) == ["--binaries"]


def test_a_folder_without_binaries_is_refused(tmp_path: Path) -> None:
    with pytest.raises(LabError, match="holds none of kube-apiserver"):
        fingerprint.of(Options(binaries=tmp_path))


def test_the_command_line_imports_no_library() -> None:
    script = "import sys, lab.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=paths.PACKAGE.parent, text=True)
    assert not {"yaml", "rattler", "cryptography", "kubernetes"} & set(loaded.split())
