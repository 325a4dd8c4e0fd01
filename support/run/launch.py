"""The start and end of a run, which need no cluster: checking the user's input, and publishing the verdict."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import progress
from support.catalog import SUBJECTS, load_settings
from support.engine.waivers import idle_waivers, read_waivers
from support.errors import BadInput, SuiteError
from support.report import files, terminal
from support.report.model import Report
from support.settings import EMPTY, CoreSettings

BAD_INPUT = 2
NOT_SAVED = "the report could not be saved in full"


def check_input(userdata: Mapping[str, str], reports: bool = True) -> CoreSettings:
    refuse_empty_variables()
    settings = load_settings(userdata)
    for subject in SUBJECTS:
        subject.check_input(settings)
    read_waivers(settings.waivers)
    if reports:
        files.prepare(settings.reports)
        if settings.metrics_file and not os.access(settings.metrics_file.parent, os.W_OK):
            raise BadInput(f"settings: metrics_file: {settings.metrics_file.parent} is no folder that can be written")
    return settings


def refuse_empty_variables() -> None:
    """Raise BadInput if KUBECONFIG or MASTER is set but empty, which would select this machine's default cluster."""
    for name in ("KUBECONFIG", "MASTER"):
        if name in os.environ and not os.environ[name].strip(f" {os.pathsep}"):
            raise BadInput(f"{name} {EMPTY}")


def rerun_options(config: Any) -> list[str]:
    """Return the behave options that must accompany a scenario's location to run it again."""
    words = [f"--lang={config.lang}"] if config.lang else []
    if (config.config_tags or config.default_tags) and isinstance(config.tags, list):
        words += [f"--tags={expression}" for expression in config.tags]
    return words


def program() -> list[str]:
    """Return the command that starts this program again from the user's shell."""
    path = Path(sys.argv[0])
    if path.name == "__main__.py":
        return [sys.executable, "-m", path.parent.name]
    return [path.name if shutil.which(path.name) == sys.argv[0] else sys.argv[0]]


def note_idle_waivers(report: Report, settings: CoreSettings) -> None:
    try:
        report.idle_waivers += idle_waivers(report, read_waivers(settings.waivers))
    except BadInput as error:
        report.problems.append(f"the waivers have changed during the run: {error}")


def publish(
    report: Report, settings: CoreSettings, command: list[str], userdata: Mapping[str, str], bad_input: str | None
) -> int:
    """Save and print the report, export its metrics, and return the exit code."""
    note_idle_waivers(report, settings)
    report.problems += filter(None, [bad_input])
    _save(report, settings, prune=not bad_input)
    if settings.metrics_file or settings.pushgateway:
        from support.report import metrics  # Its library takes long to import, and few runs need it.

        if failures := metrics.export(report, settings):
            report.problems += failures
            _save(report, settings)
    if bad_input:
        for problem in report.problems:
            progress.complain(problem)
        return BAD_INPUT
    defines = [word for name, value in userdata.items() for word in ("-D", f"{name}={value}")]
    terminal.print_verdict(report, settings.reports, command + defines)
    return report.exit_code(settings.strict)


@dataclass(frozen=True)
class Invocation:
    """How a run was started, and so how it ends."""

    rerun_command: Sequence[str] = ()  # What a scenario's location is appended to, to run it again.
    publish: Callable[[Report, CoreSettings, list[str], Mapping[str, str], str | None], int] = publish
    run_id: str | None = None  # Random if None.

    def conclude(
        self, report: Report, settings: CoreSettings, userdata: Mapping[str, str], bad_input: str | None
    ) -> int:
        """Publish the report, and return the exit code."""
        return self.publish(report, settings, list(self.rerun_command), userdata, bad_input)


def _save(report: Report, settings: CoreSettings, prune: bool = False) -> None:
    """Save the report. What goes wrong is a problem of the run, so the files that can be written are written again."""
    try:
        files.save(report, settings.reports)
        if prune and settings.keep_reports:
            files.remove_old_runs(settings.reports, settings.keep_reports, files.run_folder(report, settings.reports))
    except (SuiteError, OSError) as error:
        if (problem := f"{NOT_SAVED}: {error}") not in report.problems:
            report.problems.append(problem)
            with suppress(SuiteError):
                files.save(report, settings.reports)
