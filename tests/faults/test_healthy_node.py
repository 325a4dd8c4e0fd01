"""Half an hour on a healthy, busy node gives no finding. CHAOS_SEED chooses the pods that come and go."""

import time

from support.node.saved_reading import save
from support.subjects.audit.node_view import view_of
from tests.faults import loads
from tests.faults.busy import at_work
from tests.faults.causes import NODE
from tests.faults.watcher import watching
from tests.onlab import tools
from tests.onlab.runs import SEED, Command, only

MINUTES = 30


def test_neither_show_nor_the_audit_finds_anything(tmp_path):
    found, count, end = [], 0, time.monotonic() + MINUTES * 60
    with tools.lab(*loads.OPTIONS), loads.three_pods(), at_work(SEED) as pods:
        audit = Command(tmp_path, "behave", "--tags=@AUDIT-08 or @AUDIT-09 or @AUDIT-10", only(NODE)).finish()
        with watching() as read:
            while time.monotonic() < end:
                reading, count = read(), count + 1
                if findings := view_of(reading).findings:
                    (tmp_path / f"{count}.json").write_text(save(reading))
                    found += (f"{count}: {each.offender} {each.evidence}" for each in findings)
    print(f"{count} readings, while {pods.result()} pods came and went")
    assert found == [], f"the readings are in {tmp_path}"
    assert set(audit.outcomes.values()) == {"passed"}, audit.output
    assert count > MINUTES < pods.result()
