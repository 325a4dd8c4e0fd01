import json

import pytest

from tests.admission.machines import write_manifest
from tests.bundles.conftest import command  # noqa: F401
from tests.platforms.judging import capture_of


@pytest.fixture
def fit(command, tmp_path_factory):  # noqa: F811
    """Returns the answer of `nodespec fit` for a pod with this container, from a capture of a reading."""

    def answer(reading, container):
        folder = tmp_path_factory.mktemp("fit")  # A process reads each path only once.
        write_manifest(folder / "pod.yaml", {"image": "app:1"} | container)
        _, said = command("fit", "-f", folder / "pod.yaml", "--from", capture_of(reading, folder), "-o", "json")
        return json.loads(said[said.index("{") :])["nodes"][0]

    return answer
