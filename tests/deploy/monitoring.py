"""A Pushgateway and a Prometheus with the chart's alerts, in the lab's network namespace."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import yaml

from lab import shell
from lab.network import GATEWAY
from lab.state import State
from tests.deploy.programs import ALERTS, debian_program
from tests.onlab.tools import until

PUSHGATEWAY, PROMETHEUS = f"{GATEWAY}:9091", "127.0.0.1:9090"
GET = "import sys, urllib.request as it; print(it.build_opener(it.ProxyHandler({})).open(sys.argv[1]).read().decode())"


def _inside(*command):
    return [*shell.entering(State()), *map(str, command)]


@contextmanager
def monitoring(folder):
    scraping = {"job_name": "pushed", "honor_labels": True, "static_configs": [{"targets": [PUSHGATEWAY]}]}
    often = {"scrape_interval": "5s", "evaluation_interval": "5s"}
    config = {"global": often, "rule_files": [str(ALERTS)], "scrape_configs": [scraping]}
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    flags = {
        "prometheus-pushgateway": [f"--web.listen-address={PUSHGATEWAY}", "--persistence.file="],
        "prometheus": [f"--web.listen-address={PROMETHEUS}", "--config.file=prometheus.yaml", "--storage.tsdb.path=."],
    }
    with ExitStack() as stack:
        for name, arguments in flags.items():
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            command = _inside(debian_program(name), *arguments)
            stack.callback(stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=log)).terminate)
        until(lambda: query("up == 1"), "Prometheus to scrape the Pushgateway")
        yield


def query(expression):
    """The labels of each sample."""
    url = f"http://{PROMETHEUS}/api/v1/query?{urlencode({'query': expression})}"
    answer = subprocess.run(_inside(sys.executable, "-c", GET, url), capture_output=True).stdout
    return [each["metric"] for each in json.loads(answer)["data"]["result"]] if answer else []
