"""Bad input costs no file that an earlier command has written."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "file"),
    [
        ("explore", "reports/explore.json"),
        ("run", "reports/report.json"),
        ("run --each-node", "reports/report.json"),
        ("collect abc123", "reports/report.json"),
        ("run -D metrics_file=nodespec.prom", "nodespec.prom"),
    ],
)
def test_a_wrong_kubeconfig_leaves_the_last_file(nodespec, tmp_path, arguments, file):
    (tmp_path / "reports").mkdir()
    (tmp_path / file).write_text("the last one")
    done = nodespec(*arguments.split())
    assert (done.returncode, "no kubeconfig" in done.stderr) == (2, True), done.stderr
    assert (tmp_path / file).read_text() == "the last one"


def test_explore_refuses_a_folder_that_it_cannot_write_before_it_starts(nodespec, tmp_path):
    (tmp_path / "reports").write_text("a file")
    done = nodespec("explore")
    assert (done.returncode, "cannot write to reports" in done.stderr) == (2, True), done.stderr
