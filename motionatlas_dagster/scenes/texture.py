"""Seeded noise, for surfaces on which optical flow has something to hold."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from motionatlas_dagster.media.track import Size

Plane = NDArray[np.float32]


def mottle(rng: np.random.Generator, size: Size, grains: Sequence[int], stretch: int = 1) -> Plane:
    """Smooth noise of about unit spread, with features as large as each of `grains`, `stretch` times as wide."""
    width, height = size
    total = np.zeros((height, width), np.float32)
    for grain in grains:
        coarse = rng.standard_normal((height // grain + 2, width // (grain * stretch) + 2), np.float32)
        total += cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
    return total / np.float32(len(grains) ** 0.5)
