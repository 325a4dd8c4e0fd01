"""A healthy node at work: loads in its pods and on its host, and pods of each kind that come and go."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

from tests.faults.causes import container
from tests.faults.loads import LOAD, inside, pod, unit, with_loads
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import kubectl

BURSTABLE = {"requests": {"cpu": "300m", "memory": "30Mi"}, "limits": {"cpu": "1", "memory": "80Mi"}}
WORK = f"{LOAD} spin 0.1"


def _passing(random, name):
    huge = {"limits": guaranteed("1")["limits"] | {"hugepages-2Mi": "8Mi"}}
    init = container("init", guaranteed("1"), ["true"])
    sidecar = container("sidecar", guaranteed("100m")) | {"restartPolicy": "Always"}
    return random.choice(
        [
            pod(name, with_loads(guaranteed("2"), WORK)),
            pod(name, with_loads(guaranteed("1"), WORK), initContainers=[init, sidecar], hostNetwork=False),
            pod(name, with_loads(huge, f"{LOAD} huge 2")),
            pod(name, with_loads(BURSTABLE, WORK), container("other"), hostNetwork=False),
            pod(name, with_loads(BURSTABLE, "sleep 12"), restartPolicy="Never"),
            pod(name, with_loads(script="sleep 15")),  # It restarts.
            pod(name, with_loads({"limits": {"nodespec.test/nic": "1"}})),
        ]
    )


def _churn(random, stop):
    number = 0
    while not stop.is_set():
        number += 1
        with _passing(random, f"passing-{number}"):
            stop.wait(random.choice([0, 5, 20, 45]))
        if random.random() < 0.2:
            amounts = {
                "requests": {"cpu": f"{random.randint(1, 4)}00m"},
                "limits": {"cpu": f"{random.randint(5, 9)}00m"},
            }
            patch = json.dumps({"spec": {"containers": [{"name": "app", "resources": amounts}]}})
            kubectl("patch", "pod/web", "--subresource=resize", "-p", patch)
    return number


@contextmanager
def at_work(seed):
    """Yields a future of the number of pods that have come and gone."""
    stop = threading.Event()
    with (
        inside("du", f"{LOAD} spin 0.3"),
        inside("web", WORK),
        inside("idle", f"{LOAD} fork 0.1 0.05"),
        unit("agent", f"exec {LOAD} spin 0.05"),
        # Without a quota, `ps` takes a quarter of a CPU when the host is busy, and the node is not healthy.
        unit("cron", "while :; do ps -e > /dev/null; sleep 5; done", "CPUQuota=5%"),
        ThreadPoolExecutor() as pool,
    ):
        try:
            yield pool.submit(_churn, Random(seed), stop)
        finally:
            stop.set()
