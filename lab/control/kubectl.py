"""Runs kubectl against the lab, without the user's kubeconfig, cache or kuberc."""

from lab.commands import run
from lab.state import State


def call(state: State, *arguments: str, stdin: str = "") -> str:
    command = [str(state.bin / "kubectl"), f"--kubeconfig={state.kubeconfig}", f"--cache-dir={state.folder}/kubectl"]
    return run(
        [*command, *arguments],
        stdin=stdin,
        env={"KUBERC": "off"},
        failure=f"kubectl {' '.join(arguments)} failed",
        timeout=120,
    )
