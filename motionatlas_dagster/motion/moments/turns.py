"""Turning back, and passing the camera. In both it may grow and then shrink; only in a pass does it sweep by."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from motionatlas_dagster.facts import Fact
from motionatlas_dagster.motion.confidence import moment
from motionatlas_dagster.motion.course import Course
from motionatlas_dagster.motion.moments.rests import progress, rests
from motionatlas_dagster.motion.series import extremes, smooth

LEG = 0.7
"""The least travel on either side of a turn, in own sizes."""
DEPTH_LEG, PASSING = np.log(1.15), np.log(1.3)
"""The least change of scale on either side of a turn along the line of sight, and of a pass."""
SWEEP = 0.5
"""The least that a passing thing crosses the scene, in the picture's longer sides."""
BACK = np.cos(np.radians(125))


@dataclass(frozen=True)
class Turn:
    time: float
    margin: float


def moments(shot: Course) -> list[Fact]:
    found = [moment("turns_back", turn.time, turn.time, turn.margin, "ground") for turn in turns(shot)]
    return found + [moment("passes_camera", each.time, each.time, each.margin, "size") for each in passes(shot)]


@lru_cache(maxsize=16)
def passes(shot: Course) -> list[Turn]:
    found = []
    rows = extremes(shot.scale, PASSING)
    for first, top, last in zip(rows, rows[1:], rows[2:], strict=False):
        before, after = np.diff(shot.place.real[[first, top, last]])
        growth = shot.scale[top] - max(shot.scale[first], shot.scale[last])
        margin = min(growth / PASSING, abs(before + after) / SWEEP)
        if before * after > 0 and margin >= 1:
            found.append(Turn(float(shot.times[top]), float(margin)))
    return found


@lru_cache(maxsize=16)
def turns(shot: Course) -> list[Turn]:
    """Each axis offers the places where it turns round. A turn back is one at which the whole way does."""
    times = shot.times
    way = np.column_stack([smooth(times, axis, 0.1) for axis in (shot.sideways(), progress(shot)[:, 1], shot.away())])
    leg = LEG + 3 * float(shot.pixel[0]) / shot.usual_size
    axes = [(smooth(times, progress(shot)[:, 0], 0.1), leg), (way[:, 1], leg), (shot.scale, DEPTH_LEG)]
    offered = []
    for values, least in axes:
        rows = extremes(values, least)
        for first, row, last in zip(rows, rows[1:], rows[2:], strict=False):
            far = np.abs(values - values[row]) >= min(2 * least, *np.abs(values[[first, last]] - values[row]))
            since, until = first + np.flatnonzero(far[first:row])[-1], row + np.flatnonzero(far[row : last + 1])[0]
            arrives, departs = way[row] - way[since], way[until] - way[row]
            cosine = arrives @ departs / max(float(np.linalg.norm(arrives) * np.linalg.norm(departs)), 1e-9)
            swept = abs(shot.pan[until] - shot.pan[since]) > SWEEP / 2 and values is shot.scale
            if cosine < BACK and not swept and shot[since : until + 1].followed > 0.8:
                margin = min(float(np.abs(values[[first, last]] - values[row]).min()) / least, 4 * cosine / BACK - 3)
                offered.append((margin, float(times[row]), float(times[since]), float(times[until])))
    kept: list[tuple[float, float, float, float]] = []
    for margin, time, began, ended in sorted(offered, reverse=True):
        if not any(began < other[1] < ended and other[2] < time < other[3] for other in kept):
            kept.append((margin, time, began, ended))
    return sorted((Turn(_after_rest(shot, time), margin) for margin, time, _, _ in kept), key=lambda turn: turn.time)


def _after_rest(shot: Course, time: float) -> float:
    """A thing that stops and then turns back does so when it leaves again."""
    return next((rest.end for rest in rests(shot) if rest.start - 0.3 <= time <= rest.end + 0.3), time)
