"""`--jobs`, with real workers."""

import pytest

from tests.faults.cases import locations
from tests.onlab.proxy import proxied
from tests.onlab.runs import Command

pytestmark = pytest.mark.usefixtures("nothing_changes")


def test_one_nfd_master_serves_first_one_node_and_then_all(tmp_path):
    masters = []

    def note_masters(line, body):
        if line.startswith("POST") and "dryRun" not in line and '"command": ["nfd-master"]' in body:
            masters.append(body)

    cases = ["NFD-01/1", "NFD-02/1", "CPU-03/2"]
    with proxied(note_masters) as proxy:
        run = Command(tmp_path, "nodespec", "run", "--jobs=2", *locations(cases), env=proxy.env).finish()
    assert run.outcomes == dict.fromkeys(cases, "passed"), run.output
    assert run.results["NFD-01/1"]["node"] != run.results["CPU-03/2"]["node"]
    assert "Ran on worker-1, worker-2." in run.results["NFD-02/1"]["notes"]
    assert len(masters) == 1
    assert run.code == 0
