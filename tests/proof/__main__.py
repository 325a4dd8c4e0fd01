"""Runs the slow tests whose record is stale. Exits with 0 only if each selected test then has one that counts."""

import argparse
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from lab import paths
from lab.state import State
from tests.proof import record, tracer
from tests.proof.checkout import Checkout

SUITES = ("tests/chaos", "tests/faults", "tests/shapes", "tests/variety", "tests/deploy")
PYTEST = ("--disable-plugin-autoload", "-p", "no:cacheprovider")
NO_RECORD = "no record"


class Collector:
    def pytest_collection_finish(self, session):
        self.tests = [item.nodeid for item in session.items]


def collect(places, keywords):
    collector = Collector()
    with redirect_stdout(io.StringIO()) as output:
        code = pytest.main([*PYTEST, "--collect-only", "-qq", "-k", keywords, *places], plugins=[collector])
    if code:
        sys.exit(f"{output.getvalue()}proof: cannot collect any test, or not all of them")
    return collector.tests


def review(tests):
    """Return each test's record, and for each stale one the reasons."""
    checkout = Checkout(Path.cwd())
    records = {test: record.load(test) for test in tests}
    reasons = {test: found.changes(checkout) if found else [NO_RECORD] for test, found in records.items()}
    return records, {test: why for test, why in reasons.items() if why}


def sessions(stale, records):
    """Return the tests of each suite, by their lab's shape. Each suite has its own session, which may hold a lab."""
    by_suite = {}
    for test in stale:
        by_suite.setdefault(Path(test.partition("::")[0]).parent, []).append(test)
    return [
        sorted(tests, key=lambda test: (not records[test], records[test].labs if records[test] else []))
        for tests in by_suite.values()
    ]


def run(tests):
    """Run one session of pytest under the tracer. Return whether the next may start."""
    if State().is_alive():
        sys.exit("proof: a lab is up, and what it was made from is unknown. Stop it first: nodespec lab down")
    with tempfile.TemporaryDirectory(prefix="proof-") as name:
        folder = Path(name)
        (folder / "tests.json").write_text(json.dumps(tests))
        files = dict.fromkeys(test.partition("::")[0] for test in tests)
        lifeline, held = os.pipe()
        options = ["-v", "-p", "tests.proof.recorder", f"--prove={folder / 'tests.json'}", f"--lifeline={lifeline}"]
        variables = os.environ | tracer.environment(folder, Path.cwd(), paths.cache_folder())
        command = [sys.executable, "-m", "pytest", *PYTEST, *options, *files]
        session = subprocess.Popen(
            command, env=variables, stdin=subprocess.DEVNULL, pass_fds=[lifeline], start_new_session=True
        )
        os.close(lifeline)
        try:
            return session.wait() in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        except KeyboardInterrupt:
            print("\nproof: stopped")
            return False
        finally:
            os.close(held)
            session.wait()


def summarize(records, stale):
    skipped = Counter(found.skipped for test, found in records.items() if test not in stale and found.skipped)
    print(f"proof: {len(records) - len(stale) - skipped.total()} of {len(records)} proved, {len(stale)} stale")
    for reason, count in skipped.items():
        print(f"{count:6} not proved. {reason}")
    for reason, count in Counter(why[0] for why in stale.values()).most_common():
        print(f"{count:6} {reason if reason == NO_RECORD else f'changed: {reason}'}")
    if seconds := sum(records[test].seconds for test in stale if records[test]):
        print(f"Those with a record last took {seconds / 60:.1f} min.")
    sys.stdout.flush()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.proof", description=__doc__)
    parser.add_argument("places", nargs="*", default=SUITES, metavar="PATH", help="folders, files or ids of tests")
    parser.add_argument("-k", dest="keywords", default="", metavar="EXPRESSION", help="as for pytest")
    parser.add_argument("--list", action="store_true", help="print each stale test with its reasons, and run none")
    args = parser.parse_args()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    tests = collect(args.places, args.keywords)
    records, stale = review(tests)
    if args.list:
        for test in (test for session in sessions(stale, records) for test in session):
            print(f"{test}: {', '.join(stale[test])}")
    elif stale:
        summarize(records, stale)
        all(run(session) for session in sessions(stale, records))
        records, stale = review(tests)
    summarize(records, stale)
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
