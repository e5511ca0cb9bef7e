"""95% intervals for a statistic of sums, where the questions on one video rise and fall together.

The variance is the jackknife's, leaving out one video at a time; the quantile is Student's for that many videos.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Sums = NDArray[np.float64]
Statistic = Callable[[Sums], Sums]
"""From sums along the last axis to the figure; NaN where it is undefined."""


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    """None with fewer than two videos, which say nothing of the spread."""


def bounded(by_video: Sums, statistic: Statistic, least: float = 0.0) -> Estimate:
    """For a figure from `least` to 1: Wilson's interval at the effective sample size, so it stays in that range."""
    value, variance, videos = _jackknife(by_video, statistic)
    if value is None or variance is None:
        return Estimate(value)
    width = 1 - least
    share, variance = (value - least) / width, variance / width**2
    # Videos that all agree show no spread, which is no proof of none: each then counts as one observation.
    size = share * (1 - share) / variance if variance > 1e-15 else videos
    pull = _quantile(videos) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(
        value, min(value, least + width * max(0, centre - reach)), max(value, least + width * min(1, centre + reach))
    )


def symmetric(by_video: Sums, statistic: Statistic, most: float = 1.0) -> Estimate:
    """For a difference, which lies within `most` of 0."""
    value, variance, videos = _jackknife(by_video, statistic)
    if value is None or variance is None:
        return Estimate(value)
    if variance <= 1e-15:
        # Videos that all differ alike, or all tie, prove little. By Wilson's bound, this share could be at an extreme.
        unseen = 1 / (1 + videos / _quantile(videos) ** 2)
        return Estimate(value, value - unseen * (most + value), value + unseen * (most - value))
    reach = _quantile(videos) * math.sqrt(variance)
    return Estimate(value, value - reach, value + reach)


def _jackknife(by_video: Sums, statistic: Statistic) -> tuple[float | None, float | None, int]:
    with np.errstate(invalid="ignore", divide="ignore"):
        total = by_video.sum(axis=0)
        value, without_one = float(statistic(total)), statistic(total - by_video)
        # A video on which the figure is undefined, as precision is with nothing answered, is no evidence.
        videos = int(np.isfinite(statistic(by_video)).sum())
    if not math.isfinite(value):
        return None, None, 0
    if videos < 2 or not np.isfinite(without_one).all():
        return value, None, videos
    return value, float(((without_one - value) ** 2).sum() * (videos - 1) / videos), videos


def _quantile(videos: int) -> float:
    return float(stdtrit(videos - 1, 0.975))
