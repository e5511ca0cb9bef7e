"""What the review of a random sample says of all the captions, as the engine wrote them."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from scipy.stats import binomtest

from motionatlas_dagster.review.worklist import Line, shuffled

LEAST = 10
"""Fewer decisions in a row may be chance ones from the list of the worst."""


@dataclass(frozen=True)
class Estimate:
    reviewed: int
    bad: int
    tracks: int
    """Those of the bad whose track was wrong or had to be cut."""
    interval: tuple[float, float] | None
    """Wilson's 95% interval of the share of bad captions. None where too few are reviewed."""
    gap: Line | None
    """The first of the sample that is not decided."""
    beyond: int
    """Decided after the gap, and not counted."""


def estimate(lines: Collection[Line]) -> Estimate:
    """From the shuffled order as far as it is decided without a gap, since a skipped caption is no random one."""
    sample = shuffled(lines)
    counted = list(takewhile(lambda line: line.judged, sample))
    rest, tracks = sample[len(counted) :], sum(line.track == "corrected" for line in counted)
    bad = sum(line.narrative != "accepted" or line.track == "corrected" for line in counted)
    enough = len(counted) >= LEAST or (counted and not rest)
    interval = tuple(binomtest(bad, len(counted)).proportion_ci(method="wilson")) if enough else None
    return Estimate(len(counted), bad, tracks, interval, next(iter(rest), None), sum(line.judged for line in rest))
