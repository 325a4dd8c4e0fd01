"""Compares the forecast of generated changes with real restarts under pinned pods. CHAOS_SEED chooses them."""

import json
import os
import random
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import yaml

from nodespec.proposal import proposal_of
from support.checks.forecast import forecast_of
from support.kube.patches import merge_patch
from tests.faults import changed_settings, restarts
from tests.faults.causes import NODE, create
from tests.onlab import tools
from tests.onlab.runs import SEED
from tests.onlab.tools import give_kubelet, kubectl, objects, until

RESTARTS = int(os.environ.get("RESTARTS", "100"))
IN_A_ROW = 12  # Then come other first settings and other pods, as they do once a pod has been harmed.


def set_up(draw, stock):
    """Returns the kubelet's settings, once it runs some pods with them."""
    settings = merge_patch(stock, changed_settings.first_settings(draw))
    kubectl("delete", "pods", "--all")
    give_kubelet(NODE, yaml.safe_dump(settings))
    for name, (containers, spec) in changed_settings.pods(draw).items():
        create(name, *containers, **spec)
    until(lambda: all(map(restarts.is_ready_or_failed, objects("pods"))), "the pods")
    kubectl("delete", "pods", "--field-selector=status.phase=Failed")
    return settings


@contextmanager
def stock_settings_afterwards():
    stock = restarts.config()
    try:
        yield
    finally:
        give_kubelet(NODE, yaml.safe_dump(stock))
        kubectl("delete", "pods", "--all")


def trials(draw, read, file):
    """Yields each change with its forecast and its outcome. A change is proposed, or is on the disk already."""
    stock = restarts.config()
    while True:
        settings = set_up(draw, stock)
        before, reading, is_down = restarts.containers(), read(), False
        for _ in range(IN_A_ROW if reading.victims else 0):
            patch, is_proposed = changed_settings.change(draw), draw.random() < 0.5
            if (changed := merge_patch(settings, patch, keep_empty=True)) == settings:
                continue
            restarts.write_config(changed)
            if is_proposed or is_down:  # The reading of a kubelet that has exited since is still true.
                file.write_text(yaml.safe_dump(patch))
                forecast = forecast_of(reading, proposal_of(file, None))
            else:
                forecast = forecast_of(read(), proposal_of(None, None))
            outcome = restarts.restart(before)
            is_down = not outcome.started
            if outcome.verdict == "safe":
                settings, reading = changed, read()
                outcome = restarts.outcome_since(before)  # A container's restart takes a moment to show.
            yield settings, patch, forecast, outcome
            if outcome.verdict == "drain":
                break
        if is_down:
            restarts.write_config(settings)
            assert restarts.restart().started


def test_nineteen_in_twenty_are_right_and_none_is_wrongly_safe(tmp_path):
    score, misses = Counter(), []
    with tools.lab(*restarts.OPTIONS), restarts.reading() as read, stock_settings_afterwards():
        # This inspector stays through each restart, unlike a user's. So it takes one of maxPods, and has to be counted.
        generated = trials(random.Random(SEED), lambda: replace(read(), own_pods=frozenset()), tmp_path / "change.yaml")
        for number, (settings, patch, forecast, outcome) in zip(range(1, RESTARTS + 1), generated, strict=False):
            score[forecast.verdict, outcome.verdict] += 1
            print(number, forecast.verdict, outcome.verdict, json.dumps(patch), outcome.rejected or "", flush=True)
            if forecast.verdict != outcome.verdict:
                misses.append(f"{patch} on {settings}: {forecast.reasons}, but {outcome}"[:4000])
                print(misses[-1], flush=True)
    print(f"seed {SEED}, by forecast and outcome: {dict(score)}")
    assert not score["safe", "drain"] and not score["safe", "will-not-start"], misses
    assert len(misses) <= RESTARTS / 20, misses
