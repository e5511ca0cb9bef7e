"""Which boxes show the whole entity, and where its centre is in those that the picture's edge cuts."""

import numpy as np

from motionatlas_dagster.motion.trajectory import Complexes, Flags, Floats, Trajectory

SHAPE_TOLERANCE = 0.06
"""The least change, as a logarithm, of a rigid entity's proportions that is taken for something in front of it."""
DIP = 0.7
DIP_SECONDS = 1.0


def touching(trajectory: Trajectory) -> Flags:
    """For each row, whether its box reaches the picture's left, top, right and bottom edge."""
    margin = np.maximum(1.5 * trajectory.pixel, 0.003)
    return np.asarray(trajectory.boxes * (-1, -1, 1, 1) >= np.tile(trajectory.extent / 2 - margin, 2))


def occluded(trajectory: Trajectory, inside: Flags) -> Flags:
    """Rows, among those wholly `inside` the picture, in which part of the entity seems to be covered.

    Distance keeps an entity's proportions, and a change of pose mostly keeps its area. An occluder changes both,
    or takes area away and soon gives it back.
    """
    found = np.zeros_like(inside)
    if inside.sum() < 4:
        return found
    times = trajectory.times[inside]
    width, height = (trajectory.boxes[inside, 2:] - trajectory.boxes[inside, :2]).T
    zoom = np.cumsum(np.log(np.abs(trajectory.turn)))[inside]
    area = np.log(trajectory.areas[inside]) - 2 * zoom
    shape = np.log([width / height, trajectory.areas[inside] / (width * height)])
    off = np.abs(shape - np.median(shape, axis=1, keepdims=True))
    rounding = 1.5 * trajectory.pixel.max() / np.minimum(width, height)
    odd = (off > np.maximum(4 * np.median(off, axis=1, keepdims=True), SHAPE_TOLERANCE + rounding)).any(axis=0)
    covered = odd & (area < np.interp(times, times[~odd], area[~odd]) - SHAPE_TOLERANCE) if not odd.all() else ~odd
    starts, stops = np.searchsorted(times, times - DIP_SECONDS), np.searchsorted(times, times + DIP_SECONDS, "right")
    for row, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        covered[row] |= area[row] < min(area[start : row + 1].max(), area[row:stop].max()) + np.log(DIP)
    found[inside] = covered
    return found


def centres(trajectory: Trajectory, usable: Flags) -> Complexes:
    """The centre in every row, interpolated between the `usable` ones.

    A box cut by the picture's edge is placed by its other side, at the size that it has when it is not cut.
    """
    times, boxes, cut = trajectory.times[usable], trajectory.boxes[usable], touching(trajectory)[usable]
    axes: list[Floats] = []
    for low, high in ((0, 2), (1, 3)):
        length = boxes[:, high] - boxes[:, low]
        free = ~cut[:, low] & ~cut[:, high]
        full = np.maximum(np.interp(times, times[free], length[free]), length) if free.any() else length.max()
        outward = cut[:, high].astype(int) - cut[:, low]
        centre = (boxes[:, low] + boxes[:, high]) / 2 + outward * (full - length) / 2
        axes.append(np.interp(trajectory.times, times, centre))
    return np.asarray(axes[0] + 1j * axes[1])
