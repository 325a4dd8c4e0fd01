"""The journal of a run: each result as it ends, so that `--resume` can go on after an interruption or a kill."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from nodespec.fingerprint import Fingerprint, of_cluster
from support import progress
from support.engine.executor import Executor
from support.errors import INTERRUPTED, BadInput
from support.report.merging import merge
from support.report.model import EarlierRun, Operator, Report, Result
from support.report.spool import json_of

AFRESH = "Leave out --resume to run everything"


class Opening(BaseModel):
    """The start of a run, with the fingerprint of what its results depend on."""

    run: str
    started: datetime
    fingerprint: Fingerprint
    operator: Operator = Operator()
    resumed: list[EarlierRun] = []


class JournalLine(BaseModel):
    """One line of a journal. Exactly one of its fields is set."""

    opening: Opening | None = None
    result: Result | None = None
    closing: Report | None = None  # The run has cleaned up. The report has no results.


class Journal:
    """The file in which one run notes its results. The run holds a lock on it for as long as it lives.

    `command` tells the journals of these arguments from those of others.
    """

    def __init__(self, reports: Path, command: str, fingerprint: Fingerprint) -> None:
        self.untidy: str | None = None  # The run that is resumed, if it may have left something on the cluster.
        self._folder, self._command, self._fingerprint = reports / "journals", command, fingerprint
        self._old: IO[bytes] | None = None
        self._opening: Opening | None = None
        self._parts: list[Report] = []
        self._file: IO[bytes] | None = None

    def resume(self) -> None:
        """Take up the latest journal of this command. Raises BadInput if it has none, or its results may be stale."""
        paths = sorted(self._folder.glob(f"{self._command}-*"), key=lambda path: path.stat().st_mtime)
        if not paths:
            raise BadInput(
                f"{self._folder.parent} has no unfinished run with this selection and these settings. {AFRESH}"
            )
        self._old = paths[-1].open("rb")
        if not _lock(self._old):
            raise BadInput(f"run {paths[-1].stem.partition('-')[2]} is still going, so it cannot be resumed")
        for entry in self._old_entries():
            if entry.opening:
                self._opening, self.untidy = entry.opening, entry.opening.run
            elif entry.closing:
                if entry.closing.run == self.untidy and set(entry.closing.problems) <= {INTERRUPTED}:
                    self.untidy = None
                self._parts.append(entry.closing.model_copy(update={"problems": [], "unjudged": {}}))
        self._require_same(self._fingerprint)

    def begin(self, executor: Executor) -> Iterator[Result]:
        """Start this run's file in place of the command's earlier ones, and yield the results that it takes over."""
        run, started = executor.run, executor.started
        fingerprint = self._fingerprint | of_cluster(run)
        if self._old:
            self._require_same(fingerprint)
        opening = Opening(run=run.workspace.id, started=started, fingerprint=fingerprint)
        if old := self._opening:
            opening.resumed = [*old.resumed, EarlierRun(run=old.run, started=old.started, operator=old.operator)]
        if executor.provenance:
            opening.operator, executor.provenance.resumed = executor.provenance.operator, opening.resumed
        path = self._folder / f"{self._command}-{run.workspace.id}.jsonl"
        draft = path.with_name(f"draft-{path.name}")
        try:
            self._folder.mkdir(exist_ok=True)
            self._file = draft.open("wb")
            _lock(self._file)
            self._write("opening", opening)
            for part in self._parts:
                self._write("closing", part)
            yield from self._taken_over(started)
            self._path = draft.replace(path)
            self._remove_earlier()
        except OSError as error:
            raise BadInput(f"cannot write the run's journal in {self._folder}: {error.strerror}") from None

    def add(self, result: Result) -> None:
        """Note a result, unless it says nothing about the node."""
        if result.outcome not in ("not-run", "error"):
            with suppress(OSError):  # A full disk must not end the run. Saving the report will tell of it.
                self._write("result", result)

    def close(self, report: Report, is_finished: bool) -> Report:
        """Return the report with the earlier runs' nodes and versions. The journal stays only if work is left."""
        with suppress(OSError):
            if is_finished:
                self._path.unlink()
            else:
                self._write("closing", report.model_copy(update={"scenarios": [], "views": []}))
                progress.say("To go on from here, run the same command with --resume")
        return merge(report, [*self._parts, report]) if self._parts else report

    def _require_same(self, fingerprint: Fingerprint) -> None:
        if not self._opening:
            raise BadInput(f"the journal in {self._folder} cannot be read. {AFRESH}")
        if changed := [name for name, value in fingerprint.items() if self._opening.fingerprint.get(name) != value]:
            raise BadInput(f"since run {self._opening.run} there is a change in {' and in '.join(changed)}. {AFRESH}")

    def _old_entries(self) -> Iterator[JournalLine]:
        if self._old:
            self._old.seek(0)
            with suppress(ValueError):  # A kill can leave half a line at the end.
                for line in self._old:
                    yield JournalLine.model_validate(json.loads(line))

    def _taken_over(self, now: datetime) -> Iterator[Result]:
        for result in (entry.result for entry in self._old_entries() if entry.result):
            if any(waiver.has_expired(now) for waiver in result.waivers):
                continue
            if self._opening and not any(note.startswith("Resumed: ") for note in result.notes):
                began = f"{self._opening.started:%F %R %Z}"
                result.notes.append(f"Resumed: this is from run {self._opening.run}, which began at {began}.")
            self._write("result", result)
            yield result

    def _remove_earlier(self) -> None:
        if self._old:
            self._old.close()
        for path in set(self._folder.glob(f"*{self._command}-*")) - {self._path}:
            with suppress(FileNotFoundError), path.open("rb") as file:
                if _lock(file):
                    path.unlink()

    def _write(self, kind: str, record: BaseModel) -> None:
        assert self._file
        self._file.write(b'{"%b": %b}\n' % (kind.encode(), json_of(record)))
        self._file.flush()


def _lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
