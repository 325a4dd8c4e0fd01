"""What a run does and prints where behave, and not the executor, runs the steps."""

import socket
from xml.etree.ElementTree import fromstring

import pytest

from tests.command import bare_cluster
from tests.command.bare_cluster import COMMANDS, cluster, ran, report  # noqa: F401
from tests.standin.builders import node

WAIVER = "- id: OWN-01\n  reason: It is known\n  expires: 2999-01-31\n"
MORE_STEPS = """\
from support.engine.needs import Audit
from support.errors import BadInput, DoesNotApply, NotRun
from support.vocabulary import when


@when("it crashes")
def crashes(context):
    raise AssertionError("crashed")


@when("it crashes later")
def crashes_later(context):
    context.world.look_again(lambda: crashes(context))


@when("the input is bad")
def bad(context):
    raise BadInput("no such image")


@when("something is missing")
def missing(context):
    raise NotRun("no card")


@when("it only reads", needs=[Audit()])
def only_reads(context):
    pass


@when("{name} lacks a card, and the other node was promised none")
def lacks(context, name):
    raise (NotRun if context.world.target.name == name else DoesNotApply)("no card")
"""


@pytest.fixture
def run(fork, team, tmp_path):
    (team / "steps/more.py").write_text(MORE_STEPS)
    (tmp_path / "waivers.yaml").write_text(WAIVER)

    def run(command, steps, *arguments, title="Mine"):
        feature = ["Feature: F", "Scenario: Other", "Then 1 is odd", "@OWN-01", f"Scenario: {title}", *steps]
        (team / "own.feature").write_text("\n".join(feature))
        return fork(*command.split(), "mine", *arguments)

    return run


def statuses(folder):
    return [step["status"] for step in report(folder)["scenarios"][1]["steps"]]


@pytest.mark.parametrize(
    ("steps", "expected", "code"),
    [
        (["Then 2 is odd", "And 3 is odd"], ["failed", "passed"], 0),
        (["Then 2 is odd", "And 4 is odd", "And 5 is odd"], ["failed", "failed", "skipped"], 1),
        (["When it crashes", "Then 4 is odd"], ["failed", "skipped"], 0),
        (["Then 2 is odd", "When something is missing", "Then 1 is odd"], ["failed", "skipped", "skipped"], 1),
    ],
)
def test_a_scenario_goes_on_after_a_waived_step(run, tmp_path, steps, expected, code):
    assert (run("nodespec run", steps, "-Dwaivers=waivers.yaml").returncode, statuses(tmp_path)) == (code, expected)


@pytest.mark.parametrize("command", COMMANDS[:2])
def test_a_failure_at_the_last_look_reaches_behaves_own_reports(run, tmp_path, command):
    done = run(command, ["When it crashes later", "Then 1 is odd"], "--junit", "--junit-directory=junit")
    assert (done.returncode, statuses(tmp_path)) == (1, ["failed", "passed"])
    assert "Failed: At the end of the scenario:\n    crashed" in done.stdout
    assert fromstring(next(tmp_path.glob("junit/*.xml")).read_text()).get("failures") == "1"


@pytest.mark.parametrize("command", COMMANDS[:2])
def test_the_reason_for_not_running_stands_below_a_title_without_escape_codes(run, team, command):
    (team / "steps/unmet.py").write_text(
        "from support.engine.world import World\nfrom support.errors import NotRun\n"
        "def prepare(world):\n    raise NotRun('no card')\nWorld.prepare = prepare\n"
    )
    done = run(command, ["Then 1 is odd"], "--tags=@OWN-01", title="In \x1b[31mred")
    assert "    Not run: no card\n" in done.stdout.partition("Scenario: In \\x1b[31mred")[2]
    assert "\x1b" not in done.stdout


def test_a_tag_selects_a_case_that_is_a_column(start, team, tmp_path):
    rows = "Examples:\n| case | n |\n| 1 | 1 |\n| 2 | 3 |\n"
    (team / "own.feature").write_text(f"Feature: F\n@OWN-01\nScenario Outline: Number <n>\nThen <n> is odd\n{rows}")
    start("behave", "mine", "--tags=@OWN-01 and @case.2")
    assert ran(tmp_path) == [("Number 3", "passed")]


