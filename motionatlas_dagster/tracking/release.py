"""Which trails become tracks: no flicker, no ripple, and no part of something that has a track of its own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.track import Region, Size, Track
from motionatlas_dagster.tracking.boxes import Boxes, areas, centres, clipped, grown, inside, iou, moved
from motionatlas_dagster.tracking.detections import Span, key_frames
from motionatlas_dagster.tracking.interval import Move
from motionatlas_dagster.tracking.settings import DetectSettings
from motionatlas_dagster.tracking.sightings import Sighting
from motionatlas_dagster.tracking.trail import Trail

NAMED = 0.85
"""The least mean score, over all its sightings, at which a class names a track. A wrong name is a false caption."""
OF_CLASS = 0.3
"""The share of its votes from which a track counts as of a class that was asked for."""
TAIL_SECONDS = 0.6
"""A track goes on this far past its last sure sighting."""
LEAST_TRAVEL = 0.7
"""In its own sizes, for a thing that the detector does not vouch for."""
CROWDED = 0.4


@dataclass(frozen=True)
class Found:
    track: Track
    label: str
    """Empty where the detector is not sure of its class."""
    detected_as: str
    """The class with the most votes. Empty for a thing that was found by its motion alone."""
    score: float
    doubted: bool
    """It was ended because it might have been taken for another."""


@dataclass(frozen=True)
class Lost:
    """Something that moves was detected for long enough to have a track, but only in trails too short to keep."""

    kind: str
    first_frame: int
    last_frame: int


class Finds(NamedTuple):
    found: list[Found]
    lost: list[Lost]


@dataclass(frozen=True, eq=False)
class _Candidate:
    trail: Trail
    boxes: dict[int, Boxes]
    cameras: Mapping[int, Move]
    threshold: float

    @cached_property
    def seen(self) -> dict[int, Sighting]:
        return {key: each for key, each in self.trail.sightings.items() if key in self.boxes}

    @cached_property
    def scores(self) -> list[float]:
        return [max(each.scores.values(), default=0) for each in self.seen.values()]

    @cached_property
    def detected(self) -> bool:
        """The detector vouches for it, so it need not travel to be believed."""
        return bool(np.median(self.scores) >= (1 + self.threshold) / 2)

    @cached_property
    def scene(self) -> dict[int, Boxes]:
        """Its boxes as the camera of the shot's first frame would see them."""
        views = ((frame, box, *self.cameras[frame]) for frame, box in self.boxes.items())
        return {frame: moved(box, 1 / turn, -shift / turn) for frame, box, turn, shift in views}

    def travel(self, frames: Sequence[int]) -> float:
        return float(np.linalg.norm(np.ptp(centres(np.array([self.scene[frame] for frame in frames])), axis=0)))

    @cached_property
    def travels(self) -> bool:
        length = float(np.median(np.sqrt(areas(np.array([self.scene[key] for key in self.seen])))))
        return self.travel(list(self.seen)) > LEAST_TRAVEL * length


def released(
    trails: Sequence[Trail], cameras: Mapping[int, Move], clip: Clip, span: Span, size: Size, settings: DetectSettings
) -> Finds:
    """Tracks are in the order in which they appear, and from left to right."""
    candidates = [_Candidate(trail, _boxes(trail, clip, size), cameras, settings.threshold) for trail in trails]
    sound = [each for each in candidates if _is_sound(each, clip, span, settings)]
    kept: list[_Candidate] = []
    for each in sorted(sound, key=lambda each: -sum(map(areas, each.boxes.values())) * (1 + each.detected)):
        if not _is_part(each, kept):
            kept.append(each)
    kept.sort(key=lambda each: (min(each.boxes), each.boxes[min(each.boxes)][0]))
    scraps = [each for each in candidates if each.seen and each not in sound and not _is_part(each, kept)]
    found = [_found(each, clip, size, settings.labels) for each in kept]
    return Finds(found, list(_lost(scraps, clip, span, settings)))


def _boxes(trail: Trail, clip: Clip, size: Size) -> dict[int, Boxes]:
    """Weak sightings only bridge sure ones: after the last, they may be of anything that it passed."""
    end = clip.time_at(max(key for key, each in trail.sightings.items() if each.sure)) + TAIL_SECONDS
    known = trail.boxes | {frame: trail.ahead[frame] for frame in trail.followed}
    shown = (
        (frame, known[frame], clipped(known[frame], size)) for frame in sorted(known) if clip.time_at(frame) <= end
    )
    return {frame: part for frame, box, part in shown if areas(part) > 0.2 * areas(box)}


