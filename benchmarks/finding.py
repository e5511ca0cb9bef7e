"""Entities found in bare videos, against annotations that the finder never sees.

python -m benchmarks.finding crowd CLIPS/campus/boxes.csv   # identity, cover, IDF1 and CPU time
python -m benchmarks.finding single CLIPS/real LABELS.csv   # each clip's moving entity, and its direction
python -m benchmarks.finding joined VIDEO VIDEO ...         # joined with cuts, against each alone
python -m benchmarks.finding memory VIDEO --seconds 10      # at ten times the length

`--kept FOLDER` keeps the detections of `crowd` and `single`, for work on the linking.
"""

import argparse
import csv
import json
import multiprocessing
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple
from itertools import pairwise
from pathlib import Path

import av

from benchmarks.footage import repeated
from benchmarks.track_marks import idf1, purity_and_cover, share_found
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.pipeline import build_all
from motionatlas_dagster.engine.tables import ENTITIES, TRACKS
from motionatlas_dagster.facts import values_of
from motionatlas_dagster.media.clip import Clip, Pixels
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.motion.analysis import Motion, analyse
from motionatlas_dagster.motion.measure import measure
from motionatlas_dagster.motion.settings import DEFAULT_THRESHOLDS, MotionSettings
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.sources.formats import recognise, scan
from motionatlas_dagster.sources.listing import Entity, Listing
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.tracking.boxes import Detection
from motionatlas_dagster.tracking.detections import detections_in
from motionatlas_dagster.tracking.finding import find_tracks
from motionatlas_dagster.tracking.pieces import cut, window_starts
from motionatlas_dagster.tracking.settings import BARE_WINDOW, DetectSettings
from motionatlas_dagster.tracking.shots import cuts_in
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides, SourceSettings

DIRECTIONS = ("horizontal", "vertical", "depth")
SOURCE = {"source": "clips"}


def annotated(path: Path, scratch: Path) -> Iterator[tuple[Clip, list[Entity]]]:
    for listing in (each for each in scan(path, recognise(path), scratch) if isinstance(each, Listing)):
        clip = open_clip(listing.media, listing.fps)
        yield clip, [each for each in listing.entities(clip) if isinstance(each, Entity)]


def tracks_in(clip: Clip, kept: Path | None, spent: Counter[str]) -> list[Track]:
    settings, file, clock = DetectSettings(), kept and kept / f"{clip.path.stem}.json", [time.process_time()]
    spans = list(pairwise([0, *cuts_in(clip, (0, clip.frame_count)), clip.frame_count]))
    clock.append(time.process_time())
    stored = json.loads(file.read_text()) if file and file.exists() else {}
    if stored.get("spans") == [list(span) for span in spans]:
        seen = {int(frame): [Detection(*each) for each in rows] for frame, rows in stored["seen"].items()}
    else:
        seen = dict(detections_in(clip, spans, settings))
        if file:
            file.write_text(json.dumps({"spans": spans, "seen": {f: list(map(astuple, s)) for f, s in seen.items()}}))
    clock.append(time.process_time())
    finds = [find_tracks(clip, span, seen, settings) for span in spans]
    for lost in (each for own in finds for each in own.lost):
        print(f"{clip.path.stem}: could not follow {lost.kind} in frames {lost.first_frame} to {lost.last_frame}")
    for name, (began, ended) in zip(
        ("shots", "detecting", "linking"), pairwise([*clock, time.process_time()]), strict=True
    ):
        spent[name] += ended - began
    spent["cuts"] += len(spans) - 1
    return [each.track for own in finds for each in own.found]


def moving(clip: Clip, tracks: list[Track]) -> list[tuple[Track, Motion]]:
    """Those that the motion filter releases."""
    analysed = zip(tracks, analyse(clip, tracks, MotionSettings()), strict=True)
    return [(track, motion) for track, motion in analysed if motion.scene_score >= DEFAULT_THRESHOLDS["scene"]]


def crowd(given: argparse.Namespace, scratch: Path) -> None:
    ((clip, people),) = annotated(given.paths[0], scratch)
    tracks, truth = tracks_in(clip, given.kept, spent := Counter[str]()), [each.track for each in people]
    windows = [e.track for t in tracks for e in cut(Entity("", "", t), window_starts(t, clip.time_at, BARE_WINDOW))]
    for name, own in (("tracks", tracks), ("in windows", windows)):
        released = [track for track, _ in moving(clip, own)]
        pure, cover = purity_and_cover(truth, released)
        figures = ", ".join(f"{key} {value:.3g}" for key, value in idf1(truth, released).items())
        print(f"{name}: {pure} of {len(released)} stay on one person, and cover {cover:.1%}; {figures}")
    spent.pop("cuts")
    each = {name: seconds / clip.time_at(clip.frame_count) for name, seconds in spent.items()}
    print(f"{sum(each.values()):.2f} CPU s a second:", ", ".join(f"{name} {part:.2f}" for name, part in each.items()))


