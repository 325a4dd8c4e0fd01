"""The command line. A command's module is imported when it runs, so that --help is quick."""

import argparse
import signal
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from lab import cli as lab_cli
from lab.errors import LabError
from support import progress
from support.errors import BadInput, NotCaptured, SuiteError
from support.version import VERSION

PASS_ON_TO_BEHAVE = ("run", "doctor", "sonobuoy")
MOST_MINUTES = 7 * 24 * 60
MOST_SHARDS = 1000


class Parser(argparse.ArgumentParser):
    """An argument parser that raises BadInput for a usage error, instead of exiting."""

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See `{self.prog} --help`")


def main(argv: Sequence[str] | None = None) -> int:
    progress.outlive_readers()
    for number in (signal.SIGINT, signal.SIGTERM):  # A script's background job starts with the first one ignored.
        signal.signal(number, signal.default_int_handler)
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        return int(import_module(f"nodespec.commands.{args.command}").main(args))
    except (SuiteError, NotCaptured, LabError) as error:
        progress.complain(str(error))
        return 2
    except KeyboardInterrupt:
        progress.complain("interrupted")
        return 130


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the command line. `behave_arguments` gets the -D options, and whatever the command passes on to behave."""
    args, rest = build_parser().parse_known_args(argv)
    if args.command not in PASS_ON_TO_BEHAVE:
        strict = Parser(prog=f"nodespec {args.command}", add_help=False)
        _add_define(strict)
        strict.parse_args(rest, args)
        rest = []
    args.behave_arguments = [*(f"--define={each}" for each in args.define), *rest]
    return args


def build_parser() -> Parser:
    parser = Parser(
        prog="nodespec",
        description="An executable specification of how Kubernetes treats node hardware.",
        epilog=_examples(
            "nodespec run --lab --tags=@smoke",
            "nodespec doctor -D nodes=pool=telco",
            "nodespec run -D nodes=pool=telco",
            "nodespec run --help",
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"nodespec {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)

    def add(name: str, summary: str, *examples: str) -> Parser:
        command = _add_command(commands, name, summary, *examples, allow_abbrev=False)
        _add_define(command)
        return command

    run = add(
        "run",
        "run the specification on the cluster that kubectl would use, or on the lab",
        "nodespec run --lab --jobs all",
        "nodespec run --lab --binaries ~/kubernetes/_output/bin --tags=@cpu-manager",
        "nodespec run -D nodes=pool=telco --tags=@smt-alignment",
        "nodespec run -D nodes=all --each-node --jobs 8 --tags=@audit",
        "nodespec run -D nodes=all --each-node --in-cluster -D runner_image=IMAGE --tags=@audit",
        "nodespec run my-features/",
        "nodespec run --from must-gather/",
    )
    _add_from(run)
    _add_run_options(run)
    collect = add(
        "collect",
        "wait for a run in the cluster, fetch its report, and remove its Job",
        "nodespec collect",
        "nodespec collect 3fa2c1",
        "nodespec collect --stop 3fa2c1",
    )
    collect.add_argument("id", nargs="?", metavar="ID", help="default: list the runs that wait to be collected")
    collect.add_argument("--stop", action="store_true", help="interrupt the run first; it cleans up and reports")
    for name in ("shard", "revoke"):  # What the pods of --in-cluster run. --help leaves them out.
        commands.add_parser(name).set_defaults(define=[])
    # It parses its arguments itself, since Sonobuoy waits for results after a mistake in them too.
    summary = "run as a Sonobuoy plugin, with the arguments of `run`"
    commands.add_parser("sonobuoy", help=summary, add_help=False).set_defaults(define=[])
    doctor = add(
        "doctor",
        "say what would run on this cluster and what is missing for the rest; changes nothing",
        "nodespec doctor",
        "nodespec doctor -D nodes=pool=telco --tags=@cpu-manager",
    )
    _pass_on(doctor, "%(prog)s [-D NAME=VALUE]")
    show = add(
        "show",
        "say who holds each CPU of a node, where its time goes, and what causes jitter",
        "nodespec show worker-1",
        "nodespec show --pod ran/du-0 --seconds 10",
        "nodespec show -D nodes=pool=telco -o json",
        "nodespec show --from sosreport.tar.xz",
    )
    _add_from(show)
    show.add_argument("names", nargs="*", metavar="NODE", help="default: those of the setting `nodes`")
    show.add_argument("--pod", metavar="NS/NAME", help="answer for one pod, worst cause first")
    show.add_argument("--seconds", type=float, metavar="N", help="sample for so long (default: 2)")
    show.add_argument(
        "--trace", action="store_true", help="turn on the kernel's tracer meanwhile; this changes the node"
    )
    show.add_argument("-o", "--output", choices=("text", "json"), default="text")
    fit = add(
        "fit",
        "say how many copies of a workload each node would admit, and what stops the next",
        "nodespec fit -f du.yaml -D nodes=pool=telco",
        "nodespec fit -f du.yaml --from telco.zip -o json",
    )
    _add_from(fit)
    fit.add_argument("names", nargs="*", metavar="NODE", help="default: those of the setting `nodes`")
    fit.add_argument("-f", "--filename", type=Path, required=True, metavar="FILE", help="the workload's manifest")
    fit.add_argument("-o", "--output", choices=("text", "json"), default="text")
    capture = add(
        "capture",
        "save the readings of nodes in one redacted archive, to be judged elsewhere with --from",
        "nodespec capture worker-1 -o worker-1.zip",
        "nodespec capture -D nodes=pool=telco -o telco.zip",
        "nodespec capture --script > capture.sh",
    )
    capture.add_argument("names", nargs="*", metavar="NODE", help="default: those of the setting `nodes`")
    capture.add_argument("-o", "--output", type=Path, metavar="FILE", help="the zip archive to write")
    capture.add_argument("--seconds", type=float, metavar="N", help="sample each node for so long (default: 2)")
    capture.add_argument(
        "--script", action="store_true", help="print a script that takes a capture from a root shell, with no cluster"
    )
    capture.add_argument(
        "--file",
        dest="files",
        action="append",
        default=[],
        metavar="GLOB",
        help="also keep these in /proc or /sys",
    )
    profile = add(
        "profile",
        "print a feature that states what a node is, as the standard for its pool",
        "nodespec profile worker-1 > pool/standard.feature",
        "nodespec run -D nodes=pool=telco pool/",
        "nodespec profile worker-1 worker-2 worker-3",
        "nodespec profile --import performance-profile.yaml",
        "nodespec profile --from must-gather/ worker-1",
    )
    _add_from(profile)
    profile.add_argument(
        "--import",
        dest="imported",
        type=Path,
        metavar="FILE",
        help="use no node, but a PerformanceProfile, or a tuned profile's folder or tuned.conf",
    )
    profile.add_argument(
        "names",
        nargs="*",
        metavar="NODE",
        help="the standard, then those to compare with it; default: all that are given",
    )
    forecast = add(
        "forecast",
        "say what a restart of each node's kubelet would do; changes nothing, and exits 1 unless all are safe",
        "nodespec forecast -D nodes=pool=telco",
        "nodespec forecast -D nodes=pool=telco --kubelet-config change.yaml",
        "nodespec forecast --from telco.zip --kubernetes 1.34 -o json",
        "nodespec forecast --rehearse worker-1 --kubernetes 1.34",
    )
    _add_from(forecast)
    forecast.add_argument("names", nargs="*", metavar="NODE", help="default: those of the setting `nodes`")
    forecast.add_argument("--kubelet-config", type=Path, metavar="FILE", help="settings to merge over each node's own")
    forecast.add_argument("--kubernetes", metavar="VERSION", help="the release whose kubelet would start")
    forecast.add_argument("--rehearse", metavar="NODE", help="also clone this node on the lab, and restart the clone")
    forecast.add_argument("-o", "--output", choices=("text", "json"), default="text")
    explore = add(
        "explore",
        "generate scenarios, and write out each that shows a fault of the kubelet",
        "nodespec explore --lab --minutes 30",
        "nodespec explore --lab --binaries ~/kubernetes/_output/bin --seed 7",
        "nodespec explore -D as_is=yes",
    )
    explore.usage = "%(prog)s [--lab [the lab's options]] [--minutes N] [--seed N] [-D NAME=VALUE]"
    explore.add_argument(
        "--minutes",
        type=partial(_up_to, MOST_MINUTES),
        default=30,
        metavar="N",
        help="how long to search (default: 30)",
    )
    explore.add_argument("--seed", type=_seed, metavar="N", help="for the same trials again (default: a random one)")
    _add_lab(explore)
    add("clean", "undo what dead runs left, and leave live runs alone", "nodespec clean -D context=staging")
    add(
        "images",
        "list every image that a run needs",
        "nodespec images",
        "nodespec images -D registry=mirror.example.com",
    )
    compare = add(
        "compare",
        "say what changed between two reports, or two captures of a node; exit 1 on a regression",
        "nodespec compare before/report.json after/report.json",
        "nodespec compare good.zip now.zip",
    )
    compare.add_argument("old", type=Path, metavar="OLD", help="a report.json or its folder, or a bundle")
    compare.add_argument("new", type=Path, metavar="NEW", help="likewise")
    lab = add(
        "lab",
        "keep a local cluster whose nodes have SMT and NUMA",
        "nodespec lab up",
        'eval "$(nodespec lab env)"',
        "nodespec lab down",
    )
    _add_lab_commands(lab)
    return parser


def _add_command(commands: Any, name: str, summary: str, *examples: str, allow_abbrev: bool = True) -> Parser:
    command: Parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=_examples(*examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=allow_abbrev,
    )
    return command


def _add_lab_commands(lab: Parser) -> None:
    commands = lab.add_subparsers(title="commands", metavar="COMMAND", dest="lab_command", required=True)
    add = partial(_add_command, commands)
    up = add(
        "up",
        "start the lab and leave it running",
        "nodespec lab up",
        "nodespec lab up --nodes 1 --cores 4 --numa-nodes 4",
        "nodespec lab up --like lscpu.txt",
        "nodespec lab up --like sosreport.tar.xz",
        "nodespec lab up --binaries ~/kubernetes/_output/bin",
        "nodespec lab up --feature-gates CPUManagerPolicyAlphaOptions=true",
    )
    lab_cli.add_options(up)
    lab_cli.add_options(add("build", "download and build all that `up` needs, and start nothing", "nodespec lab build"))
    add("down", "stop the lab and delete all that has happened in it", "nodespec lab down")
    add("status", "show the lab's nodes, processes and images; exit 1 unless it is up", "nodespec lab status")
    add("env", "print the variables that point behave and kubectl at the lab", 'eval "$(nodespec lab env)"')
    shell = add(
        "shell",
        "open a root shell on a node, or run a command there",
        "nodespec lab shell worker-1",
        "nodespec lab shell worker-1 journalctl -u kubelet -n 20",
        "nodespec lab shell worker-2 sh -c 'lscpu | grep NUMA'",
    )
    shell.add_argument("node", metavar="NODE", help="such as worker-1")
    shell.add_argument("argv", metavar="COMMAND", nargs=argparse.REMAINDER, help="a program and its arguments")
    add("images", "list the images that --images and --pull look for", "nodespec lab images")


def _add_run_options(run: Parser) -> None:
    _pass_on(
        run,
        "%(prog)s [--lab [the lab's options] | --from PATH] [--jobs N] [--each-node] [--in-cluster] [-D NAME=VALUE]",
    )
    run.add_argument(
        "-j",
        "--jobs",
        type=_jobs,
        metavar="N",
        help="work on N nodes side by side, or on `all` (default: 1; with --each-node, 4)",
    )
    run.add_argument("--each-node", action="store_true", help="run the selection on every given node")
    run.add_argument(
        "--resume", action="store_true", help="go on where the last run with these arguments was interrupted"
    )
    run.add_argument("--in-cluster", action="store_true", help="run as a Job, which goes on if this command ends")
    run.add_argument(
        "--shards",
        type=partial(_up_to, MOST_SHARDS),
        metavar="N",
        help="with --in-cluster and --each-node, the number of pods (default: one for each 100 nodes)",
    )
    _add_lab(run)


def _add_from(command: Parser) -> None:
    command.add_argument(
        "--from",
        dest="define",
        action="append",
        type="bundle={}".format,
        metavar="PATH",
        help="use no cluster, but a capture, a sosreport, a must-gather, or a folder or archive with proc/ or sys/",
    )


def _add_lab(command: Parser) -> None:
    command.add_argument("--lab", action="store_true", help="use the lab and no other cluster; start it if it is down")
    lab_cli.add_options(command)


def _pass_on(command: Parser, usage: str) -> None:
    command.usage = f"{usage} [behave's arguments]"
    command.add_argument_group(
        "behave's arguments",
        "--tags EXPRESSION   such as @smoke, or '@nfd and not @disruptive'\n"
        "--name PATTERN      scenarios whose name matches; or an id and case, such as 'CPU-03 [2]'\n"
        "PATH[:LINE]         a folder, a feature or one scenario; ours or your own\n"
        "`behave --help` has the rest.",
    )


def _add_define(command: Parser) -> None:
    command.add_argument(
        "-D",
        "--define",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting, such as nodes=pool=test, context=staging or settings=FILE",
    )


def _jobs(text: str) -> int:
    if text == "all":
        return sys.maxsize
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a number from 1, or `all`, not {text!r}")
    return int(text)


def _up_to(most: int, text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise argparse.ArgumentTypeError(f"expected a number from 1 to {most}, not {text!r}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise argparse.ArgumentTypeError(f"expected a whole number of at most 18 digits, not {text!r}")
    return int(text)


def _examples(*lines: str) -> str:
    return "\n  ".join(["examples:", *lines])
