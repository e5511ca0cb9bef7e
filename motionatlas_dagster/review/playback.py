"""An entity's clip as outlined pictures with their times. Any source plays this way, whatever its codec."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motionatlas_dagster.engine.tables import EntityRow
from motionatlas_dagster.media.render import Shot, evenly_spaced, render
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.review.skeletons import Line
from motionatlas_dagster.workspace.source import Source

SMOOTH_RATE = 4
"""Annotated frames a second from which only they are played, so that the outline does not flicker."""


@dataclass(frozen=True)
class Reel:
    frames: list[int]
    times: list[float]
    """One for each frame, and then the end."""
    jpegs: list[bytes]
    thinned: bool
    """Frames were left out to stay within the limit."""
    boxes: list[list[float] | None]
    """For a frame between two annotated ones: about where the entity is, in shares of the picture."""
    skeletons: Sequence[Sequence[Line]] = ()


def reel(source: Source, entity: EntityRow, track: Track, span: tuple[int, int], most: int, max_pixels: int) -> Reel:
    clip, (start, end) = source.open(entity), span
    annotated = sorted(frame for frame in (*track.regions, *track.absent) if start <= frame < end)
    is_dense = len(annotated) >= SMOOTH_RATE * (clip.time_at(end) - clip.time_at(start))
    playable = annotated if is_dense else list(range(start, end))
    frames = [playable[index] for index in evenly_spaced(len(playable), most)]
    if len(frames) < len(playable) and not is_dense:
        # Thinning by time alone could skip every outline of a sparse track.
        marked = [annotated[index] for index in evenly_spaced(len(annotated), most // 2)]
        frames = sorted({*marked, *(playable[index] for index in evenly_spaced(len(playable), most - len(marked)))})
    (jpegs,) = render(clip, [Shot(frames, track, track.regions.keys(), max_pixels=max_pixels)])
    times = [clip.time_at(frame) for frame in (*frames, end)]
    return Reel(frames, times, jpegs, len(frames) < len(playable), _boxes_between(track, frames))


def _boxes_between(track: Track, frames: Sequence[int]) -> list[list[float] | None]:
    known = np.array([track.box(frame, (1, 1)) for frame in track.frames])
    boxes = np.column_stack([np.interp(frames, track.frames, edge) for edge in known.T]).round(4).tolist()
    unmarked = set((np.flatnonzero(track.in_view()) + track.span[0]).tolist()) - track.regions.keys()
    return [box if frame in unmarked else None for frame, box in zip(frames, boxes, strict=True)]
