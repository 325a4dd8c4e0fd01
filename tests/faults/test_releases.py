import re

import pytest

from tests.faults.cases import locations
from tests.faults.exam import RELEASES
from tests.faults.old_nfd import image
from tests.onlab import tools
from tests.onlab.runs import Command


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_real_faults_of_a_release_are_caught(tmp_path, release):
    with tools.lab(*release.options):
        places = locations([*release.failing, *release.passing])
        if release.old_nfd:
            tools.load_image(image.write(tmp_path / "nfd.tar"), "worker-1")
        settings = [f"-Dnfd_image={image.NAME}"] if release.old_nfd else []
        run = Command(tmp_path, "nodespec", "run", "--jobs=all", *settings, *places).finish()
    assert run.outcomes == dict.fromkeys(release.failing, release.outcome) | dict.fromkeys(release.passing, "passed")
    for case, message in release.failing.items():
        assert re.search(message, run.results[case]["reason"]), run.results[case]["reason"]
    assert run.report["problems"] == []
