"""Event borders where the measured motion changes: a cut, a start, a stop, a turn, a new pace."""

import heapq
from itertools import pairwise

import numpy as np

from motionatlas_dagster.motion.course import SIZE_AS_TRAVEL, Course, course_of
from motionatlas_dagster.motion.trajectory import Floats, Trajectory

BEND = 0.03
BEND_OF_SIZE = 0.3
"""A border needs the course to stray from even, straight travel by the larger of these two lengths."""
CHANGE = 0.45
"""It also needs the velocity to change by this share of the greater of the two."""


def propose_borders(trajectory: Trajectory, min_seconds: float, max_events: int) -> list[int]:
    """Rising annotated frames strictly inside the span. The strongest changes are taken first."""
    course = course_of(trajectory)
    seen = course[course.placed]
    if len(seen.times) < 3:
        return []
    points = np.stack([seen.place.real, seen.place.imag, SIZE_AS_TRAVEL * _scale(seen)], axis=1)
    tolerance = max(BEND, BEND_OF_SIZE * float(np.exp(np.median(seen.sizes[:, 2]))))
    new_shot = np.diff(np.cumsum(course.cut)[course.placed], prepend=0) > 0
    borders: list[int] = []
    waiting: list[tuple[float, int, int, int]] = []

    def consider(first: int, last: int) -> None:
        times, part = seen.times[first : last + 1], points[first : last + 1]
        allowed = (times - times[0] >= min_seconds) & (times[-1] - times >= min_seconds)
        allowed[[0, -1]] = False
        stray = np.where(new_shot[first : last + 1], np.inf, _strays(times, part)) * np.where(allowed, 1, np.nan)
        if allowed.any() and stray[row := int(np.nanargmax(stray))] > tolerance:
            heapq.heappush(waiting, (-float(stray[row]), first + row, first, last))

    consider(0, len(points) - 1)
    while waiting and len(borders) + 1 < max_events:
        _, row, first, last = heapq.heappop(waiting)
        borders.append(row)
        consider(first, row)
        consider(row, last)
    return [int(seen.frames[row]) for row in _merged(seen.times, points, sorted(borders), new_shot)]


def _scale(seen: Course) -> Floats:
    whole = seen[seen.whole]
    if not whole.times.size:
        return np.zeros_like(seen.times)
    return np.interp(seen.times, whole.times, whole.sizes[:, 2] - whole.zoom)


def _strays(times: Floats, points: Floats) -> Floats:
    """How far each point is from where even travel between the two ends would put it at that time."""
    progress = (times - times[0]) / (times[-1] - times[0])
    return np.asarray(np.linalg.norm(points - points[0] - progress[:, None] * (points[-1] - points[0]), axis=1))


def _merged(times: Floats, points: Floats, borders: list[int], new_shot: np.ndarray) -> list[int]:
    """Without the borders at which the motion goes on much as before, the weakest dropped first."""
    while borders:
        knots = [0, *borders, len(times) - 1]
        velocities = np.diff(points[knots], axis=0) / np.diff(times[knots])[:, None]
        changes = [
            np.inf if new_shot[row] else np.linalg.norm(new - old) / max(np.linalg.norm([old, new], axis=1).max(), 1e-9)
            for row, (old, new) in zip(borders, pairwise(velocities), strict=True)
        ]
        if min(changes) >= CHANGE:
            break
        del borders[int(np.argmin(changes))]
    return borders
