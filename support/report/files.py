"""Saving a run's report, and loading it again. Names from a cluster or a user are sanitized for its paths."""

import fcntl
import hashlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from datetime import UTC
from pathlib import Path

from support.errors import BadInput, SuiteError
from support.report import report_json
from support.report.junit import junit_pieces
from support.report.model import Report, Result
from support.report.page import html_pieces
from support.report.spool import Spool
from support.report.text import size

SIZE_LIMIT = 8 << 30
_LONGEST_NAME = 80
_RUN_FOLDER = re.compile(r"\d{8}T\d{6}Z-")
_DERIVED_FORMS: dict[str, Callable[[Report], Iterable[str]]] = {"junit.xml": junit_pieces, "report.html": html_pieces}


def prepare(folder: Path) -> None:
    """Create the report folders. Raises BadInput if they are not writable, so that this shows before the run."""
    try:
        for place in (folder, folder / "runs"):
            place.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
    except OSError as error:
        raise BadInput(
            f"Cannot write reports to {place}: {error.strerror}. Name another folder with -D reports=FOLDER."
        ) from error


def save(report: Report, folder: Path) -> None:
    """Write the run's own folder, and copy its report to the top of `folder`.

    Whatever can be written is written, report.json first. A SuiteError then names what could not.
    """
    home = run_folder(report, folder)
    try:
        home.mkdir(parents=True, exist_ok=True)
        with (home / "report.json").open("wb") as file:
            report_json.write(report, file)
        failures = _write_derived_forms(report, home) + _write_evidence(report, home)
        _publish(home, folder)
    except OSError as error:
        raise SuiteError(f"Cannot save the report in {folder}: {error}") from error
    if failures:
        raise SuiteError(f"Saved {folder / 'report.json'}, but not {'; '.join(failures)}")


def load(path: Path, spool: Spool | None = None) -> Report:
    """Read a report.json, or the one in a folder. With a spool it takes little memory, and cannot be changed."""
    try:
        file = path / "report.json" if path.is_dir() else path
        if (bytes_long := file.stat().st_size) > SIZE_LIMIT:
            raise BadInput(f"{file} has {size(bytes_long)}, and nodespec reads reports of up to {size(SIZE_LIMIT)}.")
        with file.open("rb") as stream:
            return report_json.read(stream, str(file), spool)
    except OSError as error:
        raise BadInput(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def remove_old_runs(folder: Path, kept: int, spared: Path) -> None:
    """Delete the folders of all but the latest runs. `spared` counts as the latest, whenever its run began."""
    runs = (path for path in (folder / "runs").iterdir() if _RUN_FOLDER.match(path.name))
    for old in sorted(runs, key=lambda path: (path == spared, path))[:-kept]:
        shutil.rmtree(old)


def run_folder(report: Report, folder: Path) -> Path:
    return folder / "runs" / f"{report.started.astimezone(UTC):%Y%m%dT%H%M%SZ}-{safe_name(report.run)}"


def _evidence_folder(number: int, result: Result) -> Path:
    """Return a result's evidence folder, relative to the run's. `number` is its position in report.json, from 1."""
    name = "-".join(part for part in (result.id, result.case, result.node) if part)
    return Path("evidence", safe_name(f"{number:03}-{name}"))


def safe_name(text: str) -> str:
    """Return the text if it is a safe file name, or else a sanitized form with a digest to keep it distinct."""
    harmless = re.sub(r"[^A-Za-z0-9._-]+", "_", text).strip(".-")
    if harmless == text and 0 < len(text) <= _LONGEST_NAME:
        return text
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]
    name = Path(harmless)
    return f"{name.stem[:_LONGEST_NAME]}_{digest}{name.suffix[:10]}"


def _write(file: Path, pieces: Iterable[str]) -> None:
    with file.open("w", encoding="utf-8", errors="backslashreplace") as stream:  # A log may have undecodable bytes.
        stream.writelines(pieces)


def _write_derived_forms(report: Report, home: Path) -> list[str]:
    failures = []
    for name, render in _DERIVED_FORMS.items():
        try:
            _write(home / name, render(report))
        except Exception as error:  # Even after a bug in one format, the others must be written.
            (home / name).unlink(missing_ok=True)
            failures.append(f"{name} ({type(error).__name__}: {error})")
    return failures


def _write_evidence(report: Report, home: Path) -> list[str]:
    failures = []
    for number, result in enumerate(report.scenarios, start=1):
        if not result.evidence:
            continue
        place = home / _evidence_folder(number, result)
        try:
            place.mkdir(parents=True, exist_ok=True)
            for name, text in result.evidence.items():
                _write(place / safe_name(name), [text])
        except OSError as error:
            failures.append(f"{place} ({error.strerror})")
    return failures


def _publish(home: Path, folder: Path) -> None:
    """Copy the run's report files to the top of `folder`.

    Renaming keeps readers from seeing half a file, and a lock keeps runs that end together from mixing their files.
    """
    draft = folder / "runs" / ".draft"
    with (folder / "runs" / ".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name in ("report.json", *_DERIVED_FORMS):
            if (home / name).exists():
                shutil.copyfile(home / name, draft)
                draft.replace(folder / name)
            else:  # The previous run's file would be mistaken for this run's.
                (folder / name).unlink(missing_ok=True)
