"""A person's word that a track is wrong, or jumps to another thing at a frame. Kept as files that no run touches."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.reviews.decisions import now
from motionatlas_dagster.engine.reviews.log import append_record, read_records
from motionatlas_dagster.engine.tables import EntityRow
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.render import evenly_spaced
from motionatlas_dagster.media.rle import Box
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.sources.listing import Entity, Problem
from motionatlas_dagster.store.blobs import Store
from motionatlas_dagster.tracking.boxes import iou
from motionatlas_dagster.tracking.pieces import cut

TrackAction = Literal["wrong", "cut", "withdraw"]
SAMPLES = 12
SAME_BOX, SAME_TRACK = 0.7, 0.75
WRONG = "its track was marked as wrong in review"


class BadCut(InputError):
    """The frame is not well inside the track."""


class Correction(BaseModel):
    """It is bound to where the track was, and not to its id, which changes when tracks are found anew."""

    model_config = ConfigDict(frozen=True)

    video: str
    entity_id: str
    media_hash: str
    boxes: dict[int, Box]
    """Some of the track's, as shares of the picture."""
    action: TrackAction
    frame: int | None = None
    """For a cut: the first frame of the second piece."""
    decided_at: datetime
    reviewer: str = ""
    captioned: bool = True
    """The entity had a narrative, which the random sample then counts as bad."""

    @model_validator(mode="after")
    def _frame_fits(self) -> Self:
        if (self.action == "cut") != (self.frame is not None):
            raise ValueError("a cut, and nothing else, comes with a frame")
        return self

    @classmethod
    def of(cls, entity: EntityRow, track: Track, action: TrackAction, frame: int | None = None) -> Self:
        frames = track.frames
        if frame is not None and not (len(frames) >= 4 and frames[1] < frame <= frames[-2]):
            raise BadCut(f"Not saved: a cut at frame {frame} leaves less than two frames of the track on one side.")
        frame = frame and track.frames_between(frame, track.span[1])[0]
        boxes = {frames[n]: track.box(frames[n], (1, 1)) for n in evenly_spaced(len(frames), SAMPLES)}
        named = {"video": entity.video, "entity_id": entity.entity_id, "media_hash": entity.media_hash}
        return cls(**named, boxes=boxes, action=action, frame=frame, decided_at=now())

    @property
    def pieces(self) -> set[str]:
        """The ids of the two entities that a cut makes."""
        whole = re.sub(r"@[0-9]+$", "", self.entity_id)
        return set() if self.frame is None else {f"{whole}@{min(self.boxes)}", f"{whole}@{self.frame}"}

    def is_of(self, entity: EntityRow) -> bool:
        """It is still the very entity that was corrected, so no run has applied this."""
        own = self.entity_id, self.media_hash, min(self.boxes), max(self.boxes) + 1
        return own == (entity.entity_id, entity.media_hash, entity.start_frame, entity.end_frame)

    def fit(self, track: Track) -> float:
        """How closely the track lies where the corrected one lay; 0 where it is another."""
        overlaps = np.zeros(len(self.boxes))
        for number, (frame, box) in enumerate(self.boxes.items()):
            if near := track.frames_between(frame - 2, frame + 3):
                overlaps[number] = iou(
                    np.array(box), np.array(track.box(min(near, key=lambda f: abs(f - frame)), (1, 1)))
                )
        return float(overlaps.mean()) if np.mean(overlaps > SAME_BOX) >= SAME_TRACK else 0


@dataclass(frozen=True)
class Corrections:
    """One source's. Each is a new file, and a withdrawal takes back the entity's last."""

    store: Store
    source: str

    def record(self, correction: Correction) -> None:
        append_record(self.store, self._folder(correction.video), correction)

    def standing(self, video: str | None = None) -> dict[str, list[Correction]]:
        """By video, in the order in which they were made."""
        found: dict[str, list[Correction]] = defaultdict(list)
        for each in read_records(self.store, self._folder(video), Correction, "a correction of a track"):
            own = found[each.video]
            if each.action != "withdraw":
                own.append(each)
            elif earlier := [other for other in own if other.entity_id == each.entity_id]:
                own.remove(earlier[-1])
        return {name: own for name, own in found.items() if own}

    def _folder(self, video: str | None) -> str:
        """No source's name begins with an underscore."""
        return f"reviews/_tracks/{self.source}" + ("" if video is None else f"/{digest(video)}")


def corrected(
    entities: Sequence[Entity],
    corrections: Sequence[Correction],
    media_hash: str,
    windows: Callable[[Track], list[int]],
) -> Iterator[Entity | Problem]:
    """In pieces, at people's cuts and at the frames that `windows` gives.

    A correction that fits no track is reported, since a person's work would otherwise vanish unseen.
    """
    applied = defaultdict(list)
    for each in corrections:
        fits = [(each.fit(e.track), each.entity_id.startswith(e.entity_id)) for e in entities]
        if each.media_hash == media_hash and fits and max(fits)[0]:
            applied[fits.index(max(fits))].append(each)
        else:
            made = f"the correction of {each.decided_at:%Y-%m-%d} ({each.action})"
            yield Problem(f"{each.entity_id} (correction)", f"{made} fits no track now. Look at this video's again")
    for number, entity in enumerate(entities):
        cuts = [each.frame for each in applied[number] if each.frame is not None]
        wrong = [(min(each.boxes), max(each.boxes) + 1) for each in applied[number] if each.action == "wrong"]
        for piece in cut(entity, [*windows(entity.track), *cuts]):
            spoilt = any(len(piece.track.frames_between(*span)) > 1 for span in wrong)
            yield Problem(piece.entity_id, WRONG) if spoilt else piece
