"""`show --pod`, and `doctor`'s lists of pods"""

import time
from urllib.parse import unquote

from tests.bench.measuring import measured, show
from tests.onlab import tools
from tests.onlab.proxy import proxied
from tests.onlab.runs import Command
from tests.onlab.strangers import guaranteed, stranger


def timed(folder):
    """Returns the seconds until the first line, until the answer and until the end."""
    began, run, moments = time.monotonic(), Command(folder, "nodespec", "show", "--pod=default/du"), []
    for text in ("Context", "default/du on"):
        while text not in run.output and run.process.poll() is None:
            time.sleep(0.05)
        moments.append(time.monotonic() - began)
    assert run.finish().code == 0, run.output
    return *moments, time.monotonic() - began


def main(folder, args):
    with tools.lab("--without=nfd,local-path"), stranger("du", "worker-1", guaranteed("2")):
        for number in range(3):
            first, answer, end = timed(folder / str(number))
            show("show --pod", f"first line {first:.1f} s, answer {answer:.1f} s, end {end:.1f} s")
        with proxied() as proxy:
            measured(folder / "doctor", "doctor", env=proxy.env)
        show(
            "doctor, lists of the pods of worker-1",
            sum("/pods?" in each and "nodeName=worker-1" in unquote(each) for each in proxy.requests),
        )
