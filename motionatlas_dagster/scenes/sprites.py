"""The objects, drawn once at a generous size."""

from dataclasses import dataclass

import cv2
import numpy as np

from motionatlas_dagster.scenes.script import EXTENTS, Look
from motionatlas_dagster.scenes.texture import Plane, mottle

# No green: that is the colour of the outline.
COLOURS = {
    "red": (220, 30, 30),
    "blue": (30, 80, 225),
    "yellow": (250, 215, 25),
    "orange": (250, 125, 15),
    "purple": (135, 45, 190),
}
RADIUS = 64
SIDE = 200
CENTRE = (SIDE - 1) / 2


@dataclass(frozen=True)
class Sprite:
    """Square layers of SIDE pixels, in which one radius is RADIUS pixels."""

    paint: Plane
    """RGB. It turns when a ball rolls."""
    finish: Plane
    """Cover, shade and gloss, from 0 to 1. They do not turn, since the light stays where it is."""


def draw_sprite(look: Look, rng: np.random.Generator) -> Sprite:
    y, x = ((np.indices((SIDE, SIDE)) - CENTRE) / RADIUS).astype(np.float32)
    paint = np.ones((SIDE, SIDE, 3), np.float32) * np.array(COLOURS[look.colour], np.float32)
    cover, shade, gloss = {"ball": _ball, "box": _box, "car": _car, "balloon": _balloon}[look.shape](paint, x, y)
    paint *= 1 + 0.055 * mottle(rng, (SIDE, SIDE), (5, 16))[..., None]
    return Sprite(paint, np.stack([cover, shade, gloss], axis=2).astype(np.float32))


def _round_light(x: Plane, y: Plane) -> tuple[Plane, Plane]:
    facing = -0.4 * x - 0.55 * y + 0.73 * np.sqrt(np.clip(1 - x**2 - y**2, 0, 1))
    return 0.5 + 0.5 * np.clip(facing, 0, 1), 0.75 * np.exp(-((x + 0.35) ** 2 + (y + 0.45) ** 2) / 0.035)


def _ball(paint: Plane, x: Plane, y: Plane) -> tuple[np.ndarray, ...]:
    paint[np.abs(np.hypot(np.abs(x) - 1.45, y) - 0.95) < 0.04] = 240
    return np.hypot(x, y) <= 1, *_round_light(x, y)


def _balloon(paint: Plane, x: Plane, y: Plane) -> tuple[np.ndarray, ...]:
    down = (y + 0.1) / 0.9
    across = x / (EXTENTS["balloon"][0] * (1 - 0.25 * np.clip(down, 0, 1) ** 2))
    knot = (y <= 1) & (np.abs(x) < (y - 0.72) * 0.5)
    return (np.hypot(across, down) <= 1) | knot, *_round_light(across, down)


def _box(paint: Plane, x: Plane, y: Plane) -> tuple[np.ndarray, ...]:
    half, edge = EXTENTS["box"][0], 0.5
    cover = (np.maximum(np.abs(x), np.abs(y)) <= half) & (np.abs(x + y) <= half + edge)
    top = (y < -edge) & (x + y < 0)
    paint[top] += (255 - paint[top]) * 0.3
    paint[(np.abs(np.where(top, x + y + edge, x) + 0.2) < 0.11) & (y < -0.05)] = (225, 205, 160)
    lid = (np.abs(y + edge) < 0.02) & (x < edge)
    return cover, np.where(lid, 0.55, np.where((x > edge) & ~top, 0.6, 0.97 - 0.1 * (y + edge))), np.zeros_like(x)


def _car(paint: Plane, x: Plane, y: Plane) -> tuple[np.ndarray, ...]:
    """The same at both ends, so that a single picture does not tell which way it drives."""
    side, (long, tall) = np.abs(x), EXTENTS["car"]
    body = (side / long) ** 8 + (np.abs(y - 0.14) / 0.33) ** 4 <= 1
    cabin = (side / 0.95) ** 3 + (np.abs(y + 0.05) / (tall - 0.05)) ** 3 <= 1
    glass = ((side / 0.84) ** 3 + (np.abs(y + 0.05) / 0.56) ** 3 <= 1) & (y < -0.2) & (side > 0.04)
    wheel = np.hypot(side - 0.88, y - tall + 0.3)
    paint[(side < 0.015) & (y > -0.18)] *= 0.5
    paint[glass] = (175, 215, 235)
    paint[(np.abs(side - 0.2) < 0.08) & (np.abs(y + 0.06) < 0.025)] = 220
    paint[np.hypot(side - 1.38, y) < 0.1] = (255, 245, 190)
    for reach, tone in ((0.35, 15), (0.29, 40), (0.16, 205), (0.05, 70)):
        paint[wheel < reach] = tone
    gloss = 0.25 * np.exp(-((y + 0.11) ** 2) / 0.003)
    return body | (cabin & (y < 0)) | (wheel <= 0.3), 1 - 0.45 * np.clip(y, 0, 0.5), gloss


def warp(layer: Plane, centre: tuple[float, float], scale: float, angle: float, size: tuple[int, int]) -> Plane:
    """A layer scaled and turned clockwise about its middle, which lands on `centre` of a patch of `size`."""
    middle = (layer.shape[0] - 1) / 2
    matrix = cv2.getRotationMatrix2D((middle, middle), -np.degrees(angle), scale)
    matrix[:, 2] += np.array(centre) - middle
    return np.asarray(cv2.warpAffine(layer, matrix, size, borderMode=cv2.BORDER_REPLICATE), np.float32)
