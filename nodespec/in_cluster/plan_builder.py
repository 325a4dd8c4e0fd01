"""Makes the plan of a run in the cluster from the caller's selection, settings and files."""

import argparse
import base64
import math
from datetime import UTC, datetime
from pathlib import Path

from nodespec.behave_loader import Config
from nodespec.in_cluster.plan import PackedFiles, Plan, Selected, suite_digest
from nodespec.jobs import job_of
from support import progress
from support.report.grouping import natural
from support.run.feature_file import FEATURES
from support.run.selection import Scenario, result_of
from support.run.user_files import files_of
from support.settings import CoreSettings
from support.userfile import content_of

NODES_FOR_A_SHARD = 100
# These settings are about the caller's machine, or about what the caller does with the merged report.
CALLERS = {"context", "reports", "keep_reports", "metrics_file", "pushgateway"}
CALLERS |= {name for name in CoreSettings.model_fields if name.startswith("runner_")}


def make_plan(
    args: argparse.Namespace,
    config: Config,
    selected: list[Scenario],
    settings: CoreSettings,
    nodes: list[str],
    rerun_command: list[str],
) -> Plan:
    paths = _path_settings(settings)
    arguments = [f"--jobs={args.jobs}"] if args.jobs else []
    arguments += ["--each-node"] * args.each_node + ["--stop"] * config.stop
    return Plan(
        suite=suite_digest(),
        started=datetime.now(UTC),
        selection=[_selected(each) for each in selected],
        shards=shards_of(nodes, _shard_count(args, selected, len(nodes))),
        each_node=args.each_node,
        arguments=[*arguments, f"--lang={config.lang}"] if config.lang else arguments,
        settings=settings.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=CALLERS | set(paths)),
        path_settings={name: (str(path), str(path.resolve())) for name, path in paths.items()},
        rerun_command=rerun_command,
        userdata=dict(config.userdata),
    )


def gather_files(selected: list[Scenario], settings: CoreSettings) -> PackedFiles:
    files = dict(files_of(selected)) | {path.resolve(): path for path in _path_settings(settings).values()}
    return PackedFiles(contents={str(place): base64.b64encode(content_of(source)) for place, source in files.items()})


def _path_settings(settings: CoreSettings) -> dict[str, Path]:
    return {name: value for name, value in settings if isinstance(value, Path) and name not in CALLERS}


def shards_of(nodes: list[str], count: int) -> list[list[str]]:
    """Deal the nodes out in turn, so that a shard that dies does not cost a whole rack or pool."""
    ordered = sorted(nodes, key=natural)
    return [ordered[index::count] for index in range(min(count, len(ordered)))]


def _shard_count(args: argparse.Namespace, selected: list[Scenario], nodes: int) -> int:
    count = (args.shards or math.ceil(nodes / NODES_FOR_A_SHARD)) if args.each_node else 1
    whole = next((each for each in selected if (job := job_of(each)).one_at_a_time or job.least_nodes > 1), None)
    if whole and count > 1:
        progress.say(f"One pod takes all nodes, since {whole.location} needs several, or the cluster's one NFD master")
        return 1
    return count


def _selected(scenario: Scenario) -> Selected:
    file = Path(scenario.filename).resolve()
    path = f"{file.relative_to(FEATURES) if file.is_relative_to(FEATURES) else file}:{scenario.line}"
    return Selected(path=path, blank=result_of(scenario, "not-run"), spans_nodes=job_of(scenario).least_nodes > 1)
