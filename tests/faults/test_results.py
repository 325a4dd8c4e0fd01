"""Users' Thens about exit codes, restarts, logs, rejections and load each pass, and fail for their own reason."""

import re
import shutil

import pytest
import yaml

from tests.faults import loads
from tests.faults.causes import NODE
from tests.faults.test_pools import EXAMPLES, LEAN
from tests.onlab import tools
from tests.onlab.runs import Command
from tests.onlab.tools import objects

BUSYBOX = "docker.io/library/busybox:1.37.0"
STEPS = """
from support.api import JUDGES_EXIT_CODES, exec_in, exit_codes, logs, then

@then("the API gives its code and its log", needs=JUDGES_EXIT_CODES)
def ended(context):
    assert [*exit_codes(context).values(), *logs(context).values()] == [3, "Max: 7\\n"]

@then("the API runs a program in it")
def running(context):
    (result,) = exec_in(context, "each container", "sh", "-c", 'echo "$0"; echo b >&2; exit 4', "$(a)").values()
    assert result == (4, "$(a)\\n", "b\\n") and list(exit_codes(context).values()) == [None]
"""
ONCE = "test -e /state/ran || { touch /state/ran; sleep 8; echo Max: 99; exit 1; }; echo Max: 1"
PODS = {
    "good": ("echo Max: 7; echo all done", "Never", {}),
    "crash": ("echo Max: 7; exit 3", "Never", {}),
    "slow": ("sleep 600", "Never", {}),
    "flaky": (f"{ONCE}; sleep 600", "Always", {}),
    "chatty": ("echo Min: 99 Max: 99; seq 300000; sleep 25; echo Max: 1", "Never", {}),
    "odd": ("sleep 600", "Always", {"cpu": 1, "memory": "50Mi"}),
    "huge": ("sleep 600", "Always", {"cpu": 64, "memory": "50Mi"}),
}
COMPLETES, RUNS = (
    'When the workload in "{}.yaml" runs to completion'.format,
    'When the workload in "{}.yaml" runs'.format,
)
SUBMITTED = 'When the workload in "{}.yaml" is submitted'.format
NUMBERS = 'Then every number after "Max:" in its log is at most {}'.format
# The steps, and the outcome with a pattern for its reason.
CASES = {
    "passes": (
        [
            *(COMPLETES("good"), NUMBERS(20), "And it has exited with code 0", "And it has not restarted"),
            *('And its log contains "all done"', 'And the log of the container "app" does not contain "error"'),
            'And a line of its log matches "^all +d"',
        ],
        "passed",
    ),
    "over": ([COMPLETES("good"), NUMBERS(5)], 'failed has 7 in "Max: 7"'),
    "no-match": (
        [COMPLETES("good"), NUMBERS(5).replace("Max", "Avg")],
        'failed has no "Avg:": it ends with .*all done',
    ),
    "absent": ([COMPLETES("good"), 'Then its log contains "ok"'], "failed has no such line"),
    "present": ([COMPLETES("good"), 'Then its log does not contain "done"'], "failed has 1 such line"),
    "crash": ([COMPLETES("crash"), NUMBERS(20)], "failed has exited with code 3"),
    "expected-crash": ([COMPLETES("crash"), "Then it has exited with code 3"], "passed"),
    "other-code": ([COMPLETES("crash"), "Then it has exited with code 2"], "failed has exited with code 3"),
    "api-end": ([COMPLETES("crash"), "Then the API gives its code and its log"], "passed"),
    "slow": ([COMPLETES("slow") + " within 3 seconds"], "failed has not ended after 3 s"),
    "lasts": ([RUNS("slow") + " for 3 seconds", "Then the API runs a program in it"], "passed"),
    "ends-early": ([RUNS("good") + " for 20 seconds"], "failed it ended after"),
    "restart": ([RUNS("flaky") + " for 40 seconds"], "failed stays Ready"),
    "allowed-restart": (
        [RUNS("flaky") + " for 40 seconds", "Then it has restarted at most 1 time", NUMBERS(20)],
        "failed has 99",
    ),
    "no-restart": ([RUNS("flaky") + " for 25 seconds", "Then it has not restarted"], "failed has restarted 1 time"),
    "rotated": ([COMPLETES("chatty"), NUMBERS(20)], "not-run the kubelet has rotated it"),
    "rotated-away": ([COMPLETES("chatty"), NUMBERS(20).replace("Max", "Min")], "not-run the kubelet has rotated it"),
    "by-kubelet": ([SUBMITTED("odd"), 'Then it is rejected with "SMTAlignmentError"'], "passed"),
    "by-scheduler": ([SUBMITTED("huge"), 'Then it is rejected with "Insufficient cpu"'], "passed"),
    "other-reason": ([SUBMITTED("odd"), 'Then it is rejected with "Topology"'], "failed rejected with SMTAlignment"),
    "admitted": ([SUBMITTED("slow"), "Then it is rejected"], "failed the node has admitted it"),
}


