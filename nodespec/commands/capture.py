"""`nodespec capture`: saves the readings of nodes in one archive, or prints a script that does so from a root shell."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nodespec.read_only_session import as_it_is, named_nodes, reading_run, sample_seconds, settings_of
from support import progress
from support.bundles import capture, shell_capture
from support.cpu.cpulist import counted
from support.engine.run import Run, connect
from support.errors import BadInput, NotRun, SuiteError
from support.node import globs, tuning
from support.report.text import size
from support.subjects.audit.decisive_reading import decisive_reading
from support.subjects.audit.reader import parts_of


def main(args: argparse.Namespace) -> int:
    settings, seconds = settings_of(args), sample_seconds(args)
    for glob in args.files:
        globs.require_readable(glob)
    if args.script:
        if args.files:
            raise BadInput("--script keeps only the usual files: leave out --file")
        if args.names or args.output:
            raise BadInput("--script prints a script to run on a node: leave out the node's name and -o")
        print(shell_capture.script(seconds, parts_of(seconds)), end="")
        return 0
    if settings.bundle:
        raise BadInput("a capture is taken of a cluster: leave out the setting `bundle`")
    if not args.output:
        raise BadInput("name the file to write with -o FILE")
    if not (args.names or settings.nodes):
        raise BadInput("name a node, or several with -D nodes=SELECTOR")
    with _replacing(args.output) as file:
        workspace = connect(settings)
        nodes = named_nodes(workspace, args.names)
        with reading_run(workspace, nodes) as session, capture.writing(file) as writer:
            _capture_all(session.run, writer, seconds, args.files)
        for problem in session.problems:
            progress.complain(problem)
        if not (read := writer.index.nodes):
            raise SuiteError(f"no node could be read, so {args.output} was not written")
    progress.say(f"Wrote {args.output}: {counted(len(read), 'node')}, {size(args.output.stat().st_size)}")
    return 1 if writer.index.unread or session.problems else 0


def _capture_all(run: Run, writer: capture.CaptureWriter, seconds: float, files: list[str]) -> None:
    for number, target in enumerate(run.targets, 1):
        progress.say(f"[{number}/{len(run.targets)}] Reading {target.name}")
        try:
            as_it_is(run, target)
            writer.add(decisive_reading(run, target, seconds), target.inspector.tuning(*tuning.CAPTURED, *files))
        except BadInput:
            raise
        except (NotRun, SuiteError) as error:
            writer.add_unread(target.name, str(error).removeprefix(f"{target.name} "))
            progress.complain(f"{target.name} could not be read: {error}")
        else:
            target.dismiss_inspector()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a draft, which takes the file's place only once it is whole."""
    if path.exists() and not path.is_file():
        raise BadInput(f"cannot write {path}: it is not a regular file")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
