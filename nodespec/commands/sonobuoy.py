"""`nodespec sonobuoy`: a run that hands its reports to Sonobuoy's worker, however it ends."""

import argparse
import os
import tarfile
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from lab.errors import LabError
from nodespec import behave_loader, cli
from nodespec.commands import run
from support import progress
from support.errors import BadInput, SuiteError
from support.report import files
from support.report.model import Report
from support.run.launch import Invocation, publish
from support.settings import CoreSettings

FOLDER = "SONOBUOY_RESULTS_DIR"


def main(args: argparse.Namespace) -> int:
    """Return 0 once the results are handed over. Sonobuoy takes the verdict from junit.xml."""
    if {"-h", "--help"} & set(args.behave_arguments):
        cli.parse(["run", "--help"])
    if not os.environ.get(FOLDER):
        raise BadInput(f"{FOLDER} is not set. Sonobuoy runs this command: sonobuoy run --plugin deploy/sonobuoy.yaml")
    results = Path(os.environ[FOLDER]).absolute()
    reports, published = results / "reports", list[Report]()
    files.prepare(reports)

    def keep(
        report: Report, settings: CoreSettings, command: list[str], userdata: Mapping[str, str], bad: str | None
    ) -> int:
        published.append(report)
        report.problems += filter(None, [bad])
        if settings.strict and report.verdict == "partial":
            report.problems.append("the verdict is partial, and the setting `strict` wants a pass")
        return publish(report, settings, command, userdata, None)

    cause = "the run ended before its first scenario. The plugin's log says why"
    try:
        args = cli.parse(["run", *args.behave_arguments])
        args.behave_arguments += [f"--define=reports={reports}"]
        if args.in_cluster:
            raise BadInput("the plugin runs in the cluster already: leave out --in-cluster")
        run.run_with(behave_loader.configure(args.behave_arguments), args, Invocation(publish=keep))
    except (SuiteError, LabError) as error:
        progress.complain(cause := str(error))
    except KeyboardInterrupt:
        progress.complain(cause := "interrupted")
    except Exception as error:
        traceback.print_exc()
        cause = f"nodespec has crashed with {type(error).__name__}. The plugin's log has the traceback"
    report = published[0] if published else Report(run="none", started=datetime.now(UTC), problems=[cause])
    if not published:
        files.save(report, reports)
    _hand_over(files.run_folder(report, reports), results)
    return 0


def _hand_over(home: Path, results: Path) -> None:
    """Pack the run's folder, and name the archive in the done file. The worker must never see half of either."""
    archive, draft = results / "nodespec.tar.gz", results / "done.draft"
    with tarfile.open(archive, "w:gz") as tar:
        for path in sorted(home.iterdir()):
            tar.add(path, path.name)
    draft.write_text(str(archive))
    draft.replace(results / "done")
