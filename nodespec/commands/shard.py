"""`nodespec shard`: what a pod of `run --in-cluster` runs. It follows the plan, and stores its report."""

import argparse
import os
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import yaml

from nodespec import behave_loader, cli
from nodespec.commands import run
from nodespec.in_cluster.manifests import PLAN_FOLDER
from nodespec.in_cluster.plan import FILES_KEY, KEY, PackedFiles, Plan, suite_digest
from nodespec.in_cluster.storage import Stored, store
from support import progress
from support.catalog import Settings
from support.cluster.api import Cluster
from support.engine.run import connect
from support.engine.survey import selected_nodes
from support.errors import BadInput
from support.kube.kinds import JOB
from support.report.model import Report, Result
from support.report.spool import Spool
from support.report.text import headline, tally
from support.run.feature_file import FEATURES
from support.run.launch import Invocation, note_idle_waivers
from support.settings import CoreSettings, check_settings


def main(args: argparse.Namespace) -> int:
    if "JOB_COMPLETION_INDEX" not in os.environ:
        raise BadInput("only the pods of `nodespec run --in-cluster` run this command")
    source = Path(os.environ.get("NODESPEC_PLAN", f"{PLAN_FOLDER}/{KEY}"))
    plan, secret = Plan.unpacked(source.read_bytes()), source.with_name(FILES_KEY)
    if plan.suite != suite_digest():
        raise BadInput("runner_image has other features than the nodespec that started the run: build it from that one")
    shard = Shard(plan, int(os.environ["JOB_COMPLETION_INDEX"]), Path(tempfile.mkdtemp()).resolve())
    settings = check_settings(Settings, plan.settings, "the plan")
    shard.drop_vanished_nodes(connect(settings).cluster, settings)
    if not shard.nodes:
        return shard.publish(Report(run="none", started=datetime.now(UTC)), settings, [], {}, None)
    files = PackedFiles.unpacked(secret.read_bytes()) if secret.exists() else PackedFiles()
    args = cli.parse(["run", *shard.lay_out(files)])
    config = behave_loader.configure(args.behave_arguments)
    run_id = f"{os.environ['JOB_NAME'].rpartition('-')[2]}-{os.environ['JOB_COMPLETION_INDEX']}"
    return run.run_with(config, args, Invocation(publish=shard.publish, run_id=run_id), is_shard=True)


class Shard:
    """One pod's part of the plan. The caller's files are under `root`, at the paths that they have at the caller's."""

    def __init__(self, plan: Plan, index: int, root: Path) -> None:
        self._plan, self._index, self._root = plan, index, root
        self._locations = {self._here(each.path): each.blank.location for each in plan.selection}
        self.nodes = plan.shards[index]
        self._vanished: list[str] = []

    def drop_vanished_nodes(self, cluster: Cluster, settings: CoreSettings) -> None:
        """Go on without the nodes that were deleted or relabelled since the plan was made. The report names them."""
        given = selected_nodes(cluster, "nodes", settings.nodes or settings.disposable)
        self._vanished = [name for name in self.nodes if name not in given]
        self.nodes = [name for name in self.nodes if name in given]

    def lay_out(self, files: PackedFiles) -> list[str]:
        """Write the files, and return the arguments of `nodespec run`."""
        plan, root = self._plan, self._root
        for path, content in files.contents.items():
            Path(self._here(path)).parent.mkdir(parents=True, exist_ok=True)
            Path(self._here(path)).write_bytes(content)
        settings = plan.settings | {name: self._here(path) for name, (_, path) in plan.path_settings.items()}
        settings |= {"node_names": self.nodes, "reports": str(root / "reports")}
        (root / "settings.yaml").write_text(yaml.safe_dump(settings))
        return [*plan.arguments, f"-Dsettings={root / 'settings.yaml'}", *self._locations]

    def publish(
        self, report: Report, settings: CoreSettings, command: list[str], userdata: Mapping[str, str], bad: str | None
    ) -> int:
        """Store the report, with the caller's names for files. Storing it is success, whatever its verdict."""
        note_idle_waivers(report, settings)
        if self._vanished:
            why = f"were no longer among the given ones when shard {self._index} started"
            report.problems.append(f"these nodes {why}, and were not judged: {', '.join(self._vanished)}")
        spool = Spool()
        report.scenarios = [spool.result(self._as_the_caller_names_it(each)) for each in report.scenarios]
        report.idle_waivers = [self._at_home(each) for each in report.idle_waivers]
        metadata = {"namespace": os.environ["JOB_NAMESPACE"], "uid": os.environ["JOB_UID"]}
        job = JOB.manifest(os.environ["JOB_NAME"], metadata=metadata)
        store(connect(settings).cluster, job, self._index, Stored(report, bad and self._at_home(bad)))
        progress.say(f"\nShard {self._index} has stored its report: {headline(report)} ({tally(report.scenarios)})")
        return 0

    def _here(self, path: str) -> str:
        return f"{self._root / 'files'}{path}" if path.startswith("/") else str(FEATURES / path)

    def _at_home(self, text: str) -> str:
        for given, path in self._plan.path_settings.values():
            text = text.replace(self._here(path), given)
        return text.replace(str(self._root / "files"), "")

    def _as_the_caller_names_it(self, result: Result) -> Result:
        file, _, line = result.location.rpartition(":")
        waivers = [each.model_copy(update={"location": self._at_home(each.location)}) for each in result.waivers]
        location = self._locations[f"{Path(file).resolve()}:{line}"]
        return result.model_copy(update={"location": location, "waivers": waivers})
