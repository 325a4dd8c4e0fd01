import codecs
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.errors import BadInput, SuiteError
from support.report import files, page
from support.report.files import run_folder, safe_name
from tests.report.builders import SAMPLE, report, result, saying_everywhere

FORMS = ("report.json", "report.html", "junit.xml")


def test_a_format_1_report_always_loads() -> None:
    loaded = files.load(SAMPLE)
    assert loaded.verdict == "fail"
    assert [(it.id, it.case, it.outcome) for it in loaded.scenarios[:2]] == [
        ("CPU-07", "2", "passed"),
        ("CPU-07", "4", "failed"),
    ]


def test_a_saved_report_loads_from_its_folder(tmp_path: Path) -> None:
    files.save(files.load(SAMPLE), tmp_path)
    assert files.load(tmp_path) == files.load(SAMPLE)
    assert json.loads((tmp_path / "report.json").read_bytes())["verdict"] == "fail"


def test_undecodable_bytes_in_a_log_survive(tmp_path: Path) -> None:
    log = b"caf\xe9".decode(errors="surrogateescape")
    files.save(report(result("failed", reason=log, evidence={"log": log})), tmp_path)
    assert files.load(tmp_path).scenarios[0].evidence == {"log": log}


def test_a_new_run_keeps_the_earlier_report_and_evidence(tmp_path: Path) -> None:
    first = report(result("failed", evidence={"pod.yaml": "kind: Pod"}), run="first")
    files.save(first, tmp_path)
    files.save(report(result(), run="second"), tmp_path)
    kept = tmp_path / "runs" / "20260304T050607Z-first"
    assert files.load(tmp_path).run == "second"
    assert files.load(kept) == first
    assert (kept / "evidence" / "001-CPU-01-worker-1" / "pod.yaml").read_text() == "kind: Pod"


def test_runs_that_save_at_once_leave_one_whole_report_on_top(tmp_path: Path) -> None:
    runs = [report(result(), run=f"run-{number}") for number in range(6)]
    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(lambda run: files.save(run, tmp_path), runs))
    assert [files.load(run_folder(run, tmp_path)) for run in runs] == runs
    newest = run_folder(files.load(tmp_path), tmp_path)
    assert all((tmp_path / name).read_bytes() == (newest / name).read_bytes() for name in FORMS)


@pytest.mark.parametrize("name", ["../../../../out", "..", "", "n" * 253, "é" * 253, "a\0b", "a/b"])
def test_any_name_stays_inside_the_runs_folder(tmp_path: Path, name: str) -> None:
    saved = saying_everywhere(name)
    folder = tmp_path / "a" / "b" / "reports"
    files.save(saved, folder)
    [evidence] = folder.glob("runs/*/evidence/*/*")
    assert evidence.read_text(encoding="utf-8") == name
    assert all(folder in path.parents for path in tmp_path.rglob("*") if path.is_file())


def test_names_that_look_alike_do_not_share_a_file(tmp_path: Path) -> None:
    failure = result("failed", evidence={"a/b.log": "1", "a b.log": "2", "a_b.log": "3"})
    files.save(report(failure, failure), tmp_path)
    assert sorted(path.read_text() for path in tmp_path.glob("runs/*/evidence/*/*.log")) == list("112233")


@given(st.text())
def test_a_safe_name_is_one_short_visible_component(text: str) -> None:
    name = safe_name(text)
    assert Path(name).parts == (name,)
    assert name.isascii() and len(name) < 128 and name[0] not in ".-"


def test_a_form_that_fails_costs_nothing_else(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    files.save(report(result(), run="first"), tmp_path)
    monkeypatch.setattr(page, "_TEMPLATES", tmp_path / "missing")
    with pytest.raises(SuiteError, match=r"but not report\.html"):
        files.save(report(result("failed", evidence={"log": "text"}), run="second"), tmp_path)
    assert files.load(tmp_path).run == "second"
    assert "second" in (tmp_path / "junit.xml").read_text()
    assert [path.read_text() for path in tmp_path.glob("runs/*/evidence/*/log")] == ["text"]
    assert not (tmp_path / "report.html").exists()


def test_evidence_that_cannot_be_written_does_not_hide_the_failure(tmp_path: Path) -> None:
    failed = report(result("failed", evidence={"log": "text"}))
    run_folder(failed, tmp_path).mkdir(parents=True)
    (run_folder(failed, tmp_path) / "evidence").touch()
    with pytest.raises(SuiteError, match="Not a directory"):
        files.save(failed, tmp_path)
    assert files.load(tmp_path).verdict == "fail"


def test_prepare_makes_the_folder_and_leaves_no_file(tmp_path: Path) -> None:
    files.prepare(tmp_path / "a" / "b")
    assert [path.name for path in (tmp_path / "a" / "b").rglob("*")] == ["runs"]


def test_prepare_refuses_a_folder_that_cannot_be_made(tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match=r"Cannot write reports to .*file/reports: Not a directory"):
        files.prepare(tmp_path / "file" / "reports")


def test_a_byte_order_mark_is_fine(tmp_path: Path) -> None:
    (tmp_path / "report.json").write_bytes(codecs.BOM_UTF8 + SAMPLE.read_bytes())
    assert files.load(tmp_path) == files.load(SAMPLE)


def test_a_missing_report_is_named(tmp_path: Path) -> None:
    with pytest.raises(BadInput, match=r"Cannot read .*report\.json: No such file"):
        files.load(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b'{"format": 1,', "not valid JSON"),
        (b"\x89PNG\xff", "not valid JSON"),
        (b"[]", "not a nodespec report"),
        (b'{"run": "a", "started": "2026-01-01T00:00:00Z"}', "not a nodespec report"),
        (b'{"format": 1, "scenarios": []}', "not a nodespec report: run: Field required"),
        (b'{"format": 2}', "has format 2.*Upgrade nodespec"),
    ],
)
def test_bad_content_is_explained(tmp_path: Path, content: bytes, message: str) -> None:
    (tmp_path / "report.json").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        files.load(tmp_path)
