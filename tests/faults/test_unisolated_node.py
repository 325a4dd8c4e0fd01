"""The isolation scenarios on a node where Kubernetes alone is at work."""

import re

from tests.faults.exam import ONE_NODE
from tests.onlab import tools
from tests.onlab.runs import Command, only
from tests.onlab.strangers import guaranteed, stranger

NODE = "worker-1"
FOUND = {
    "ISO-01/1": r"kubelet\.service has .* may run on CPUs 2-3",
    "ISO-02/1": r"interrupt \d+ \(.*\) goes to CPU [23]",
    "ISO-03/1": "the sandbox of default/web has .* may run on CPUs 2-3",
}


def test_they_do_not_apply_until_isolation_is_promised_and_then_fail(tmp_path):
    with tools.lab(*ONE_NODE), stranger("web", NODE), stranger("du", NODE, guaranteed("2")):
        unpromised = Command(
            tmp_path / "a", "behave", "--tags=@isolation or @AUDIT-04", "-Dstrict=yes", only(NODE)
        ).finish()
        promised = Command(tmp_path / "b", "behave", "--tags=@isolation", "-Disolated=all", only(NODE)).finish()
    assert (unpromised.code, unpromised.report["verdict"]) == (0, "pass"), unpromised.output
    assert "(1 passed, 6 not applicable)" in unpromised.output
    for case, message in FOUND.items():
        assert any(re.search(message, each["text"]) for each in promised.results[case]["findings"]), promised.output
    assert (promised.outcomes["ISO-04/1"], promised.results["ISO-05/1"]["applies"]) == ("passed", False)
