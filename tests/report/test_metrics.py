import threading
from contextlib import contextmanager
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.catalog import Settings
from support.report.metrics import export
from support.report.model import FindingRecord, WaiverRecord
from tests.report.builders import fleet, latency, observing, report, result, saying_everywhere


@pytest.fixture
def gauges(tmp_path):
    def of(given):
        assert export(given, Settings(metrics_file=tmp_path / "out.prom")) == []
        families = text_string_to_metric_families((tmp_path / "out.prom").read_text())
        return {
            family.name.removeprefix("nodespec_"): {tuple(each.labels.values()): each.value for each in family.samples}
            for family in families
        }

    return of


def test_each_node_that_fails_errs_or_is_not_judged_shows(gauges):
    found = gauges(fleet("passed", "failed", "error", "not-run"))
    assert found["node_failures"] == {("CPU-01", "worker-2"): 1}
    assert found["node_errors"] == {("CPU-01", "worker-3"): 1}
    assert list(found["node_judged"].values()) == [1, 1, 0, 0]
    assert found["run_verdict"] == {("fail",): 1, ("partial",): 0, ("pass",): 0}
    assert found["run_scenarios"] == {(): 3}


def test_a_node_that_one_scenario_could_not_judge_shows(gauges):
    found = gauges(report(result("passed", node="a"), result("passed", unjudged={"a": "is cordoned"})))
    assert found["node_unjudged"] == {("a",): 1}


def test_a_failure_counts_for_each_node_that_offends(gauges):
    findings = [FindingRecord(kind="a", text="b", node=name) for name in ("x", "y", "y")]
    assert gauges(report(result("failed", findings=findings)))["node_failures"] == {
        ("CPU-01", "x"): 1,
        ("CPU-01", "y"): 1,
    }


def test_a_waived_failure_is_counted_apart(gauges):
    waiver = WaiverRecord(reason="soon", expires=date(2030, 1, 1), location="waivers.yaml:1")
    found = gauges(report(result("failed", waivers=[waiver])))
    assert (found["node_failures"], found["results"]) == ({}, {("", "CPU-01", "waived"): 1})


def test_each_number_has_a_gauge_and_the_one_with_the_least_room_counts(gauges):
    run = observing(latency(14), latency(41))
    run.scenarios[0].observed += [latency(17), latency(30, most=100)]
    found = gauges(run)
    assert {key[3]: value for key, value in found["node_measured"].items()} == {"worker-1": 17, "worker-2": 41}
    assert found["measured_limit"] == {("most", "", "CPU-01", "Max", "µs"): 20}


def test_any_text_stays_a_label(gauges):
    text = 'a"} 1\nnodespec_x{\\'
    assert gauges(saying_everywhere(text))["node_failures"] == {(text, text): 1}


@contextmanager
def gateway(status):
    """Yields its URL, and the path and body of each push."""
    received = []

    class Gateway(BaseHTTPRequestHandler):
        def do_PUT(self):
            received.append((self.path, self.rfile.read(int(self.headers["Content-Length"])).decode()))
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Gateway) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()


@pytest.mark.parametrize("status", [200, 500])
def test_a_push_replaces_the_jobs_metrics_or_says_why_not(status):
    with gateway(status) as (url, received):
        problems = export(fleet("failed"), Settings(pushgateway=url, metrics_job="telco"))
    ((path, body),) = received
    assert path == "/metrics/job/telco" and 'nodespec_node_failures{id="CPU-01",node="worker-1"} 1' in body
    assert ["HTTP Error 500" in each for each in problems] == [True] * (status == 500)


@pytest.mark.parametrize(("status", "verdict"), [(200, "pass"), (500, "fail")])
def test_the_file_has_the_verdict_that_follows_from_the_push(tmp_path, status, verdict):
    with gateway(status) as (url, _):
        export(fleet("passed"), Settings(pushgateway=url, metrics_file=tmp_path / "out.prom"))
    assert f'nodespec_run_verdict{{verdict="{verdict}"}} 1' in (tmp_path / "out.prom").read_text()


def test_the_pushgateway_hears_of_a_file_that_cannot_be_written(tmp_path):
    with gateway(200) as (url, received):
        (problem,) = export(fleet("passed"), Settings(pushgateway=url, metrics_file=tmp_path / "absent/out.prom"))
    assert "could not be written" in problem and 'nodespec_run_verdict{verdict="fail"} 1' in received[-1][1]
