"""The projective map from a picture to the ground."""

from collections.abc import Sequence

import cv2
import numpy as np

from motionatlas_dagster.motion.trajectory import Floats

Pairs = Sequence[tuple[float, float]] | Floats
THIN = 0.01
"""Points lie on a line if they spread less across it than this share of their spread along it."""
MISFIT = 0.05
"""No point may be mapped farther from its given place than this share of the points' span on the ground."""


def ground_homography(pixels: Pairs, metres: Pairs) -> Floats:
    """Scaled so that the third coordinate is positive on the ground and negative above the horizon.

    Raises ValueError for points that fix no plane, or that no one plane fits.
    """
    if len(pixels) != len(metres) or len(pixels) < 4:
        raise ValueError(f"give four or more points, each in both lists: {len(pixels)} pixels, {len(metres)} metres")
    seen, placed = np.array(pixels, np.float64), np.array(metres, np.float64)
    for name, points in (("pixels", seen), ("metres", placed)):
        distinct = np.unique(points, axis=0)
        if len(distinct) < 4 or any(_on_a_line(np.delete(distinct, n, axis=0)) for n in range(len(distinct))):
            raise ValueError(f"{name} needs four different points of which no three lie on one line")
    # OpenCV fits in single precision, which would lose the metres of a survey grid's large coordinates.
    origin = placed.mean(axis=0)
    fitted, _ = cv2.findHomography(seen, placed - origin)
    sides = np.zeros(1) if fitted is None else np.sign(seen @ fitted[2, :2] + fitted[2, 2])
    if abs(sides.sum()) < len(seen):
        raise ValueError("these points fit no view of level ground: are pixels and metres in the same order?")
    homography = np.array([[1, 0, origin[0]], [0, 1, origin[1]], [0, 0, 1]]) @ fitted * sides[0]
    misfits = np.linalg.norm(mapped(homography, seen) - placed, axis=1)
    if misfits.max() > MISFIT * np.linalg.norm(np.ptp(placed, axis=0)):
        worst = int(misfits.argmax())
        raise ValueError(f"the points do not fit one level ground: number {worst + 1} is {misfits[worst]:.2g} m off")
    return np.asarray(homography)


def mapped(homographies: Floats, points: Floats) -> Floats:
    """By one homography, or one for each point. NaN for a point on or above the horizon."""
    found = (homographies[..., :2] @ points[..., None])[..., 0] + homographies[..., 2]
    return np.asarray(found[..., :2] / np.where(found[..., 2:] > 0, found[..., 2:], np.nan))


def focal_length(homography: Floats) -> float | None:
    """For a picture whose origin is its centre: the one at which the ground's axes are square and equally long.

    None where the view does not tell, as from straight above.
    """
    one, other = np.linalg.inv(homography).T[:2]
    axes = one + 1j * other
    depth_part = axes[2] ** 2
    squared = -(axes[0] ** 2 + axes[1] ** 2) / depth_part if abs(depth_part) > 0 else 0j
    return float(np.sqrt(squared.real)) if squared.real > 2 * abs(squared.imag) and abs(squared) < 400 else None


def _on_a_line(points: Floats) -> bool:
    along, across = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(across <= THIN * along)
