"""How tests reach the lab: by kubectl and the lab's own shell, never by the code under test."""

import argparse
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import yaml

from lab import cli, session, shell
from lab.state import State
from tests.proof import hints

RUN_LABEL = "nodespec.test/run"
KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"


@contextmanager
def lab(*options):
    """With no options, whichever lab is up will do."""
    hints.note_lab(options)
    parser = argparse.ArgumentParser()
    cli.add_options(parser)
    before = dict(os.environ)
    try:
        os.environ.pop("MASTER", None)
        if not options and State().is_ready():
            os.environ.update(session.environment())
            yield
        else:
            with session.running(parser.parse_args(options)) as variables:
                os.environ.update(variables)
                yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def lab_settings():
    return yaml.safe_load(Path(os.environ["NODESPEC_SETTINGS"]).read_text())


def _output(command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=400)
    if done.returncode:
        raise RuntimeError(f"{command} exited with {done.returncode}: {done.stderr}")
    return done.stdout


def kubectl(*arguments, stdin=""):
    return _output(["kubectl", *arguments], stdin)


def objects(*arguments):
    found = json.loads(kubectl("get", *arguments, "-o", "json"))
    return found.get("items", [found])


def on_node(node, script, *arguments, stdin=""):
    return _output(shell.command(State(), node, ["sh", "-ec", script, "sh", *arguments]), stdin)


def workloads():
    return objects("pods", "-A", "-l", "nodespec.test/role=workload")


def load_image(archive, *nodes):
    def load(node):
        with Path(archive).open("rb") as file:
            command = shell.command(State(), node, ["ctr", "--namespace=k8s.io", "images", "import", "-"])
            subprocess.run(command, stdin=file, stdout=subprocess.DEVNULL, check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(load, nodes))


def until(condition, what, seconds=240):
    end = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > end:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.5)
    return found


def give_kubelet(node, config):
    """Behind the back of any run. Returns once the new kubelet has its CPU manager going."""
    script = f"""
        systemctl stop kubelet
        cat > {KUBELET_CONFIG}
        cd /var/lib/kubelet; rm -f cpu_manager_state memory_manager_state
        systemctl start kubelet
        until [ -e memory_manager_state ]; do sleep 1; done
    """
    on_node(node, script, stdin=config)
