"""How a model is shown which entity is meant: the frames, the outline or box, and the prompt."""

from collections.abc import Mapping, Sequence

import numpy as np

from motionatlas_dagster.config.scoring import View
from motionatlas_dagster.context.prompts import Prompts
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.picture import Picture
from motionatlas_dagster.media.render import TAGS, Shot, evenly_spaced, render, tagged_frames
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.models.protocol import Question

CAPTION_PROMPT = "region_caption"
TAGGED_PROMPT = "tagged_caption"
BOX_SCALE = 1000
MOST_UNSEEN = 0.2


def plan_shot(clip: Clip, track: Track | None, view: View, whole_clip: bool = True) -> Shot:
    """Frames over the whole clip, which is the released sampling, or else over the track.

    Under either outline grounding, at least one frame is sure to carry the outline.
    """
    frames = frames_of(track, view.frames) if track and not whole_clip else evenly_spaced(clip.frame_count, view.frames)
    if track is None or view.grounding == "none":
        return Shot(frames, max_pixels=view.max_pixels)
    _refuse_longer(track, clip)
    if view.grounding == "overlay_all":
        if not any(frame in track.regions for frame in frames):
            frames = _moved_onto(frames, track.frames)
        return Shot(frames, track, [frame for frame in frames if frame in track.regions], max_pixels=view.max_pixels)
    first = track.frames[0]
    frames = _moved_onto(frames, [first]) if view.replace_nearest else sorted({*frames, first})
    return Shot(frames, track, [first] if view.grounding == "first_mask" else [], max_pixels=view.max_pixels)


def frames_of(track: Track, wanted: int) -> list[int]:
    """Evenly spaced over the track, but with no more than MOST_UNSEEN of them where the entity is out of view."""
    first, last = track.span
    in_view = track.in_view()
    frames = [first + index for index in evenly_spaced(last - first, wanted)]
    if sum(not in_view[frame - first] for frame in frames) <= MOST_UNSEEN * len(frames):
        return frames
    seen, unseen = ((np.flatnonzero(mask) + first).tolist() for mask in (in_view, ~in_view))
    # The ends of that spread are left out: they lie next to frames that show the entity.
    spare = min(int(MOST_UNSEEN * wanted), int(len(seen) * MOST_UNSEEN / (1 - MOST_UNSEEN)))
    gaps = [unseen[index] for index in evenly_spaced(len(unseen), spare + 2)[1:-1]]
    return sorted(gaps + [seen[index] for index in evenly_spaced(len(seen), wanted - len(gaps))])


def pictures_of(clip: Clip, shot: Shot) -> tuple[Picture, ...]:
    return labelled(render(clip, [shot])[0])


def labelled(jpegs: Sequence[bytes]) -> tuple[Picture, ...]:
    return tuple(Picture(jpeg, f"Frame {number}:") for number, jpeg in enumerate(jpegs, 1))


def caption_prompt(shot: Shot, view: View, prompts: Prompts) -> str:
    if shot.track is None:
        return prompts.render(CAPTION_PROMPT, grounding="none", frame=None, box=None)
    first = next(frame for frame in shot.frames if frame in shot.track.regions)
    box = _box(shot.track, first)
    return prompts.render(CAPTION_PROMPT, grounding=view.grounding, frame=shot.frames.index(first) + 1, box=box)


def caption_question(
    clip: Clip, track: Track | None, view: View, prompts: Prompts, whole_clip: bool = True
) -> Question:
    """All that a model is given when it is asked for an entity's caption, in a test or in training."""
    shot = plan_shot(clip, track, view, whole_clip)
    return Question(caption_prompt(shot, view, prompts), pictures_of(clip, shot))


def plan_tagged(
    clip: Clip, named: Mapping[str, Track], span: tuple[int, int], view: View, prompts: Prompts, together: bool = False
) -> tuple[Shot, str]:
    """Several entities by name, with the prompt: for the caption of the first, or of all `together`."""
    tracks = tuple(named.values())
    for track in tracks:
        _refuse_longer(track, clip)
    frames = tagged_frames(tracks, *span, view.frames)
    firsts = [next((frame for frame in frames if frame in track.regions), None) for track in tracks]
    legend = [
        {"tag": tag, "colour": TAGS[tag][0], "name": name, "frame": None, "box": None}
        | ({} if first is None else {"frame": frames.index(first) + 1, "box": _box(track, first)})
        for tag, (name, track), first in zip(TAGS, named.items(), firsts, strict=False)
    ]
    outlined = {"overlay_all": frames, "first_mask": sorted({frame for frame in firsts if frame is not None})}.get(
        view.grounding, []
    )
    shot = Shot(frames, None, outlined, max_pixels=view.max_pixels, tagged=tracks if outlined else ())
    return shot, prompts.render(TAGGED_PROMPT, grounding=view.grounding, tagged=legend, together=together)


def _refuse_longer(track: Track, clip: Clip) -> None:
    if track.frames[-1] > (last := clip.frame_count - 1):
        raise InputError(f"{clip.path}: there is a mask for frame {track.frames[-1]}, but frames run from 0 to {last}")


def _box(track: Track, frame: int) -> list[int]:
    return [round(value) for value in track.box(frame, (BOX_SCALE, BOX_SCALE))]


def _moved_onto(frames: Sequence[int], annotated: Sequence[int]) -> list[int]:
    """Each sampled frame gives way to the closest of the annotated frames that are nearer to it than to any other."""
    moved: dict[int, int] = {}
    for wanted in annotated:
        nearest = min(frames, key=lambda frame: abs(frame - wanted))
        if nearest not in moved or abs(wanted - nearest) < abs(moved[nearest] - nearest):
            moved[nearest] = wanted
    return sorted(moved.get(frame, frame) for frame in frames)
