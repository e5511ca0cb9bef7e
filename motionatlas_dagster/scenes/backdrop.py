"""The scenery: one flat painting, of which the camera sees a part."""

from collections.abc import Sequence

import cv2
import numpy as np

from motionatlas_dagster.media.clip import Pixels
from motionatlas_dagster.media.track import Size
from motionatlas_dagster.scenes.texture import Plane, mottle


def paint_backdrop(kind: str, size: Size, horizon: int, unit: int, rng: np.random.Generator) -> Pixels:
    """`unit` is the width of a picture in pixels, and `horizon` the row at which the ground begins."""
    canvas = np.empty((size[1], size[0], 3), np.float32)
    if kind == "park":
        _park(canvas, horizon, unit, rng)
    elif kind == "yard":
        _yard(canvas, horizon, unit, rng)
    else:
        canvas[:] = rng.uniform(120, 190) + rng.uniform(-12, 12, 3)
    grains, strength = ((2, 5, 14), 0.14) if kind == "gravel" else ((3, 9), 0.018)
    canvas *= 1 + strength * mottle(rng, size, grains)[..., None]
    return np.asarray(cv2.GaussianBlur(canvas.clip(0, 255).astype(np.uint8), (3, 3), 0.6), np.uint8)


def _park(canvas: Plane, horizon: int, unit: int, rng: np.random.Generator) -> None:
    height, width = canvas.shape[:2]
    sky, grass = canvas[:horizon], canvas[horizon:]
    sky[:] = np.linspace((95, 155, 230), (205, 228, 245), horizon)[:, None]
    cloud = mottle(rng, (width, horizon), (unit // 14, unit // 20, unit // 60), stretch=3)
    sky += (250 - sky) * np.clip(0.6 * cloud - 0.2, 0, 0.9)[..., None]
    for tall, colour in ((0.075, (125, 155, 165)), (0.035, (95, 135, 95))):
        ridge = horizon - unit * tall * (1 + 0.35 * mottle(rng, (width, 1), (unit // 5, unit // 9))[0])
        sky[np.arange(horizon)[:, None] > ridge] = colour
    grass[:] = np.linspace((125, 160, 80), (80, 125, 50), height - horizon)[:, None]
    grass *= 1 + 0.1 * mottle(rng, (width, height - horizon), (2, 4, 12), stretch=2)[..., None]
    for x in rng.uniform(0, width, 6 * width // unit):
        tall, foot = unit * rng.uniform(0.07, 0.15), horizon + unit * rng.uniform(0, 0.015)
        _block(canvas, (x - tall / 18, foot - tall / 2, x + tall / 18, foot), (85, 62, 42))
        for dx, dy in rng.normal(0, tall / 7, (60, 2)):
            leaf = np.array((52, 102, 48)) * (rng.uniform(0.8, 1.25) - dy / tall)
            cv2.circle(canvas, (int(x + dx), int(foot - 0.72 * tall + dy)), int(tall / 11), leaf.tolist(), -1)


def _yard(canvas: Plane, horizon: int, unit: int, rng: np.random.Generator) -> None:
    height, width = canvas.shape[:2]
    canvas[:horizon] = (214, 207, 195)
    course, brick = unit // 36, unit // 14
    for row, bottom in enumerate(range(horizon, 0, -course)):
        for left in range(-(row % 2) * brick // 2, width, brick):
            colour = np.array((190, 165, 135)) * rng.uniform(0.8, 1.12)
            _block(canvas, (left, bottom - course, left + brick - 2, bottom - 2), colour.tolist())
    for x in np.cumsum(rng.uniform(0.28, 0.5, 4 * width // unit) * unit) - 0.2 * unit:
        top, half = horizon - 0.24 * unit, 0.045 * unit
        _block(canvas, (x - half - 3, top - 3, x + half + 3, top + 2.6 * half + 3), (240, 238, 230))
        for aside, up in ((-half, 0), (1, 0), (-half, 1.3 * half + 1), (1, 1.3 * half + 1)):
            pane = np.array((80, 100, 115)) * rng.uniform(0.7, 1.2)
            _block(canvas, (x + aside, top + up, x + aside + half - 2, top + up + 1.3 * half - 2), pane.tolist())
    road = canvas[horizon:]
    road[:] = np.linspace((135, 135, 135), (100, 100, 104), height - horizon)[:, None]
    road[: unit // 50] = (185, 183, 176)
    road *= 1 + 0.075 * mottle(rng, (width, height - horizon), (2, 5, 16))[..., None]


def _block(canvas: Plane, box: Sequence[float], colour: Sequence[float]) -> None:
    cv2.rectangle(canvas, (int(box[0]), int(box[1])), (int(box[2]), int(box[3])), colour, -1)


def paint_pillar(size: Size, rng: np.random.Generator) -> Pixels:
    """Weathered wood, lit from the left."""
    grain = mottle(rng, (size[1], size[0]), (2, 5), stretch=6).T
    wood = (np.linspace(1.15, 0.7, size[0]) + 0.13 * grain)[..., None] * (120, 92, 66)
    return np.asarray(wood.clip(0, 255), np.uint8)
