"""`--like` gives the lab the shape of a bundle's node."""

from argparse import Namespace
from pathlib import Path

import pytest

from lab.shape.like import read_shape
from lab.shape.model import regular
from nodespec.bundle_use import for_the_lab
from support.catalog import Settings
from support.errors import BadInput
from tests.audit.nodes import Node
from tests.bundles.sources import captured, sosreport
from tests.cpu.machines import server
from tests.standin.live_nodes import named


def shape_of(path, **settings):
    with for_the_lab(Namespace(like=str(path)), Settings(**settings)) as args:
        return str(read_shape(Path(args.like)))


def test_a_sosreport_gives_its_shape(tmp_path):
    path = sosreport(tmp_path / "sos.tar.gz", Node(server(cores=3)))
    assert shape_of(path) == str(regular(2, 3, 2, 2, 0, 1, split=False))


def test_one_of_several_nodes_has_to_be_chosen(tmp_path):
    path = captured(tmp_path / "two.zip", named("a", Node()), named("b", Node(server(cores=2))))
    assert shape_of(path, node_names="b") == str(regular(2, 2, 2, 2, 0, 1, split=False))
    with pytest.raises(BadInput, match="has a, b: choose one with -D node_names=NODE"):
        shape_of(path)


def test_numa_nodes_that_were_not_captured_are_not_taken_for_one(tmp_path):
    with pytest.raises(BadInput, match="lacks the NUMA nodes"):
        shape_of(sosreport(tmp_path / "sos.zip", Node(), without="system/node"))
