"""A restart is over when the node's device plugins have registered again."""

import pytest

from support.node.plugins import withdrawn


def offering(**amounts):
    return {"status": {"allocatable": {name.replace("_", "/"): amount for name, amount in amounts.items()}}}


@pytest.mark.parametrize(
    ("before", "now", "awaited"),
    [
        (offering(a_gpu="4", a_nic="2"), offering(a_gpu="0", a_nic="2"), ["a/gpu"]),
        (offering(a_gpu="4"), offering(a_gpu="3"), []),
        (offering(a_gpu="0"), offering(a_gpu="0"), []),
        (offering(a_rule="2"), {}, []),  # A new Node object, which NFD has yet to fill.
        (offering(hugepages="2Mi"), offering(hugepages="0"), []),
    ],
)
def test_only_the_devices_of_an_absent_plugin_are_awaited(before, now, awaited):
    assert withdrawn(before, now) == awaited
