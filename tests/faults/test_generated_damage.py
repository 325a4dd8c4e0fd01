"""Of 100 generated damages, `show` must put the true cause first for 95. CHAOS_SEED chooses them."""

import itertools
import re
import time
from random import Random

from support.node.saved_reading import save
from support.subjects.audit.node_view import view_of
from tests.faults import generator, loads
from tests.faults.watcher import watching
from tests.onlab import tools
from tests.onlab.runs import SEED

COUNT, LEAST = 100, 95


def trials(read, seed, first=0):
    """Yields each damage's number, the damage, the reading, and whether its first finding is the true cause."""
    for number in itertools.count(first):
        try:
            with generator.damage(Random(f"{seed}/{number}")) as damage:
                reading = read()
                if not damage.holds():
                    continue
        except generator.Harmless:
            continue
        findings = view_of(reading).findings
        yield number, damage, reading, bool(findings and re.search(damage.culprit, findings[0].offender))


def test_the_true_cause_comes_first(tmp_path):
    missed = []
    with tools.lab(*loads.OPTIONS), loads.three_pods(), watching() as read:
        time.sleep(read().settling_seconds)
        for number, damage, reading, is_named in itertools.islice(trials(read, SEED), COUNT):
            if not is_named:
                (tmp_path / f"{number}.json").write_text(save(reading))
                missed.append(f"{number}: {damage.what}")
    print(f"{COUNT - len(missed)} of {COUNT}", *missed, f"Their readings are in {tmp_path}", sep="\n")
    assert COUNT - len(missed) >= LEAST
