"""Words for a node whose part of a bundle cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager

from support.errors import NotCaptured, NotRun, SuiteError


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn what parsers raise at text that they do not expect into a SuiteError."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise SuiteError(f"the bundle has a file that no kernel or kubelet would write ({cause})") from None


def obstacle_of(error: NotRun | SuiteError) -> str:
    """Return why a node cannot be judged, in words that follow its name."""
    if isinstance(error, NotCaptured):
        return f"was captured without {error.what}"
    return str(error) if isinstance(error, NotRun) else f"cannot be read: {error}"