@pytest.mark.parametrize("command", COMMANDS[:2])
@pytest.mark.parametrize(("text", "lack"), [("", "feature"), ("# Nothing\n", "feature"), ("Feature: F\n", "scenario")])
def test_an_empty_feature_beside_others_is_refused(fork, team, command, text, lack):
    (team / "standard.feature").write_text(text)
    done = fork(*command.split(), "mine")
    assert (done.returncode, f"mine/standard.feature: the file has no {lack}" in done.stderr) == (2, True)


def test_a_push_that_fails_gives_one_verdict(run, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = run("nodespec run", ["Then 1 is odd"], f"-Dpushgateway=http://127.0.0.1:{deaf.getsockname()[1]}")
    assert (done.returncode, "FAIL" in done.stdout, report(tmp_path)["verdict"]) == (1, True, "fail")
    assert "could not be pushed" in (tmp_path / "reports/junit.xml").read_text()


def test_bad_input_that_ends_a_run_is_among_the_reports_problems(run, tmp_path):
    done = run("nodespec run", ["When the input is bad"])
    assert (done.returncode, report(tmp_path)["problems"]) == (2, ["no such image"])
    assert done.stderr.count("no such image") == 1


def test_a_wrong_kubeconfig_leaves_the_last_list_of_failures(nodespec, tmp_path):
    (tmp_path / "failures").write_text("mine/own.feature:9")
    assert nodespec("run", "mine", "-f", "rerun", "-o", "failures", KUBECONFIG="none").returncode == 2
    assert (tmp_path / "failures").read_text() == "mine/own.feature:9"


def test_pruning_spares_the_report_that_was_just_saved(nodespec, tmp_path):
    (tmp_path / "reports/runs/29990101T000000Z-later").mkdir(parents=True)
    nodespec("run", "mine", "-Dkeep_reports=1")
    assert [path.name.partition("-")[2] for path in tmp_path.glob("reports/runs/2*")] == [report(tmp_path)["run"]]


@pytest.mark.parametrize("command", ["behave", "nodespec run", "nodespec run --each-node"])
@pytest.mark.parametrize(
    ("waivers", "outcomes"),
    [(["-Dwaivers=waivers.yaml"], ["failed", "failed", "not-run"]), ([], ["failed", "not-run", "not-run"])],
)
def test_stop_ends_the_run_at_the_first_failure_that_is_not_excused(run, tmp_path, command, waivers, outcomes):
    steps = ["Then 2 is odd", "Scenario: Next", "Then 4 is odd", "Scenario: Last", "Then 1 is odd"]
    assert run(command, steps, "--stop", *waivers).returncode == 1
    assert [outcome for _, outcome in ran(tmp_path)] == ["passed", *outcomes]
    assert report(tmp_path)["scenarios"][-1]["reason"].startswith("--stop ended the run at ")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("step", "unjudged"), [("When it only reads", []), ("Then 1 is odd", ["two"])])
def test_a_taint_counts_only_if_it_bars_a_selected_scenario(run, tmp_path, monkeypatch, command, step, unjudged):
    tainted = node("two") | {"spec": {"taints": [{"key": "pool", "effect": "NoSchedule"}]}}
    monkeypatch.setattr(bare_cluster, "NODES", [node("one"), tainted])
    done = run(command, [step], "--tags=@OWN-01")
    assert (done.returncode, list(report(tmp_path)["unjudged"])) == (len(unjudged), unjudged)


@pytest.mark.parametrize("name", ["one", "two"])
def test_a_scenario_that_each_worker_refuses_applies_if_it_does_to_any_node(run, tmp_path, monkeypatch, name):
    monkeypatch.setattr(bare_cluster, "NODES", [node("one"), node("two")])
    run("nodespec run --jobs=2", [f"When {name} lacks a card, and the other node was promised none"])
    result = report(tmp_path)["scenarios"][1]
    assert (result["outcome"], result["applies"]) == ("not-run", True)
