"""What a Node reports of a resource."""

import pytest
from hamcrest import assert_that

from support.matchers.nodes import reports

NODE = {"metadata": {"name": "n1"}, "status": {"capacity": {"a/nic": "1k"}, "allocatable": {"a/nic": "4"}}}


@pytest.mark.parametrize(
    ("field", "amount", "message"),
    [
        ("capacity", 1000, r"whose capacity of a/nic is 3\n.* n1 has 1000"),
        ("allocatable", 4, r"with 3 of a/nic allocatable\n.* n1 has 4"),
    ],
)
def test_each_field_is_read_as_a_quantity(field, amount, message):
    assert_that(NODE, reports(field, "a/nic", amount))
    with pytest.raises(AssertionError, match=message):
        assert_that(NODE, reports(field, "a/nic", 3))