def _is_sound(candidate: _Candidate, clip: Clip, span: Span, settings: DetectSettings) -> bool:
    seen, votes = candidate.seen, candidate.trail.votes
    if len(sure := [key for key, each in seen.items() if each.sure]) < 2:
        return False
    # One that is never in the open may be a box round two things, and one that stays put a trick of the light.
    suspect = not candidate.travels or np.median([each.covered for each in seen.values()]) > CROWDED
    if not _lasts(sure, settings.min_seconds * (2 if suspect else 1), clip, span):
        return False
    if settings.labels and sum(votes[name] for name in settings.labels) < OF_CLASS * votes.total():
        return False
    moving = sum(each.moving for each in seen.values())
    scored = sum(score >= settings.threshold for score in candidate.scores)
    # Parallax and waves give a mover now and then, and flow would join those up.
    looks = 1 + (clip.time_at(sure[-1]) - clip.time_at(sure[0])) * min(settings.fps, clip.fps)
    often = scored >= max(3, 0.3 * looks) or moving >= max(3, 0.7 * looks)
    return candidate.detected or (candidate.travels and often)


def _lasts(frames: Sequence[int], seconds: float, clip: Clip, span: Span) -> bool:
    """For so long, or for half the shot."""
    shortest = min(seconds, (clip.time_at(span[1] - 1) - clip.time_at(span[0])) / 2)
    return clip.time_at(frames[-1]) - clip.time_at(frames[0]) >= shortest - 0.05


def _lost(scraps: Sequence[_Candidate], clip: Clip, span: Span, settings: DetectSettings) -> Iterator[Lost]:
    """Runs of key frames, each of which has a short, moving trail of one class."""
    seen_in: dict[str, set[int]] = defaultdict(set)
    for each in scraps:
        moves = each.travels or any(sighting.moving for sighting in each.seen.values())
        if each.detected and moves and not _lasts(list(each.seen), settings.min_seconds, clip, span):
            seen_in[each.trail.kind].update(each.seen)
    for kind in sorted(seen_in.keys() & (settings.labels or seen_in)):
        for seen, run in groupby(key_frames(clip, span, settings.fps), seen_in[kind].__contains__):
            if seen and len(frames := list(run)) > 2 and _lasts(frames, settings.min_seconds, clip, span):
                yield Lost(kind, frames[0], frames[-1])


def _is_part(part: _Candidate, wholes: Sequence[_Candidate]) -> bool:
    """A bag, a limb, a shadow or a second box: nearly always inside or against another, and going where that goes."""
    held: set[int] = set()
    for whole in wholes:
        if frames := [frame for frame in part.boxes if frame in whole.boxes]:
            own, other = (np.array([each.boxes[frame] for frame in frames]) for each in (part, whole))
            within = (inside(own, grown(other, 1.1)) > (0.8 if part.detected else 0.05)) | (iou(own, other) > 0.6)
            if within.mean() > 0.5 and whole.travel(frames) >= 0.7 * part.travel(frames):
                held.update(np.array(frames)[within].tolist())
    return len(held) > 0.7 * len(part.boxes)


def _found(candidate: _Candidate, clip: Clip, size: Size, wanted: Sequence[str]) -> Found:
    known, votes = list(candidate.boxes), candidate.trail.votes
    frames, edges = np.arange(known[0], known[-1] + 1), np.array(list(candidate.boxes.values())).T
    boxes = np.stack([np.interp(clip.times[frames], clip.times[known], edge) for edge in edges], axis=1)
    boxes = (boxes * np.tile(np.divide(clip.size, size), 2)).round(1)
    regions = {int(frame): Region.from_xyxy(box.tolist(), clip.size) for frame, box in zip(frames, boxes, strict=True)}
    name = max(wanted or votes, key=lambda name: votes[name], default="")
    score = votes[name] / len(candidate.trail.sightings)
    label = name if wanted or (score >= NAMED and votes[name] >= 0.75 * votes.total()) else ""
    return Found(Track.from_annotated(clip.size, regions), label, name, round(score, 3), candidate.trail.doubted)
