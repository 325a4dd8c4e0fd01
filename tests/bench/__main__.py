"""`make bench`: the figures of docs/measurements.md. A part starts its own lab, and judges nothing."""

import argparse
import sys
import tempfile
from pathlib import Path

from lab.state import State
from tests.bench import (
    audit,
    captures,
    ci,
    commands,
    core,
    explore,
    first,
    fit,
    fleet,
    jobs,
    nfd,
    nightly,
    reading,
    reports,
    running_pods,
    scale,
    show,
    start,
)

MODULES = (
    first,
    ci,
    core,
    start,
    commands,
    reading,
    show,
    audit,
    captures,
    fit,
    reports,
    explore,
    nfd,
    jobs,
    scale,
    fleet,
    nightly,
    running_pods,
)
PARTS = {module.__name__.rpartition(".")[2]: module for module in MODULES}


def existing(text):
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).resolve()


parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("--parts", default=",".join(PARTS), help="some of %(default)s")
parser.add_argument("--before", help="a commit to compare HEAD with")
parser.add_argument("--baseline", type=existing, help="the binary of NFD's own e2e suite")
parser.add_argument("--nfd-image", type=existing, help="an archive of the NFD release that the baseline is from")
args = parser.parse_args()
chosen = args.parts.replace(",", " ").split()
if unknown := set(chosen) - set(PARTS):
    parser.error(f"there is no part {', '.join(sorted(unknown))}; there are {', '.join(PARTS)}")
if State().is_alive():
    parser.error("a lab is up, and would take time from the ones that are measured. Stop it: nodespec lab down")

sys.stdout.reconfigure(line_buffering=True)
folder = Path(tempfile.mkdtemp(prefix="nodespec-bench-"))
print(f"The output and the report of each run go to {folder}")
for name in sorted(set(chosen), key=list(PARTS).index):  # `first` needs its clones before `core` has built in them.
    print(f"\n{PARTS[name].__doc__}")
    PARTS[name].main(folder / name, args)
