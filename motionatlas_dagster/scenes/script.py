"""What happens in a generated scene. The pictures and the truth are both derived from this, and neither from the other.

Lengths are in picture widths at zoom 1. x grows to the right and y downwards, from the picture's centre.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from motionatlas_dagster.media.track import Size

Style = Literal["suite", "demo", "simple"]
Series = NDArray[np.float64]

EXTENTS = {"ball": (1.0, 1.0), "box": (0.9, 0.9), "car": (1.5, 0.7), "balloon": (0.8, 1.0)}
"""Half the width and half the height of each shape, in radii."""
SPEED_RAMP = 4.0
"""A step that changes pace is this many times faster at one end than at the other."""
SLIVER = 0.006
"""With less of its width than this inside the picture, the actor does not count as in view."""


@dataclass(frozen=True)
class Look:
    colour: str
    shape: str
    radius: float

    @property
    def name(self) -> str:
        return f"{self.colour} {self.shape}"


@dataclass(frozen=True)
class Step:
    """One scripted event. With no travel, growth or hops it is a rest."""

    frames: int
    dx: float = 0.0
    dy: float = 0.0
    growth: float = 1.0
    pace: Literal["steady", "faster", "slower"] = "steady"
    hops: int = 0
    hop_height: float = 0.0

    def at(self, share: Series) -> Series:
        """Rows of (dx, dy, log of growth) after each share of the step's time."""
        first, last = {"steady": (1, 1), "faster": (1, SPEED_RAMP), "slower": (SPEED_RAMP, 1)}[self.pace]
        done = (first * share + (last - first) * share**2 / 2) / ((first + last) / 2)
        phase = share * self.hops % 1
        lift = 4 * phase * (1 - phase) * self.hop_height
        return np.stack([self.dx * done, self.dy * done - lift, np.log(self.growth) * done], axis=1)


@dataclass(frozen=True)
class Camera:
    """Its whole move, spread evenly over the scene. A following camera copies the actor's sideways travel instead."""

    dx: float = 0.0
    dy: float = 0.0
    zoom: float = 1.0
    follows: bool = False
    shake: float = 0.0


@dataclass(frozen=True)
class Extra:
    """Another object, behind the actor, moving evenly from `start` to `end`."""

    look: Look
    start: tuple[float, float]
    end: tuple[float, float]


@dataclass(frozen=True)
class Pillar:
    """A fixed occluder in front of the actor, as tall as the picture."""

    x: float
    half_width: float


@dataclass(frozen=True)
class Annotation:
    """How the actor's track is written, faults included."""

    boxes: bool = False
    stride: int = 1
    jitter: float = 0.0
    """Each region is displaced by about this many pixels."""
    specks: bool = False


@dataclass(frozen=True)
class Script:
    seed: int
    style: Style
    plot: str
    size: Size
    fps: int
    actor: Look
    steps: tuple[Step, ...]
    start: tuple[float, float] = (0.0, 0.0)
    camera: Camera = field(default_factory=Camera)
    backdrop: str = "park"
    extras: tuple[Extra, ...] = ()
    pillar: Pillar | None = None
    annotation: Annotation = field(default_factory=Annotation)
    grain: float = 0.0
    crf: int = 23

    @property
    def name(self) -> str:
        return f"{self.style}-{self.seed:05}"

    @property
    def frame_count(self) -> int:
        return sum(step.frames for step in self.steps)

    @property
    def half_height(self) -> float:
        return self.size[1] / self.size[0] / 2

    @cached_property
    def path(self) -> Series:
        """The actor in the scene, a row a frame: x, y, scale."""
        reached, parts = np.array([*self.start, 0.0]), []
        for step in self.steps:
            parts.append(reached + step.at(np.arange(step.frames) / step.frames))
            reached = reached + step.at(np.ones(1))[0]
        path = np.concatenate(parts)
        path[:, 2] = np.exp(path[:, 2])
        return path

    @cached_property
    def view(self) -> Series:
        """The camera without its shake, a row a frame: x, y, zoom. Its move is centred on the scene's origin."""
        share = np.linspace(0, 1, self.frame_count)
        x = self.path[:, 0] - self.start[0] if self.camera.follows else self.camera.dx * (share - 0.5)
        zoom = self.camera.zoom**share / min(1.0, self.camera.zoom)
        return np.stack([x, self.camera.dy * (share - 0.5), zoom], axis=1)

    @cached_property
    def seen(self) -> Series:
        """The actor in the picture, a row a frame: x, y, half its width, half its height."""
        zoom = self.view[:, 2:]
        halves = self.path[:, 2:] * self.actor.radius * EXTENTS[self.actor.shape]
        return np.hstack([(self.path[:, :2] - self.view[:, :2]) * zoom, halves * zoom])

    @cached_property
    def in_view(self) -> tuple[int, int]:
        """The first frame with the actor inside the picture, and the frame after the last."""
        inside = np.abs(self.seen[:, :2]) - self.seen[:, 2:] < np.array([0.5, self.half_height]) - SLIVER
        frames = np.flatnonzero(inside.all(axis=1))
        return int(frames[0]), int(frames[-1]) + 1

    @cached_property
    def covered(self) -> Series:
        """The share of the actor's width that is behind the pillar, for each frame."""
        if self.pillar is None:
            return np.zeros(self.frame_count)
        x, half = self.path[:, 0] - self.pillar.x, self.seen[:, 2] / self.view[:, 2]
        overlap = np.minimum(x + half, self.pillar.half_width) - np.maximum(x - half, -self.pillar.half_width)
        return np.asarray(np.clip(overlap / (2 * half), 0, 1))

    @property
    def spans(self) -> list[tuple[int, int]]:
        """Each step's frames, without those before the actor enters or after it has left."""
        first, last = self.in_view
        borders = accumulate((step.frames for step in self.steps), initial=0)
        return [(max(start, first), min(end, last)) for start, end in pairwise(borders)]
