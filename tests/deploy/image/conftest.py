"""The tests that run the checkout's image, and so depend on all of its source.

In a folder of their own they have a session of their own in `make proof`, so that no other test inherits that.
"""

from contextlib import ExitStack

import pytest

from tests.onlab import tools
from tests.onlab.snapshot import NODES
from tests.onlab.strangers import guaranteed, stranger


@pytest.fixture(scope="session")
def pinned():
    """Somebody's pinned pod on each node of a lab that has the runner's image, by node."""
    with tools.lab("--runner", "--without=nfd"), ExitStack() as stack:
        yield {node: stack.enter_context(stranger(f"du-{node}", node, guaranteed("2"))) for node in NODES}
