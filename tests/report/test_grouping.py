from support.report.grouping import in_order, node_groups, odd_ones_out
from support.report.outline import chapters
from tests.report.builders import fleet, result


def test_results_follow_the_feature_files() -> None:
    locations = ["a.feature:9", "a.feature:10", "b.feature:2"]
    assert [it.location for it in in_order(result(location=at) for at in reversed(locations))] == locations


def test_a_node_with_other_settings_is_another_kind_and_not_odd() -> None:
    run = fleet("passed", "failed", "passed")
    run.nodes[1].kubelet = {"policy": "none"}
    assert [[node.name for node in group] for group in node_groups(run)] == [
        ["worker-1", "worker-3"],
        ["worker-2"],
    ]
    assert odd_ones_out(run) == []


def test_the_only_node_that_passes_is_odd_too() -> None:
    assert [odd.result.node for odd in odd_ones_out(fleet("failed", "failed", "passed"))] == ["worker-3"]


def test_without_a_majority_no_node_is_odd() -> None:
    assert odd_ones_out(fleet("passed", "failed", "passed", "failed")) == []


def test_like_nodes_that_pass_share_a_row_and_failures_keep_their_own() -> None:
    [chapter] = chapters(fleet("passed", "failed", "passed", "failed", "passed"))
    assert [(row.nodes, bool(row.odd)) for row in chapter.rows] == [
        (["worker-1", "worker-3", "worker-5"], False),
        (["worker-2"], True),
        (["worker-4"], True),
    ]
