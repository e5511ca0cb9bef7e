"""Clips drawn in memory from a few functions of progress, 0 to 1. They share no code with the scene generator."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.real_motion import HeldClip
from motionatlas_dagster.media.track import Region, Track
from motionatlas_dagster.motion.analysis import analyse
from motionatlas_dagster.motion.measure import measure
from motionatlas_dagster.motion.settings import MotionSettings

SIZE = (320, 180)


@cache
def texture(seed):
    """Detail at several scales, as a photograph has."""
    chance = np.random.default_rng(seed)
    layers = [chance.normal(size=(side, side)).astype(np.float32) for side in (16, 64, 256)]
    mixed = sum(cv2.resize(layer, (1024, 1024), interpolation=cv2.INTER_CUBIC) for layer in layers)
    return np.clip(128 + 28 * mixed, 0, 255).astype(np.uint8)


def view(picture, x, y, scale, size):
    """`picture` enlarged by `scale`, with its centre at x, y."""
    matrix = np.array([[scale, 0, x - 512 * scale], [0, scale, y - 512 * scale]], np.float64)
    return cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REFLECT)


def at(value, progress):
    return value(progress) if callable(value) else value


def line(*values):
    """Through the values at even steps of progress."""
    return lambda progress: float(np.interp(progress, np.linspace(0, 1, len(values)), values))


@dataclass
class Stage:
    """Each of x, y, radius, tall, pan, tilt, zoom and backdrop is a number or a function of progress.

    Lengths are pixels from the picture's centre. `wall` is the x range of something in front. `near_ground` is
    how much faster than the backdrop the lower part of the scene, and the entity on it, pass the camera.
    """

    x: object = 0
    y: object = 0
    radius: object = 20
    tall: object = 1
    pan: object = 0
    tilt: object = 0
    zoom: object = 1
    backdrop: object = 0
    wall: tuple | None = None
    near_ground: float = 1
    noise: float = 0
    square: bool = False
    boxes: bool = False
    jitter: float = 0
    stride: int = 1
    seconds: float = 2.5
    fps: float = 12
    size: tuple = SIZE

    def draw(self, progress):
        x, y, radius, tall, pan, tilt, zoom, backdrop = (
            at(getattr(self, name), progress)
            for name in ("x", "y", "radius", "tall", "pan", "tilt", "zoom", "backdrop")
        )
        (width, height), near = self.size, pan * self.near_ground
        top, left = height / 2 - tilt * zoom, width / 2 - near * zoom
        picture = np.full((height, width), 120, np.uint8)
        if backdrop is not None:
            picture = view(texture(backdrop), width / 2 - pan * zoom, top, zoom, self.size)
        if self.near_ground != 1:
            picture[height * 2 // 3 :] = view(texture(7), left, top, zoom, self.size)[height * 2 // 3 :]
        across, down = (np.arange(width) - left) / zoom, (np.arange(height)[:, None] - top) / zoom
        u, v = np.abs(across - x) / radius, np.abs(down - y) / (radius * tall)
        mask = (np.maximum(u, v) if self.square else np.hypot(u, v)) <= 1
        picture[mask] = view(texture(9), left + x * zoom, top + y * zoom, zoom * radius / 20, self.size)[mask]
        if self.wall:
            behind = (across >= self.wall[0]) & (across < self.wall[1])
            picture[:, behind], mask[:, behind] = view(texture(8), left, top, zoom, self.size)[:, behind], False
        return picture, mask

    def film(self):
        count, chance = max(1, round(self.seconds * self.fps)), np.random.default_rng(0)
        pictures, regions = [], {}
        for index, progress in enumerate(np.linspace(0, 1, count)):
            picture, mask = self.draw(progress)
            if self.noise:
                picture = np.clip(picture + chance.normal(0, self.noise, picture.shape), 0, 255).astype(np.uint8)
            pictures.append(picture)
            if index % self.stride == 0:
                region = regions[index] = Region.from_mask(mask)
                if region and self.boxes:
                    box = np.sort((region.box + chance.normal(0, self.jitter, 4)).reshape(2, 2), axis=0)
                    regions[index] = Region.from_xyxy(box.ravel().tolist(), self.size)
        clip = HeldClip(Path("stage"), self.size, self.size, np.arange(count) / self.fps, self.fps, pictures)
        return clip, Track.from_annotated(self.size, regions)

    def motion(self):
        clip, track = self.film()
        return analyse(clip, [track], MotionSettings())[0]

    def measured(self):
        trajectory = self.motion().trajectory
        return {each.attribute: each.value for each in measure(trajectory, *trajectory.span)}
