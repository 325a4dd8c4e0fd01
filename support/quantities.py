"""Kubernetes quantities and durations as plain numbers."""

import math
import re
from decimal import Decimal
from functools import lru_cache

import durationpy


@lru_cache(maxsize=1024, typed=True)
def quantity(text: str | int) -> Decimal:
    from kubernetes.utils import parse_quantity

    return Decimal(parse_quantity(text))


def is_quantity(text: str) -> bool:
    return bool(re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d{1,2})?", text))


def millis(text: str | int) -> int:
    return math.ceil(quantity(text) * 1000)


def seconds(duration: str) -> float:
    """Return a Go duration in seconds. The Kubernetes client's own parser is not used, since it refuses `1.5s`."""
    return durationpy.from_str(duration).total_seconds()
