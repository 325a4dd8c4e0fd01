"""`make smoke`: the @smoke scenarios and the integration tests, on a lab that is started once for both."""

import argparse
import os
import signal
import subprocess
import sys

from lab import cli, session
from lab.errors import LabError


def run(*arguments: str) -> int:
    """An interruption is passed on, and the lab stays until the command has cleaned up."""
    with subprocess.Popen([sys.executable, "-m", *arguments], process_group=0, stdin=subprocess.DEVNULL) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.wait()
            raise


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    cli.add_options(parser)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with session.running(parser.parse_args()) as variables:
        os.environ.pop("MASTER", None)
        os.environ.update(variables)
        smoke = run("nodespec", "run", "--jobs=all", "--tags=@smoke", "-Dstrict=yes", "-Dhost_network=no")
        integration = run("pytest", "-q", "tests/integration")
    return smoke or integration


if __name__ == "__main__":
    try:
        sys.exit(main())
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
