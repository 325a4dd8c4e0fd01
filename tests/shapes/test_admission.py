"""The kubelet judges the model of admission, on the explorer's pods: its predictions, and the changes that it suggests.

Each run has a new seed, unless EXPLORE_SEED gives one.
"""

import json
import os
import secrets
from collections import Counter
from contextlib import closing
from itertools import cycle
from random import Random

import pytest

from nodespec import behave_loader
from nodespec.explorer.coverage import Coverage
from nodespec.explorer.discovery import Predictions
from nodespec.explorer.failure import Symptom
from nodespec.explorer.generation import Generator
from nodespec.explorer.machine import machine_of
from nodespec.explorer.plugin_wait import Pacing
from nodespec.explorer.trial import Delete, Start, Trial
from nodespec.explorer.trial_runner import Attempt
from support.engine.needs import OWN_SETTINGS
from support.engine.planner import Planner
from support.errors import NotRun
from support.kubelet.model.applicant import Applicant
from support.kubelet.model.cpu_choice import BY_CACHE
from support.kubelet.model.remedies import remedies, resized
from support.kubelet.settings import BY_SOCKET
from support.run.launch import check_input
from support.run.session import Session, open_run
from support.subjects.admission.node_state import state_of
from support.workloads.stored_pod import as_stored
from tests.admission.cases import line_of
from tests.onlab import tools

LABS = {
    "two-sockets": ("--devices",),
    "four-numa-nodes": ("--devices", "--cores=4", "--numa-nodes=4", "--siblings=split"),
    "split-caches": ("--devices", "--cores=4", "--l3-caches=2"),
    "uneven-cores": ("--cores=4", "--small-cores=2"),
    "1.33": ("--kubernetes=1.33.4", "--cores=4", "--l3-caches=2", "--siblings=split"),
    "1.31": ("--kubernetes=1.31.4", "--cores=6", "--threads=1", "--numa-nodes=4"),
}
# An option that matters only on such a machine. Every other setting of the kubelet has it.
FOCUS = dict.fromkeys(("split-caches", "1.33"), BY_CACHE) | dict.fromkeys(("four-numa-nodes", "1.31"), BY_SOCKET)
ADMISSIONS, EXPLANATIONS = 170, 6  # On each lab.
TRIALS = 4  # Under each setting of the kubelet.
NO_THENS = Symptom.of("Then nothing", [])


class Judge:
    def __init__(self, target, log):
        self.predictions, self.outcomes, self.suggestions = Predictions(), Counter(), []
        self.explained = 0
        self._target, self._log = target, log

    def goes_on(self):
        return self.predictions.total < ADMISSIONS

    def take(self, decision, steps):
        self._log.write(line_of(decision, self._target.inspector.machine))
        self.predictions.add(decision, steps)
        self.outcomes[decision.outcome] += 1
        is_due = self.explained < EXPLANATIONS * self.predictions.total / ADMISSIONS + 1
        if is_due and decision.outcome != "admitted":
            self._follow_suggestions(decision)

    def _follow_suggestions(self, decision):
        applicant = Applicant(as_stored(decision.pod))
        state = state_of(decision.before, applicant.resources)
        workloads = [uid for uid, pod in state.pods.items() if pod["metadata"]["labels"].get(tools.RUN_LABEL)]
        found = remedies(state, applicant, workloads)
        self.explained += bool(found)
        for remedy in found:
            for uid in remedy.delete:
                delete(state.pods[uid])
            outcome = outcome_of(resized(applicant, remedy.amounts).pod, self._target.workspace)
            self.suggestions.append((outcome, remedy, decision.pod["spec"]))


def delete(pod):
    names = "--namespace", pod["metadata"]["namespace"], pod["metadata"]["name"]
    tools.kubectl("delete", "pod", "--force", "--wait=false", *names)


def outcome_of(pod, workspace):
    metadata = {key: pod["metadata"][key] for key in ("namespace", "labels")} | {"generateName": "changed-"}
    manifest = json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod["spec"]})
    made = json.loads(tools.kubectl("create", "--filename=-", "--output=json", stdin=manifest))
    workspace.uids.add(made["metadata"]["uid"])  # Or the next trial would take its booking for somebody else's.

    def decided():
        (now,) = tools.objects("pod", "--namespace", metadata["namespace"], made["metadata"]["name"])
        return now["status"].get("reason") or ("containerStatuses" in now["status"] and "admitted")

    try:
        return tools.until(decided, "the kubelet's decision")
    finally:
        delete(made)


def long_trial(generator, option):
    """Several trials as one, with the node emptied after each. That spares the planning of each."""
    drawn, operations = iter(generator.configuration, None), []
    configuration = next(each for each in drawn if option is None or option in each.options)
    for _ in range(TRIALS):
        own = generator.trial(configuration, running=False, restart=False).operations
        operations += [*own, *(Delete(each.rows[-1].name) for each in own if isinstance(each, Start))]
    return Trial(configuration, tuple(operations))


def explore(session, seed, focus, log):
    (candidate,) = Planner(session.run, [OWN_SETTINGS]).place().candidates
    generator, judge = Generator(machine_of(candidate), Random(seed), Coverage()), Judge(candidate.target, log)
    not_run, options = Counter(), cycle([focus, None])
    with closing(Pacing(candidate.target)) as pacing:
        while judge.goes_on():
            assert not_run.total() < 10, not_run
            pacing.prepare_for(trial := long_trial(generator, next(options)))
            try:
                Attempt(session, trial, False, judge.goes_on, NO_THENS, judge.take).perform()
            except NotRun as reason:
                not_run[str(reason)] += 1
    return judge


@pytest.mark.parametrize("name", LABS)
def test_the_kubelet_does_what_the_model_says(name, tmp_path):
    seed = int(os.environ.get("EXPLORE_SEED") or secrets.randbelow(1_000_000))
    with tools.lab("--nodes=1", "--without=nfd,local-path", *LABS[name]):
        config = behave_loader.configure([])
        behave_loader.load_steps(config)
        session = Session(open_run(check_input(config.userdata, reports=False)))
        try:
            with (tmp_path / "decisions.jsonl").open("w", buffering=1) as log:
                judge = explore(session, seed, FOCUS.get(name), log)
        finally:
            session.clean_up()
    found, followed = judge.predictions, Counter(outcome for outcome, *_ in judge.suggestions)
    print(f"\n{name}, seed {seed}: {found.right} of {found.total} right, unknown: {found.unknown}; {judge.outcomes}")
    print(f"{judge.explained} explanations, whose suggestions ended as {followed}")
    assert found.wrong == []
    assert found.right >= 0.97 * found.total
    assert judge.explained >= EXPLANATIONS - 1
    assert [each for each in judge.suggestions if each[0] != "admitted"] == []
