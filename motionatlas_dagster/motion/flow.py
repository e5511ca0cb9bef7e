"""Optical flow at chosen points. A point is a complex number, x + iy, in the pixels of the small grey frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from motionatlas_dagster.media.clip import Pixels

Points = NDArray[np.complex64]

CELLS = 16
"""Along the longer side. Each cell gives at most one point, so a motion's weight is the area that shows it."""
MIN_TEXTURE = 4e-5
"""The weakest corner, as `cornerMinEigenVal` rates it. Sensor and codec noise on a plain wall stay below it."""
_PATCH = (np.arange(-6, 7, 2)[:, None] + 1j * np.arange(-6, 7, 2)).ravel().astype(np.complex64)


def as_pairs(points: Points) -> NDArray[np.float32]:
    return np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(-1, 2)


def middle(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """The upper median along the last axis, at a tenth of `np.median`'s cost on arrays this small."""
    return np.sort(values)[..., values.shape[-1] // 2]


def follow(before: Pixels, after: Pixels, points: Points, guess: Points, window: int, levels: int) -> Points:
    """Each point's flow by Lucas-Kanade, searched from the flow `guess`; NaN where it is lost."""
    if not points.size:
        return points
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        as_pairs(points),
        as_pairs(points + guess),
        winSize=(window, window),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
    )
    flow = np.asarray(found, np.float32).view(np.complex64).ravel() - points
    return np.where(status.ravel() == 1, flow, np.nan).astype(np.complex64)


def background_corners(picture: Pixels, taken: Pixels) -> Points:
    """The best corner of each cell that has one, away from the picture's border and from what is `taken`."""
    half = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    strength = cv2.cornerMinEigenVal(half, 5)
    strength[:3] = strength[-3:] = strength[:, :3] = strength[:, -3:] = 0
    strength[cv2.resize(taken, half.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0] = 0
    cell = max(half.shape) // CELLS
    rows, columns = half.shape[0] // cell, half.shape[1] // cell
    top, left = half.shape[0] % cell // 2, half.shape[1] % cell // 2
    grid = strength[top : top + rows * cell, left : left + columns * cell].reshape(rows, cell, columns, cell)
    cells = grid.transpose(0, 2, 1, 3).reshape(rows, columns, cell * cell)
    row, column = np.nonzero(cells.max(axis=2) > MIN_TEXTURE)
    down, across = np.divmod(cells.argmax(axis=2)[row, column], cell)
    return np.asarray(2 * (left + column * cell + across) + 2j * (top + row * cell + down), np.complex64)


def likeness(before: Pixels, after: Pixels, points: Points, flow: Points) -> NDArray[np.float32]:
    """The correlation between the patch round each point and the patch that it flowed to."""
    views = []
    for picture, centres in ((before, points), (after, points + flow)):
        places = (centres[:, None] + _PATCH).view(np.float32).reshape(len(centres), -1, 2)
        view = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
        views.append(view - view.sum(axis=1, keepdims=True) / _PATCH.size)
    products = np.einsum("apk,bpk->abp", views, views)
    return np.asarray(products[0, 1] / np.sqrt(products[0, 0] * products[1, 1] + 1e-3))


def overall_shift(before: Pixels, after: Pixels, taken: Pixels) -> complex:
    """The strongest shift between two pictures outside what is `taken`, however long, to a few pixels."""
    first, second = (
        cv2.resize(each, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA).astype(np.float32)
        for each in (before, after)
    )
    # Without its broad shading, a picture has no edge where an entity is blanked or where it wraps round.
    first, second = (each - cv2.blur(each, (9, 9)) for each in (first, second))
    first[cv2.resize(taken, first.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0] = 0
    (x, y), _ = cv2.phaseCorrelate(first, second)
    return 4 * complex(x, y)
