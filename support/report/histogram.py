"""A measurement's histogram: merging its buckets, and laying it out as a chart."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

from support.findings import Measurement
from support.report.grouping import group_by

MOST_BUCKETS = 200
_LONGEST_LINEAR = 200


@dataclass(frozen=True)
class Axis:
    """The values from `low` to `high`. A long range is logarithmic, or one outlier would squeeze all else together."""

    low: float
    high: float

    @classmethod
    def of(cls, *measurements: Measurement) -> "Axis":
        """Return an axis with room for all of their numbers, limits and buckets."""
        values = [0.0, *(value for each in measurements for value, _ in each.histogram)]
        values += (it for each in measurements for it in (each.number, each.least, each.most) if it is not None)
        return cls(min(values), max(values) if max(values) > min(values) else 1)

    @property
    def is_logarithmic(self) -> bool:
        return self.low == 0 and self.high > _LONGEST_LINEAR

    def place(self, value: float) -> float:
        """Return where a value is, from 0 to 1."""
        if self.is_logarithmic:
            return math.log1p(value) / math.log1p(self.high)
        return (value - self.low) / (self.high - self.low)

    def ticks(self) -> list[float]:
        if self.is_logarithmic:
            powers = int(math.log10(self.high)) + 1
            return [0, *(10**power for power in range(0, powers, math.ceil(powers / 6)))]
        rough = (self.high - self.low) / 6
        step = next(it for times in (1, 2, 5, 10) if (it := times * 10 ** math.floor(math.log10(rough))) >= rough)
        return [step * each for each in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


@dataclass(frozen=True)
class Bar:
    """One bucket, with its place and its height from 0 to 1."""

    value: float
    count: int
    place: float
    height: float
    is_past: bool


@dataclass(frozen=True)
class Chart:
    """A histogram whose counts are on a logarithmic scale, on which a single sample still shows."""

    measurement: Measurement
    axis: Axis
    decades: int  # The scale ends at 10 to this power.

    @property
    def samples(self) -> int:
        return sum(count for _, count in self.measurement.histogram)

    @property
    def samples_past(self) -> int:
        return sum(each.count for each in self.bars() if each.is_past)

    @property
    def step(self) -> float:
        """The least distance between two buckets, as a share of the axis."""
        places = sorted({each.place for each in self.bars()})
        return min((right - left for left, right in pairwise(places)), default=1)

    def height(self, count: int) -> float:
        return (math.log10(count) + 0.5) / (self.decades + 0.5)

    def levels(self) -> list[int]:
        return [10**power for power in range(0, self.decades + 1, math.ceil(self.decades / 6))]

    def bars(self) -> list[Bar]:
        return [
            Bar(value, count, self.axis.place(value), self.height(count), _is_past(self.measurement, value))
            for value, count in self.measurement.histogram
            if count > 0
        ]


def charts(measurements: list[Measurement]) -> list[Chart]:
    """Return a chart of each on the same scales, so that they can be compared by eye."""
    tallest = max((count for each in measurements for _, count in each.histogram), default=0)
    axis, decades = Axis.of(*measurements), math.ceil(math.log10(max(tallest, 10)))
    return [Chart(each, axis, decades) for each in measurements]


def coarsened(measurement: Measurement) -> Measurement:
    """Return it with about MOST_BUCKETS buckets at most, none of them empty.

    Merged buckets take the largest of their values. None are merged across a limit, so the count past it stays exact.
    """
    buckets = sorted((value, count) for value, count in measurement.histogram if count > 0 and math.isfinite(value))
    if len(buckets) > MOST_BUCKETS:
        axis = Axis.of(replace(measurement, histogram=tuple(buckets)))
        slots = group_by(buckets, lambda it: (int(axis.place(it[0]) * MOST_BUCKETS), _is_past(measurement, it[0])))
        buckets = [(near[-1][0], sum(count for _, count in near)) for near in slots.values()]
    return replace(measurement, histogram=tuple(buckets))


def _is_past(measurement: Measurement, value: float) -> bool:
    return replace(measurement, number=value).margin < 0
