"""The tracks of one shot, from its detections and its pictures. Only the pictures between two key frames are held."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from motionatlas_dagster.media.clip import Clip, Pixels
from motionatlas_dagster.tracking.boxes import Detection
from motionatlas_dagster.tracking.detections import Span, key_frames, spread
from motionatlas_dagster.tracking.interval import Interval, Move
from motionatlas_dagster.tracking.linking import Linker
from motionatlas_dagster.tracking.movers import Stir
from motionatlas_dagster.tracking.release import Finds, released
from motionatlas_dagster.tracking.settings import DetectSettings
from motionatlas_dagster.tracking.shots import scaled
from motionatlas_dagster.tracking.sightings import Sighting, sightings_of

SIDE = 640
STEPS_PER_SECOND = 12


def find_tracks(
    clip: Clip, span: Span, detections: Mapping[int, Sequence[Detection]], settings: DetectSettings
) -> Finds:
    """`detections` are by key frame; a frame that shows nothing may be left out."""
    # On the shot's own clock, not even rounding depends on where in a video the shot lies.
    clip = replace(clip, times=(clip.times - clip.times[span[0]]).round(6))
    keys, size = key_frames(clip, span, settings.fps), scaled(clip.size, SIDE)
    scale = np.tile(np.divide(size, clip.size), 2)
    small = {key: [replace(d, box=tuple(scale * d.box)) for d in detections.get(key, ())] for key in keys}
    linker, cameras = Linker(size), {span[0]: (1 + 0j, 0j)}

    def sighted(interval: Interval) -> list[Sighting]:
        stir = Stir.of(interval) if settings.movers and not settings.labels else None
        return sightings_of(interval.pictures[0], small[interval.frames[0]], stir, settings.threshold)

    for interval in _intervals(clip, keys, small, settings.threshold):
        if interval.frames[0] == span[0]:
            for sighting in (each for each in sighted(interval) if each.sure):
                linker.begin(span[0], float(interval.times[0]), sighting)
        linker.step(interval, sighted(interval.backwards()))
        for (before, frame), (turn, shift) in zip(itertools.pairwise(interval.frames), interval.moves, strict=True):
            cameras[frame] = turn * cameras[before][0], turn * cameras[before][1] + shift
    return released(linker.trails, cameras, clip, span, size, settings)


def _intervals(
    clip: Clip, keys: Sequence[int], detections: Mapping[int, Sequence[Detection]], threshold: float
) -> Iterator[Interval]:
    plans = [spread(clip, first, last, STEPS_PER_SECOND) for first, last in itertools.pairwise(keys)]
    pictures = (pixels for _, pixels in clip.read(itertools.chain(keys, *plans), scaled(clip.size, SIDE)))
    colours: list[Pixels] = [next(pictures)]
    move: Move = 1, 0
    for frames in plans:
        colours = [colours[-1], *itertools.islice(pictures, len(frames) - 1)]
        things = [each.box for key in (frames[0], frames[-1]) for each in detections[key] if each.score >= threshold]
        interval = Interval.of(frames, clip.times[frames], colours, np.array(things).reshape(-1, 4), move)
        move = interval.moves[-1]
        yield interval
