"""How well SAM 2.1 recovers a DAVIS entity's masks from one box: python -m benchmarks.tracking DAVIS_FOLDER VIDEO"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.track import Region
from motionatlas_dagster.sources.formats import scan
from motionatlas_dagster.sources.listing import Entity, Listing
from motionatlas_dagster.store.blobs import FolderStore
from motionatlas_dagster.tracking.seeds import Seed, track_seeds
from motionatlas_dagster.tracking.settings import TrackSettings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("video")
    parser.add_argument("--frame", type=int, default=0)
    parser.add_argument("--fps", type=float, default=TrackSettings().fps)
    parser.add_argument("--point", action="store_true", help="start from the box's centre")
    parser.add_argument("--workspace", type=Path, help="keep the track here, where `motionatlas caption` finds it")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        listings = (found for found in scan(given.folder, "davis", Path(scratch)) if isinstance(found, Listing))
        listing = next(listing for listing in listings if listing.video == given.video)
        clip = open_clip(listing.media)
        truth = next(found for found in listing.entities(clip) if isinstance(found, Entity)).track
        x1, y1, x2, y2 = truth.box(given.frame, clip.size)
        mark = ((x1 + x2) / 2, (y1 + y2) / 2) if given.point else Region.from_xyxy((x1, y1, x2, y2), clip.size)
        store = FolderStore(given.workspace or Path(scratch))
        began, cpu = time.perf_counter(), time.process_time()
        (track,) = track_seeds(clip, [Seed(given.frame, clip.size, mark)], TrackSettings(fps=given.fps), store)
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    overlaps = []
    for frame in sorted({*track.regions, *track.absent}):
        ours, real = (t.mask(frame, clip.size) if frame in t.regions else np.False_ for t in (track, truth))
        overlaps.append((ours & real).sum() / (ours | real).sum() if (ours | real).any() else 1.0)
    print(f"{len(overlaps)} of {clip.frame_count} frames: mean IoU {np.mean(overlaps):.3f}, lowest {min(overlaps):.3f}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"{seconds:.0f} s, {cpu:.0f} CPU s, with imports and loading; peak memory {peak:.0f} MB")


if __name__ == "__main__":
    main()
