"""The bytes that `the pods that already run with` fetches for each node under --each-node, on the stand-in"""

import json
from contextlib import suppress
from unittest.mock import patch

from support.catalog import SUBJECTS
from support.engine.run import Run, Survey
from support.engine.world import World
from support.errors import DoesNotApply
from support.kube.kinds import NODE, POD
from support.subjects.pools.running_pods import RunningPods, needs_of_running_pods
from tests.bench.measuring import show
from tests.standin.builders import api_server, node, pod, workspace_on

NODES, PENDING = 1000, 50


def fleet(nodes, pending):
    """Every node has another pod, and each of even number one that the step selects. Some of those await a node."""
    names = [f"node-{number:04}" for number in range(nodes)]
    pods = [pod(f"du-{name}", name, 2, labels={"app": "du"}) for name in names[::2]]
    pods += [pod(f"du-{number}", "", 2, labels={"app": "du"}, phase="Pending") for number in range(pending)]
    return api_server(*map(node, names), *pods, *(pod(f"other-{name}", name) for name in names))


def fetched(server, run_id, name):
    """Takes the step as the worker for one node does. Returns the pods in all of the answers, and what it left out."""
    workspace, pods = workspace_on(server), []
    workspace.id, call = run_id, workspace.cluster.call

    def counting(method, path, *arguments, **options):
        answer = call(method, path, *arguments, **options)
        pods.extend(answer.get("items", []) if path.endswith("/pods") else [])
        return answer

    workspace.cluster.call = counting
    survey = Survey([(workspace.cluster.get(NODE, name), False)], list)
    world = World(Run(workspace, survey=survey, subjects=SUBJECTS), needs_of_running_pods("app=du", "default"))
    with patch("support.subjects.pools.running_pods.Workloads"), suppress(DoesNotApply):  # It would read the node.
        world.prepare()
        RunningPods("app=du", "default").pick(world)
    return pods, world.left_out


def weight(pods):
    return sum(len(json.dumps(each)) for each in pods)


def main(folder, args):
    for pending in (0, PENDING):
        server = fleet(NODES, pending)
        print(f"  {NODES} nodes, and {pending} such pods that await a node")
        titles = ("A worker's first node with such a pod", "A node without one", "Each further node with one")
        for number, title in enumerate(titles):
            name = f"node-{number:04}"
            own = weight(each for each in server.all(POD) if each["spec"]["nodeName"] == name)
            pods, _ = fetched(server, f"run{pending}-{number}", name)
            show(f"  {title}", f"{weight(pods)} bytes in {len(pods)} pods; its own pods weigh {own}")
