"""Digests of what a run's results rest on. A run is resumed only while they are the same."""

from collections.abc import Iterable
from pathlib import Path

import xxhash

from nodespec import ROOT
from support.engine.run import Run
from support.kube.nodes import hardware_of, versions_of
from support.run.selection import Scenario
from support.run.user_files import files_of, files_of_settings
from support.settings import CoreSettings

Fingerprint = dict[str, str]  # By the words for what was digested.
SUITE = ("features/**/*.feature", "features/**/*.py", "support/**/*.py", "support/**/*.sh", "support/**/*.yaml")
# These settings decide nothing in a scenario.
ASIDE = {"reports", "keep_reports", "metrics_file", "pushgateway", "metrics_job", "strict", "keep_failed"}


def of_command(selected: list[Scenario], settings: CoreSettings, each_node: bool) -> str:
    locations = [str(each.location) for each in selected]
    return _digest([locations, settings.model_dump(mode="json", exclude=ASIDE), each_node])


def of_files(selected: list[Scenario], settings: CoreSettings) -> Fingerprint:
    return {
        "nodespec": _contents(path for pattern in SUITE for path in ROOT.glob(pattern)),
        "your features, steps or manifests": _contents(source for _, source in files_of(selected)),
        "a file that a setting names": _contents(files_of_settings(settings)),
    }


def of_cluster(run: Run) -> Fingerprint:
    nodes = sorted((target.name, versions_of(target.node), hardware_of(target.node)) for target in run.targets)
    return {
        "the cluster or its version": _digest([run.cluster.connection.server, run.cluster.version]),
        "the given nodes, their versions or their hardware": _digest(nodes),
    }


def _contents(paths: Iterable[Path]) -> str:
    return _digest([xxhash.xxh3_64_hexdigest(path.read_bytes()) for path in sorted(set(paths))])


def _digest(data: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(data).encode())
