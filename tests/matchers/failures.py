"""What a user reads when a matcher fails."""

import pytest
from hamcrest import assert_that


def failure(found, matcher):
    with pytest.raises(AssertionError) as raised:
        assert_that(found, matcher)
    return str(raised.value).strip()


def mismatch(matcher, found):
    """All that comes after `but:`."""
    return failure(found, matcher).partition("but: ")[2]


def complaint(found, matcher):
    """The line after `but:`."""
    return mismatch(matcher, found).splitlines()[0]
