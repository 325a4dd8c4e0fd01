from datetime import UTC, datetime

from nodespec import behave_loader
from nodespec.parallel.results import ResultCollector
from support.report.merging import in_file_order, merge, missing
from support.report.model import NodeRecord, Report
from support.run.selection import result_of


def report(run: str, **more) -> Report:
    return Report(run=run, started=datetime(2026, 1, 1, tzinfo=UTC), **more)


def node(name: str, **hardware: str) -> NodeRecord:
    return NodeRecord(name=name, versions={}, hardware=hardware, kubelet={})


def test_the_parts_add_up():
    parts = [
        report("b", timings={"pods": 2.5}, images={"x": "1"}, nodes=[node("n10")], problems=["interrupted"]),
        report("c", timings={"pods": 1, "ours": 0.1}, versions={"nfd": "2"}, nodes=[node("n2")], problems=["stuck"]),
        report("d", nodes=[node("n10", cores="4")]),
    ]
    merged = merge(report("a", seconds=3, timings={"ours": 3}, problems=["interrupted"]), parts)
    assert (merged.run, merged.seconds, merged.timings) == ("a", 3, {"pods": 3.5, "ours": 0.1})
    assert (merged.images, merged.versions) == ({"x": "1"}, {"nfd": "2"})
    assert merged.nodes == [node("n2"), node("n10", cores="4")]
    assert merged.problems == ["interrupted", "stuck"]


def test_each_node_has_a_result_whether_it_came_was_lost_or_never_had_its_turn(capsys):
    scenario = behave_loader.read_features(behave_loader.configure([]))[0].walk_scenarios()[0]
    location = str(scenario.location)
    collector = ResultCollector([scenario], [(location, name) for name in "abc"])
    collector.add_lost(location, "c", "its worker died")
    collector.add(result_of(scenario, "not-run", "a lacks SMT"), "a")
    assert [(each.node, each.outcome, each.reason) for each in collector.results("interrupted")] == [
        ("a", "not-run", "the node lacks SMT"),
        ("b", "not-run", "interrupted"),
        ("c", "error", "its worker died"),
    ]
    assert [line[:5] for line in capsys.readouterr().out.splitlines()] == ["[1/3]", "[2/3]"]


def test_a_result_that_never_came_takes_its_scenarios_place_among_the_others():
    scenarios = behave_loader.read_features(behave_loader.configure([]))[0].walk_scenarios()[:2]
    first, second = blanks = [result_of(each, "not-run") for each in scenarios]
    came = [second.model_copy(update={"outcome": "failed", "node": "a"})]
    filled = missing(came, [(first, None), (second, None), (second, "a"), (second, "b")], "error", "lost")
    assert [(each.location, each.node, each.outcome) for each in in_file_order([*came, *filled], blanks)] == [
        (first.location, None, "error"),
        (second.location, "a", "failed"),
        (second.location, "b", "error"),
    ]
