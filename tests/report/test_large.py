"""What keeps the report of a fleet small in memory: the spool, the streamed JSON, and the page's limits."""

import io
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.cpu.picture import CpuMap
from support.errors import BadInput
from support.report import files, json_stream, outline
from support.report.spool import Spool
from support.report.view import NodeView
from tests.report.builders import SAMPLE, fleet, render_html, render_junit, report, result, saying_everywhere

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["long", "other"]), inner),
)


def streamed(text, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "CHUNK", chunk)
        return json_stream.read_object(io.StringIO(text), {"long": lambda index, item: item})


@given(VALUES, VALUES, st.integers(1, 40), st.sampled_from([None, 2]))
def test_json_reads_the_same_wherever_it_is_cut(first, second, chunk, indent):
    document = {"other": first, "long": [first, second]}
    assert streamed(json.dumps(document, indent=indent), chunk) == document


@pytest.mark.parametrize("chunk", [1, 1000])
@pytest.mark.parametrize(
    "text", ['{"long": [1,]}', '{"long": [1 2]}', '{"a": 1,}', '{"a" 1}', "{1: 1}", '{"a": 1} x', '{"long": [1', '{"a']
)
def test_what_is_not_json_is_refused_with_its_line(text, chunk):
    with pytest.raises(ValueError, match="line 3"):
        streamed(f"\n\n{text}", chunk)


@pytest.mark.parametrize("original", [files.load(SAMPLE), saying_everywhere("\0<é>"), report(result(notes=["\udce9"]))])
def test_a_spooled_report_gives_the_same_files(tmp_path, original):
    files.save(original, tmp_path / "first")
    spooled = files.load(tmp_path / "first", Spool())
    assert (render_html(spooled), render_junit(spooled)) == (render_html(original), render_junit(original))
    files.save(spooled, tmp_path / "second")
    assert files.load(tmp_path / "second") == original


def test_results_that_differ_only_in_the_spool_stay_apart():
    spool = Spool()
    kept = [spool.result(result(notes=notes)) for notes in ([], ["a"], ["b"], [])]
    assert [each.notes for each in kept] == [[], ["a"], ["b"], []]


def test_a_report_in_utf_16_loads(tmp_path):
    (tmp_path / "report.json").write_text(SAMPLE.read_text(), encoding="utf-16")
    assert files.load(tmp_path) == files.load(SAMPLE)


@pytest.mark.parametrize(("format", "message"), [(1, r"scenarios\.0\.id: Field required"), (2, "has format 2")])
def test_a_bad_result_is_named_unless_the_format_explains_it(tmp_path, format, message):
    content = {"scenarios": [{}], "format": format, "run": "a", "started": "2026-01-01T00:00:00Z"}
    (tmp_path / "report.json").write_text(json.dumps(content))
    with pytest.raises(BadInput, match=message):
        files.load(tmp_path, Spool())


def test_a_report_past_the_limit_is_refused_unread(tmp_path):
    (tmp_path / "report.json").touch()
    os.truncate(tmp_path / "report.json", 9 << 30)
    with pytest.raises(BadInput, match="has 9 GiB, and nodespec reads reports of up to 8 GiB"):
        files.load(tmp_path)


def test_the_page_folds_a_scenarios_further_failures_and_names_their_nodes():
    many = fleet("passed", *["failed"] * (outline.MOST_ROWS + 3))
    (chapter,) = outline.chapters(many)
    assert [row.folded for row in chapter.rows] == [False] * (outline.MOST_ROWS + 1) + [True]
    assert "worker-52, worker-53, worker-54. All that follows is of worker-52, and report.json" in render_html(many)


def test_the_page_keeps_the_view_of_a_node_that_failed():
    names = [f"worker-{number}" for number in range(outline.MOST_VIEWS + 2)]
    views = [NodeView(name=name, cpus=[], cpu_map=CpuMap(cores={}, reserved=[], holders={})) for name in names]
    many = report(result("failed", node=names[-1]), views=views)
    assert [view.name for view in outline.shown_views(many)] == [*names[:-3], names[-1]]
    assert "and 2 more, which report.json has" in render_html(many)


def test_only_the_latest_runs_are_kept(tmp_path):
    for name in ("a", "b", "c"):
        files.save(report(result(), run=name), tmp_path)
    (tmp_path / "runs" / "0-notes").mkdir()
    files.remove_old_runs(tmp_path, 2, tmp_path)
    assert sorted(path.name[-1] for path in (tmp_path / "runs").glob("[0-9]*")) == ["b", "c", "s"]