@pytest.fixture(scope="module", autouse=True)
def lab(tmp_path_factory):
    kubelet = tmp_path_factory.mktemp("lab") / "kubelet.yaml"
    kubelet.write_text((EXAMPLES / "telco/kubelet.yaml").read_text() + "containerLogMaxSize: 1Mi\n")
    with tools.lab(*LEAN, "--rt-tests", f"--kubelet-config={kubelet}"):
        loads.install()
        yield


def run(folder, *arguments):
    finished = Command(folder / "run", "nodespec", "run", *map(str, arguments)).finish()
    assert objects("pods", "-A", "-l", tools.RUN_LABEL) == []
    return finished


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    for name, (script, policy, limits) in PODS.items():
        app = {"name": "app", "image": BUSYBOX, "command": ["sh", "-c", script], "resources": {"limits": limits}}
        app["volumeMounts"] = [{"name": "state", "mountPath": "/state"}]
        spec = {"containers": [app], "restartPolicy": policy, "hostNetwork": True, "volumes": [{"name": "state"}]}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(pod))
    scenarios = (f"Scenario: {name}\n" + "\n".join(steps) for name, (steps, _) in CASES.items())
    (folder / "own.feature").write_text("\n".join(["Feature: Mine", *scenarios]))
    (folder / "steps").mkdir()
    (folder / "steps/mine.py").write_text(STEPS)
    return {each["name"]: each for each in run(folder, folder / "own.feature").results.values()}


@pytest.mark.parametrize("name", CASES)
def test_a_users_scenario(own, name):
    outcome, _, reason = CASES[name][1].partition(" ")
    assert own[name]["outcome"] == outcome and re.search(reason, own[name]["reason"] or ""), own[name]["reason"]


def latency_example(folder, *changes):
    """The example, with shorter times."""
    copy = shutil.copytree(EXAMPLES / "telco", folder / "telco")
    for file in copy.iterdir():
        text = file.read_text()
        for old, new in (("=5m", "=15s"), ("5 minutes", "10 seconds"), ("1 minute", "10 seconds"), *changes):
            text = text.replace(old, new)
        file.write_text(text)
    return copy / "latency.feature"


def test_the_latency_example_passes_within_what_an_emulated_node_can_do(tmp_path):
    limits = (
        ("20 microseconds", "60000000 microseconds"),
        ("histogram=100", "histogram=10000"),  # Twice that would pass this lab's containerLogMaxSize.
        ("at most 1%", "at most 60%"),
    )
    results = run(tmp_path, latency_example(tmp_path, *limits)).results
    assert [each["outcome"] for each in results.values()] == ["passed"] * 3, [it["reason"] for it in results.values()]
    for case in ("TELCO-21/1", "TELCO-22/1"):
        (measured,) = (each["measurement"] for each in results[case]["observed"] if "number after" in each["name"])
        assert measured["number"] > 0 and measured["unit"] == "µs" and measured["histogram"]
    measured = {each["name"]: each["measurement"] for each in results["TELCO-23/1"]["observed"]}
    assert measured["the neighbour's load on the CPUs"]["number"] >= 1


def test_beside_a_thief_it_fails_and_names_the_thief(tmp_path):
    with loads.unit("thief", f"exec chrt -f 99 {loads.LOAD} spin 0.2", "CPUAffinity=3"):
        results = run(tmp_path, latency_example(tmp_path)).results
    for case in ("TELCO-21/1", "TELCO-22/1"):
        assert re.search(r"(?s)has \d+ µs in .*CPU 3: [^\n]*thief.service \d+", results[case]["reason"] or "")
        assert results[case]["node"] == NODE
    assert re.search("lost .* of CPU 3 .* thief.service", results["TELCO-23/1"]["reason"] or "")
