"""What goes from the caller to a shard."""

import base64
import os
from pathlib import Path

import pytest

from nodespec import behave_loader, cli
from nodespec.commands.shard import Shard
from nodespec.in_cluster.plan import PackedFiles, Plan
from nodespec.in_cluster.plan_builder import gather_files, make_plan, shards_of
from support.catalog import load_settings
from support.errors import BadInput
from support.run.selection import identity, select


@pytest.fixture
def plan(command):
    def make(*words, nodes=("a", "b")):
        args, config, selected = command(*words)
        settings = load_settings(config.userdata, {})
        made = make_plan(args, config, selected, settings, list(nodes), ["nodespec", "run"])
        files = gather_files(selected, settings)
        return Plan.unpacked(base64.b64decode(made.packed())), PackedFiles.unpacked(base64.b64decode(files.packed()))

    return make


def in_the_pod(sent, index, root):
    plan, files = sent
    return behave_loader.configure(cli.parse(["run", *Shard(plan, index, root).lay_out(files)]).behave_arguments)


@pytest.mark.parametrize("words", [["--tags=@audit"], ["--name=CPU-03 [2]"], ["--tags=@smoke"]])
def test_a_shard_selects_what_the_caller_did(plan, command, tmp_path, words):
    config = in_the_pod(plan(*words), 0, tmp_path)
    assert list(map(identity, select(config, behave_loader.read_features(config)))) == list(
        map(identity, command(*words)[2])
    )


def test_a_shard_has_the_callers_settings_and_its_own_nodes(plan, team, tmp_path):
    defines = {"tolerations": "a=b:NoSchedule,c", "disposable": "!kept", "registry": "mirror.test", "strict": "yes"}
    defines |= {"waivers": "waivers.yaml", "context": "home", "pushgateway": "http://a", "pod_labels": "a=010"}
    made = plan("--tags=@audit", "--each-node", "--shards=2", *(f"-D{name}={it}" for name, it in defines.items()))
    found, given = load_settings(in_the_pod(made, 1, tmp_path).userdata, {}), load_settings(defines, {})
    assert {name for name, value in found if value != getattr(given, name)} == {
        "node_names", "waivers", "context", "pushgateway", "reports"
    }  # fmt: skip
    assert (found.node_names, found.waivers.read_text(), found.context, found.pushgateway) == (["b"], "[]", None, None)


def test_only_the_files_that_the_run_uses_leave_the_machine(plan, team, tmp_path):
    made = plan("own")
    assert {str(Path(path).relative_to(team)) for path in made[1].contents} == {
        "own/own.feature",
        "own/steps/own.py",
        "pods/du.yaml",
    }
    (feature,) = in_the_pod(made, 0, tmp_path).paths
    assert (Path(feature).parent / "../pods/du.yaml").read_text() == (team / "pods/du.yaml").read_text()


def test_files_that_no_secret_holds_are_refused(plan, team):
    (team / "own/steps/own.py").write_text(f"# {os.urandom(500_000).hex()}")
    (team / "own/steps/more.py").write_text(f"# {os.urandom(500_000).hex()}")
    with pytest.raises(BadInput, match="--in-cluster can carry"):
        plan("own")


@pytest.mark.parametrize(
    ("words", "shards"),
    [
        (["--tags=@audit"], 1),
        (["--tags=@audit", "--each-node"], 3),
        (["--tags=@audit", "--each-node", "--shards=1000"], 250),
        (["--tags=@nfd", "--each-node", "--shards=2"], 1),
    ],
)
def test_the_number_of_shards(plan, words, shards):
    assert len(plan(*words, nodes=[f"node-{number}" for number in range(250)])[0].shards) == shards


def test_neighbours_go_to_different_shards():
    assert shards_of(["n10", "n1", "n2"], 2) == [["n1", "n10"], ["n2"]]
