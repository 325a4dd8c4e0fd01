"""A node in a temporary folder, on which the real scripts that switch a kubelet run.

Each absolute path in a command is moved into the folder, and a few programs of the node are small scripts.
"""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from support.errors import SuiteError
from support.node.inspector import ON_NODE

CONFIG = "/var/lib/kubelet/config.yaml"
CHECKPOINTS = ("/var/lib/kubelet/cpu_manager_state", "/var/lib/kubelet/memory_manager_state")
FOLDER = "/var/lib/nodespec"
CPU = "/sys/devices/system/cpu"
ABSOLUTE = re.compile(r"(?<![\w/*}])(?=/(?:var|etc|proc|sys)/)")

# The kubelet is process 100, and exits if its file says "broken". `/etc/on-VERB` is what happens meanwhile.
PROGRAMS = {
    "systemctl": """
        echo "$*" >> /var/systemctl.log
        case $1 in
        stop) rm -rf /proc/100 ;;
        start) grep -qs broken /var/lib/kubelet/config.yaml || mkdir -p /proc/100 ;;
        show) case $2 in *MainPID) echo 100 ;; *) cat /var/restarts ;; esac ;;
        esac
        [ ! -e "/etc/on-$1" ] || . "/etc/on-$1"
    """,
    # Returns once the unit has ended or begins to wait.
    "systemd-run": """
        shift 4
        rm -f /var/waits /var/clock
        mkfifo /var/waits /var/clock
        exec 3<> /var/waits 4<> /var/clock
        { "$@"; echo >&3; } > /var/unit.log 2>&1 &
        read -r _ <&3
    """,
    "sleep": '[ "$1" = 2 ] && [ ! -e /etc/time-flies ] || exit 0; echo >&3; read -r _ <&4',
    "journalctl": "echo 'invalid configuration'",
    "sync": "",
    "mount": 'mv "$3" "$3.hidden"; ln "$2" "$3"',
    "umount": 'mv "$2.hidden" "$2"',
    "taskset": """
        [ ! -e /etc/taskset-fails ] || exit 1
        printf 'Cpus_allowed_list:\\t%s\\n' "$2" > "/proc/$3/task/$3/status"
    """,
}


class Machine:
    """Takes the place of an inspector's shell."""

    def __init__(self, root):
        self.root = root
        for name, body in PROGRAMS.items():
            self[f"/bin/{name}"] = self.moved(f"#!/bin/sh\n{body}\n")
            self.path(f"/bin/{name}").chmod(0o755)
        for folder in ("/etc/systemd/system", "/proc/100"):
            self.path(folder).mkdir(parents=True)
        self["/proc/sys/kernel/random/boot_id"] = "first\n"
        self[f"{CPU}/possible"] = "0-63\n"
        self[CONFIG] = "# The owner's.\ncpuManagerPolicy: none\n"
        for path in CHECKPOINTS:
            self[path] = "{}"

    def path(self, path):
        return self.root / path.lstrip("/")

    def moved(self, text):
        return ABSOLUTE.sub(str(self.root), text)

    def __getitem__(self, path):
        return self.path(path).read_text().replace(str(self.root), "")

    def __setitem__(self, path, text):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_text(text)

    def __contains__(self, path):
        return self.path(path).exists()

    def on(self, verb, script):
        self[f"/etc/on-{verb}"] = self.moved(script)

    def install(self, sample: Path):
        """Copies the files of a sample, which is laid out as a node is."""
        for file in filter(Path.is_file, sample.rglob("*")):
            self[f"/{file.relative_to(sample)}"] = self.moved(file.read_text())

    def add_thread(self, number, affinity, cpuset="/", started=5, flags=0):
        thread = f"/proc/{number}/task/{number}"
        self[f"{thread}/status"] = f"Cpus_allowed_list:\t{affinity}\n"
        self[f"{thread}/cpuset"] = f"{cpuset}\n"
        self[f"{thread}/stat"] = f"{number} (a) b) S 1 1 1 0 -1 {flags} {'0 ' * 12}{started} 0\n"

    def affinity(self, number):
        return self[f"/proc/{number}/task/{number}/status"].split()[1]

    def run(self, *command, retry_seconds=None):
        assert command[: len(ON_NODE)] == ON_NODE
        done = subprocess.run(
            list(map(self.moved, command[len(ON_NODE) :])),
            env={"PATH": f"{self.path('/bin')}:{os.defpath}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        if done.returncode:
            raise SuiteError(f"exited with {done.returncode}: {done.stdout}")
        if f"{FOLDER}/pending" not in self:
            self._end_unit()
        return done.stdout.replace(str(self.root), "")

    run_once = run

    def _end_unit(self):
        """Lets the unit that waits for a confirmation look again."""
        with suppress(OSError), os.fdopen(os.open(self.path("/var/clock"), os.O_WRONLY | os.O_NONBLOCK), "w") as clock:
            clock.write("\n")

    def close(self):
        self.path(f"{FOLDER}/pending").unlink(missing_ok=True)
        self._end_unit()
