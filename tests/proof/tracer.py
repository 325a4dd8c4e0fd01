"""A plugin for coverage.py that logs what a process uses of the checkout: functions, files and folders.

coverage.py starts it in each Python process and thread. Its own data is saved only at exit, and many of the slow tests
kill their runs, so each use is appended to the log at once.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

import coverage

from tests.proof import hints

START = "COVERAGE_PROCESS_START"
# Importers list folders only to find code. Of the code that loaders open, only the executed part counts.
IMPORTERS = ("importlib._bootstrap", "importlib.metadata", "_frozen_importlib", "_pytest.")
LOADERS = (*IMPORTERS, "tokenize", "behave.runner_util")
DIGESTER = "nodespec.fingerprint"  # It reads the whole suite for --resume, only to tell whether that has changed.
PLUMBING = ("pathlib", "glob", "os")
CONFIG = """\
[run]
core = ctrace
plugins = {plugin}
parallel = true
data_file = {folder}/coverage
include = {folder}/no-lines
disable_warnings = no-data-collected

[{plugin}]
log = {folder}/log
root = {root}
builds = {builds}
"""


def environment(folder, root, builds):
    """Return the variable under which Python processes log their uses of `root` and `builds` in `folder`."""
    (folder / "coveragerc").write_text(CONFIG.format(plugin=__name__, folder=folder, root=root, builds=builds))
    return {START: str(folder / "coveragerc")}


class Tracer(coverage.CoveragePlugin):
    def __init__(self, log, root, builds):
        self.log, self.root, self.started = Path(log), Path(root), time.time_ns()
        self._watched = (f"{root}/", f"{builds}/")
        self._environment = f"{sys.prefix}/"
        self._descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._called = {}  # It keeps each code object alive, so that no other gets its id.

    def write(self, kind, value):
        os.write(self._descriptor, f"{json.dumps([os.getpid(), kind, value])}\n".encode())

    def dynamic_context(self, frame):
        """coverage.py calls this as each function starts."""
        code = frame.f_code
        if id(code) not in self._called:
            if path := self._watched_path(code.co_filename):
                self.write("call", f"{path}::{code.co_qualname.partition('.<locals>')[0]}")
            self._called[id(code)] = code

    def audit(self, event, arguments):
        if event not in ("open", "os.listdir", "os.scandir", "subprocess.Popen"):
            return
        if threading.get_ident() in hints.paused:
            return
        if not (caller := sys._getframe().f_back):  # Python opens its script, of which the executed part counts.
            return
        if caller.f_code.co_name.startswith("_rmtree"):  # Its names are relative to a folder of its own.
            return
        if event == "subprocess.Popen":
            self._program(*arguments)
        elif (path := self._watched_path(arguments[0])) and not _asked_by(DIGESTER):
            if event != "open":
                if not _asked_by(*IMPORTERS):
                    self.write("listing", path)
            elif not (path.endswith((".py", ".pyc")) and _asked_by(*LOADERS)):
                self.write("file", path)

    def _program(self, program, arguments, folder, variables):
        """A program that is not traced may read all that its arguments name."""
        if os.fsdecode(program) == sys.executable:
            if variables is not None and START not in variables:
                self.write("argument", str(self.root))
            return
        words = list(map(os.fsdecode, arguments))
        if words[0] == "tar" and "-C" in words:  # From there on, `.` is the folder that follows -C.
            words = [word for place, word in enumerate(words) if word != "." or place < words.index("-C")]
        for name in {part for word in words for part in (word, word.partition("=")[2]) if part}:
            if path := self._watched_path(Path(folder or "", name)):
                self.write("argument", path)

    def _watched_path(self, name):
        if isinstance(name, int):
            return None
        path = os.path.abspath(os.fsdecode(name or "."))  # noqa: PTH100
        return path if f"{path}/".startswith(self._watched) and not path.startswith(self._environment) else None


def _asked_by(*modules):
    """Tell whether the nearest caller that is more than plumbing is in a module whose name starts like one of these."""
    frame = sys._getframe(2)
    while (name := frame.f_globals.get("__name__", "")).partition(".")[0] in PLUMBING and frame.f_back:
        frame = frame.f_back
    return name.startswith(modules)


def coverage_init(registry, options):
    hints.tracer = Tracer(**options)
    registry.add_dynamic_context(hints.tracer)
    sys.addaudithook(hints.tracer.audit)
