"""A pytest plugin that runs the tests that it is given, in their order, and saves each record as its test ends."""

import json
import os
import signal
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.proof import hints, record
from tests.proof.checkout import Checkout
from tests.proof.dependencies import dependencies


def pytest_addoption(parser):
    parser.addoption("--prove", type=Path, help="a JSON file with the ids of the tests to run")
    parser.addoption("--lifeline", type=int, help="a pipe whose end ends the session and its process group")


def pytest_configure(config):
    if not hints.tracer:
        raise pytest.UsageError("this process is not traced: use `make proof`")
    config.pluginmanager.register(Recorder(json.loads(config.getoption("prove").read_text())))
    threading.Thread(target=_end_with, args=[config.getoption("lifeline")], daemon=True).start()


def _end_with(lifeline):
    """Nothing needs to be cleaned up, since a lab ends with the process that started it."""
    os.read(lifeline, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def _untraced(function, *arguments):
    """Call it in a thread that has no tracer, under which parsing the source takes eight times as long."""

    def call():
        sys.settrace(None)
        with hints.unrecorded():
            return function(*arguments)

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


class Trace:
    """The tracer's log, read in stretches. A stretch has all that its processes do, even after it has ended."""

    def __init__(self, log):
        self._log, self._offset = log, 0
        self._by_source = defaultdict(set)

    def read(self):
        """Return the sources of the events that are new: the processes, and the labs."""
        with self._log.open("rb") as file:
            file.seek(self._offset)
            text = file.read().rpartition(b"\n")[0]
        self._offset += len(text)
        sources = set()
        for process, kind, value in map(json.loads, filter(None, text.split(b"\n"))):
            source = (kind, value) if kind == "lab" else process
            self._by_source[source].add((kind, value))
            sources.add(source)
        return sources

    def events(self, sources):
        return set().union(*(self._by_source[source] for source in sources))


class Recorder:
    def __init__(self, tests):
        self._tests = tests
        self._trace = Trace(hints.tracer.log)
        self._checkout = _untraced(Checkout, hints.tracer.root)
        self._always = {os.getpid()}  # This process keeps state, so all that it has done so far counts.
        self._own, self._reports = set(), []
        self._fixtures = {}  # The sources of each shared fixture that is set up.
        self._users = defaultdict(list)
        self._ended = []  # The shared fixtures that ended during this test.

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items):
        yield
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[test] for test in self._tests]
        self._always |= self._trace.read()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        self._own |= self._trace.read()
        try:
            return (yield)
        finally:
            sources = self._trace.read()
            self._own |= sources
            if fixturedef.scope != "function":
                self._fixtures[fixturedef] = sources

    def pytest_fixture_post_finalizer(self, fixturedef):
        if self._fixtures.pop(fixturedef, None) is not None:
            self._ended += self._users.pop(fixturedef, [])

    def pytest_runtest_logreport(self, report):
        self._reports.append(report)
        if report.when == "setup":  # Only now have the fixtures with other parameters ended.
            self._own = self._own.union(*self._fixtures.values())
            for fixture in self._fixtures:
                self._users[fixture].append(report.nodeid)
        if report.failed:  # That may be the last word of a fixture on the tests that shared it.
            for test in self._ended:
                record.forget(test)
        self._ended = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self._own, self._reports = set(), []
        result = yield
        sources = self._always | self._own | self._trace.read()
        if not any(report.failed for report in self._reports):
            _untraced(self._save, item, self._trace.events(sources))
        return result

    def _save(self, item, events):
        others = {each.function.__qualname__ for each in item.session.items} - {item.function.__qualname__}
        used = dependencies(events, item.nodeid.partition("::")[0], others, self._checkout)
        skipped = next((str(report.longrepr[-1]) for report in self._reports if report.skipped), None)
        seconds = sum(report.duration for report in self._reports)
        made = record.Record.of(item.nodeid, skipped, seconds, used, self._checkout)
        if changed := self._checkout.changed_since(hints.tracer.started, used.modules | used.files):
            item.session.shouldstop = f"{changed[0]} has changed during the run, so the last result does not count"
        else:
            record.save(made)
