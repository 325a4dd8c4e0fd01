"""Each mistake gets one message and exit code 2, and leaves nothing on the cluster."""

import os
import socket

import pytest

from tests.onlab.runs import Command
from tests.onlab.snapshot import unchanged


@pytest.fixture(scope="module", autouse=True)
def nothing_is_left(lab):
    with unchanged():
        yield


def complaint(tmp_path, *arguments, **variables):
    run = Command(tmp_path, "behave", *arguments, env=os.environ | variables).finish()
    messages = [line for line in run.output.splitlines() if line.startswith("nodespec: ")]
    assert (run.code, len(messages)) == (2, 1), run.output
    return messages[0]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("--tags=@smt-alignmnet", "did you mean @smt-alignment?"),
        ("--tags=not @disruptiv", "did you mean @disruptive?"),
        ("--tags=@nfd and @smt-alignment", "no scenario matches"),
        ("-Dtimeout_scal=2", "did you mean timeout_scale?"),
        ("-Dcontext=nodespec-lba", "did you mean nodespec-lab?"),
        ("-Dnodes=pool=none", "matches nodes=pool=none"),
        ("-Dnodes=a b c", "is not a label selector"),
        ("-Ddisposable=spare=true", "is named or disposable, so nothing was created"),
        ("-Dnamespace=nowhere", "namespace nowhere does not exist"),
        ("-Dpull_secret=default/none", "pull_secret default/none does not exist"),
    ],
)
def test_a_mistyped_argument(tmp_path, argument, expected):
    assert expected in complaint(tmp_path, argument)


def test_no_kubeconfig(tmp_path):
    assert "there is no kubeconfig at" in complaint(tmp_path, KUBECONFIG=str(tmp_path / "none"))


def test_a_server_that_is_not_there(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = f"https://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"no answer from {server}" in complaint(tmp_path, MASTER=server)


def test_a_broken_e2e_config(tmp_path):
    config = tmp_path / "e2e.yaml"
    config.write_text("defaultFeatures:\n  nodes:\n    - nodeNameRegexp: '('\n")
    assert f"{config}:3: " in complaint(tmp_path, f"-Dnfd_e2e_config={config}")


def test_an_image_that_cannot_be_pulled(tmp_path):
    image = "127.0.0.1:1/none:1"  # The node's own loopback.
    message = complaint(tmp_path, "--tags=@CPU-03", f"-Dimage={image}", "-Dtimeout_scale=0.5")  # Both nodes get a try.
    assert f"no node has pulled {image}" in message and f"cannot pull {image}" in message