def single(given: argparse.Namespace, scratch: Path) -> None:
    """A clip counts where one released track lies on an entity that is labelled as moving for half of its frames."""
    with given.paths[1].open(newline="") as file:
        ways = {row["entity_id"]: [row[name].split("|") for name in DIRECTIONS] for row in csv.DictReader(file)}
    movers = {name for name, own in ways.items() if any(way[0] not in ("none", "") for way in own)}
    counts, spent = Counter[str](), Counter[str]()
    for clip, entities in annotated(given.paths[0], scratch):
        if not (wanted := [each for each in entities if each.entity_id in movers]):
            continue
        released = moving(clip, tracks_in(clip, given.kept, spent))
        pairs = [(share_found(e.track, track, 0.3), e, track, motion) for e in wanted for track, motion in released]
        share, entity, track, motion = max(pairs, key=lambda pair: pair[0], default=(0, None, None, None))
        strict = max((share_found(e.track, track, 0.5) for e in wanted for track, _ in released), default=0)
        counts.update({"clips": 1, "found at IoU 0.3": share >= 0.5, "found at IoU 0.5": strict >= 0.5})
        said = ""
        if entity and track and motion and share >= 0.5:
            (real,) = (
                m
                for e, m in zip(entities, analyse(clip, [e.track for e in entities], MotionSettings()), strict=True)
                if e is entity
            )
            ours, theirs = (
                values_of(measure(motion.trajectory, *track.span)),
                values_of(measure(real.trajectory, *entity.track.span)),
            )
            for name in (name for name in DIRECTIONS if name in theirs):
                outcome = "silent" if name not in ours else "same" if ours[name] == theirs[name] else "other"
                counts[f"{name} {outcome}"] += 1
                said += f" {name} {ours.get(name, '-')}/{theirs[name]}"
        print(
            f"{clip.path.stem:15} {len(released):2} released; best {share:.0%} ({strict:.0%} at 0.5){said}", flush=True
        )
    print(", ".join(f"{name}: {count}" for name, count in sorted(counts.items())), f"; false cuts: {spent['cuts']}")


def write_lossless(path: Path, pictures: Iterable[Pixels], like: Clip) -> Path:
    path.parent.mkdir(exist_ok=True)
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "qp": "0"}
        stream = container.add_stream("libx264", round(like.fps), options, width=like.size[0], height=like.size[1])
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path


def built(videos: Path, home: Path, until: str, settings: tuple[str, ...] = ()) -> float:
    """Through the stages. Gives the process's peak memory in MB."""
    (workspace := Workspace(home)).add_source("clips", SourceSettings(path=str(videos), format="videos"))
    with Run(workspace, Overrides(assignments=settings), workers=Inline()) as run:
        results = build_all(run.context(SOURCE), until)
    assert results[until].manifest.total("counts")["done"], f"{until} has nothing"
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def joined(given: argparse.Namespace, scratch: Path) -> None:
    clips, folder = [open_clip(path) for path in given.paths], scratch / "videos"
    for number, clip in enumerate(clips):
        write_lossless(folder / f"{number}.mp4", (picture for _, picture in clip.read(size=clips[0].size)), clips[0])
    write_lossless(folder / "all.mp4", (p for clip in clips for _, p in clip.read(size=clips[0].size)), clips[0])
    built(folder, scratch / "home", "entities")
    found: dict[bool, set[object]] = {True: set(), False: set()}
    for item in Tables(Workspace(scratch / "home").store).items([ENTITIES, TRACKS], SOURCE):
        row, track = item.one(ENTITIES), Track.from_json(item.one(TRACKS).regions)
        offset = 0 if row.media == "all.mp4" else sum(clip.frame_count for clip in clips[: int(row.video)])
        found[row.media == "all.mp4"].add((row.label, *((f + offset, r.box) for f, r in track.regions.items())))
    print(f"{len(found[False])} entities alone, {len(found[True])} joined, {len(found[True] & found[False])} the same")


def memory(given: argparse.Namespace, scratch: Path) -> None:
    """Each step in a process of its own, or the detector's weights would hide the others' growth."""
    clip = open_clip(given.paths[0])
    frames = range(min(clip.frame_count, round(given.seconds * clip.fps)))
    short = write_lossless(scratch / "short.mp4", (picture for _, picture in clip.read(frames)), clip)
    videos = short, repeated(short, 10)
    for until in ("detections", "motion"):
        peaks = []
        for video in videos:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                peaks.append(pool.submit(built, video, scratch / video.stem, until, tuple(given.set)).result())
        print(f"up to {until}: {peaks[0]:.0f} MB, and {peaks[1]:.0f} MB at ten times ({peaks[1] / peaks[0] - 1:+.1%})")


def main() -> None:
    jobs = {job.__name__: job for job in (crowd, single, joined, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--kept", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--set", action="append", default=[], help="a setting for `memory`")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        jobs[given.job](given, Path(scratch))


if __name__ == "__main__":
    main()
