"""Small tools for values sampled at uneven times."""

import numpy as np
from numpy.typing import NDArray

from motionatlas_dagster.motion.trajectory import Floats

MAX_WINDOW = 48
"""A longer window is thinned to this many rows, so that cost stays in proportion to a track's length."""


def local_line(times: Floats, values: NDArray, reach: float) -> tuple[NDArray, NDArray]:
    """Value and slope, at each time, of the line fitted within `reach` seconds, or else to the next neighbours.

    Unlike a moving mean it does not pull the two ends inwards. Needs two times or more.
    """
    rows = np.arange(len(times))
    starts = np.minimum(np.searchsorted(times, times - reach - 1e-6), np.maximum(rows - 1, 0))
    stops = np.maximum(np.searchsorted(times, times + reach + 1e-6), np.minimum(rows + 2, len(times)))
    strides = -((starts - stops) // MAX_WINDOW)
    window = starts[:, None] + strides[:, None] * np.arange(min((stops - starts).max(), MAX_WINDOW))
    within = window < stops[:, None]
    weights = within / within.sum(axis=1, keepdims=True)
    window = np.minimum(window, len(times) - 1)
    offsets = times[window] - times[:, None]
    middle, mean = (weights * offsets).sum(axis=1), (weights * values[window]).sum(axis=1)
    offsets -= middle[:, None]
    slope = (weights * offsets * values[window]).sum(axis=1) / (weights * offsets**2).sum(axis=1)
    return mean - slope * middle, slope


def swings(values: Floats, least: float) -> int:
    """How often the values turn back, counting only legs longer than `least`."""
    legs, heading = 0, 0
    low = high = float(values[0])
    for value in values.tolist():
        low, high = min(low, value), max(high, value)
        if heading <= 0 and value - low > least:
            legs, heading, high = legs + 1, 1, value
        elif heading >= 0 and high - value > least:
            legs, heading, low = legs + 1, -1, value
    return max(legs - 1, 0)


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first row, and the row after the last, of each run of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
