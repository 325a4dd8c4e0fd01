"""Calls step functions one after another, on the stand-in for the API server."""

from types import SimpleNamespace

from behave.parser import parse_steps
from behave.runner import the_step_registry as registry

from support.engine.world import World
from support.errors import NotRun
from support.kube.kinds import POD
from support.vocabulary import needs_of
from tests.standin.builders import run_on


class Stage:
    def __init__(self, server, specification, **settings):
        self.server = server
        server.hooks.append(_give_dry_run_a_uid)
        self.run = run_on(server, **settings)
        self._specification = specification

    def plan(self, script):
        """Prepares the world for `ID/case` of a shipped scenario, or for steps in Gherkin."""
        shipped = self._specification.get(script)
        self.steps = list(shipped.all_steps) if shipped else parse_steps(script)
        self.world = World(self.run, needs_of(SimpleNamespace(all_steps=self.steps)))
        self.world.prepare()
        return self

    def play(self, script=None, until=None):
        """Runs the steps, or stops before the first that has `until` in it. The next call goes on from there."""
        if script:
            self.plan(script)
        while self.steps and not (until and until in self.steps[0].name):
            step = self.steps.pop(0)
            match = registry.find_match(step)
            context = SimpleNamespace(world=self.world, table=step.table, scenario=SimpleNamespace(skip=lambda: None))
            match.func(context, **{argument.name: argument.value for argument in match.arguments})
            if self.world.not_run:
                raise NotRun(self.world.not_run)
        return self


def _give_dry_run_a_uid(request):
    if request.query.get("dryRun"):
        request.body["metadata"]["uid"] = "dry-run"


def start_pods(server):
    """Each new pod that is bound to a node runs at once, and a one-shot worker has succeeded."""

    def hook(request):
        if (request.verb, request.kind) == ("create", POD) and request.body["spec"].get("nodeName"):
            app = request.body["spec"]["containers"][0]
            done = "-oneshot" in app.get("args", [])
            status = {"name": app["name"], "started": True, "state": {"terminated" if done else "running": {}}}
            request.body["status"] = {"phase": "Succeeded" if done else "Running", "containerStatuses": [status]}

    server.hooks.append(hook)
    return server
