"""Measurements against labels of real clips: python -m benchmarks.real_motion LABELS.csv CLIPS_FOLDER

The file's columns are folder, video and track, then one for each attribute; an empty cell is not labelled.
"""

import argparse
import csv
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from motionatlas_dagster.media.clip import Clip, Pixels
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.scaling import resize
from motionatlas_dagster.media.track import Region, Size, Track
from motionatlas_dagster.motion.analysis import Motion, analyse
from motionatlas_dagster.motion.measure import measure
from motionatlas_dagster.motion.settings import MotionSettings
from motionatlas_dagster.sources.formats import recognise, scan
from motionatlas_dagster.sources.listing import Entity, Listing

MIRRORED = {"left": "right", "right": "left"}
REVERSED = MIRRORED | {"nearer": "farther", "farther": "nearer", "up": "down", "down": "up"}


@dataclass(frozen=True, eq=False)
class HeldClip(Clip):
    pictures: list[Pixels]

    def _read(self, wanted: list[int], size: Size, grey: bool) -> Iterator[tuple[int, Pixels]]:
        assert grey
        return ((index, resize(self.pictures[index], size)) for index in wanted)

    def content_hash(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Case:
    pictures: list[Pixels]
    fps: float
    tracks: list[Track]
    labels: list[dict[str, str]]

    def analysed(self) -> list[Motion]:
        size, times = self.pictures[0].shape[::-1], np.arange(len(self.pictures)) / self.fps
        return analyse(HeldClip(Path(), size, size, times, self.fps, self.pictures), self.tracks, MotionSettings())

    def with_regions(self, change: Callable[[Track, int], Region | None]) -> "Case":
        regions = [{frame: change(track, frame) for frame in track.frames} for track in self.tracks]
        kept = [{frame: region for frame, region in each.items() if region} for each in regions]
        return replace(self, tracks=[replace(t, regions=r) for t, r in zip(self.tracks, kept, strict=True)])

    def with_frames(self, order: range) -> "Case":
        tracks = [
            Track.from_annotated(
                t.size,
                {new: t.regions.get(old) for new, old in enumerate(order) if old in t.regions or old in t.absent},
            )
            for t in self.tracks
        ]
        return replace(self, pictures=[self.pictures[old] for old in order], tracks=tracks)

    def with_labels(self, swaps: dict[str, str]) -> "Case":
        return replace(self, labels=[{k: swaps.get(v, v) for k, v in each.items()} for each in self.labels])


def mirrored(case: Case) -> Case:
    def flipped(track: Track, frame: int) -> Region | None:
        if track.regions[frame].counts is not None:
            return Region.from_mask(track.mask(frame, track.size)[:, ::-1])
        x1, y1, x2, y2 = track.regions[frame].box
        return Region.from_xyxy((track.size[0] - x2, y1, track.size[0] - x1, y2), track.size)

    pictures = [np.ascontiguousarray(picture[:, ::-1]) for picture in case.pictures]
    return replace(case.with_regions(flipped), pictures=pictures).with_labels(MIRRORED)


def backwards(case: Case) -> Case:
    return case.with_frames(range(len(case.pictures))[::-1]).with_labels(REVERSED)


VARIANTS: dict[str, Callable[[Case], Case]] = {
    "as filmed": lambda case: case,
    "mirrored": mirrored,
    "reversed": backwards,
    "mirrored and reversed": lambda case: mirrored(backwards(case)),
    "boxes only": lambda case: case.with_regions(lambda t, frame: Region.from_xyxy(t.regions[frame].box, t.size)),
    "every 4th frame annotated": lambda case: case.with_regions(lambda t, f: None if f % 4 else t.regions[f]),
    "a quarter of the frame rate": lambda c: replace(c.with_frames(range(0, len(c.pictures), 4)), fps=c.fps / 4),
    "taken for 60 frames a second": lambda case: replace(case, fps=60),
}


def read_cases(labels: Path, clips: Path) -> Iterator[tuple[list[str], Case]]:
    with labels.open(encoding="utf-8-sig", newline="") as file:
        rows = {(row.pop("folder"), row.pop("video"), row.pop("track")): row for row in csv.DictReader(file)}
    with tempfile.TemporaryDirectory() as cache:
        for folder in sorted({key[0] for key in rows}):
            for listing in scan(clips / folder, recognise(clips / folder), Path(cache)):
                assert isinstance(listing, Listing), listing
                clip = open_clip(listing.media, listing.fps)
                entities = [found for found in listing.entities(clip) if isinstance(found, Entity)]
                cells = [rows.pop((folder, listing.video, entity.track_id), {}) for entity in entities]
                pictures = [picture for _, picture in clip.read(grey=True)]
                labelled = [{name: value for name, value in each.items() if value} for each in cells]
                yield [e.entity_id for e in entities], Case(pictures, clip.fps, [e.track for e in entities], labelled)
    assert not rows, f"labelled but not found: {list(rows)}"


def marked(names: list[str], case: Case) -> Iterator[tuple[str, str]]:
    """For each labelled cell: right, wrong or silent, and which cell it is."""
    for name, motion, labels in zip(names, case.analysed(), case.labels, strict=True):
        stated = {each.attribute: each.value for each in measure(motion.trajectory, *motion.trajectory.span)}
        for attribute, label in labels.items():
            value = stated.get(attribute)
            yield "right" if value == label else "wrong" if value else "silent", f"{name} {attribute}={value}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("clips", type=Path)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    counts = {variant: Counter[str]() for variant in VARIANTS}
    for names, case in read_cases(given.labels, given.clips):
        for name, motion in zip(names, case.analysed(), strict=True):
            print(f"{name}: paper score {motion.paper_score:.1f}, scene score {motion.scene_score:.1f}")
        for variant, change in VARIANTS.items():
            for outcome, cell in marked(names, change(case)):
                counts[variant][outcome] += 1
                if outcome != "right":
                    print(f"  {outcome}, {variant}: {cell}")
    for variant, count in counts.items():
        print(f"{variant}: {count['right']} right, {count['wrong']} wrong, {count['silent']} not stated")


if __name__ == "__main__":
    main()
