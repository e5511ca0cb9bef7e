"""The CPU cost of `motion` on 1080p, 30 fps H.264, on one thread: python -m benchmarks.motion_speed"""

import argparse
import tempfile
from collections import deque
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.footage import FPS, ball_track, cpu_seconds, write_footage
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.motion.analysis import analyse
from motionatlas_dagster.motion.settings import MotionSettings

SIZE, FRAMES = (1920, 1080), 5 * FPS
ENCODINGS = {
    "grainy": ({"preset": "veryfast", "crf": "20"}, 16),
    "clean": ({"preset": "veryfast", "crf": "26"}, 0),
    "cheapest-to-decode": ({"preset": "ultrafast", "crf": "30"}, 0),
}


def decode(path: Path) -> None:
    """With no conversion of the pictures."""
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        deque(container.decode(video=0), maxlen=0)


def farneback_filter(path: Path) -> float:
    """Data-Juicer's default motion score: whole-frame flow at full size, two pairs a second.

    Its frames come from our reader here, which is faster than its own seeks, so the comparison favours it.
    """
    pictures = (picture for _, picture in open_clip(path).read(range(0, FRAMES, FPS // 2), grey=True))
    flows = (cv2.calcOpticalFlowFarneback(*pair, None, 0.5, 3, 15, 3, 5, 1.2, 0) for pair in pairwise(pictures))
    return float(np.mean([cv2.magnitude(*cv2.split(flow)).mean() for flow in flows]))


def motion(path: Path, stored_tracks: list[str]) -> list[bytes]:
    """All that the stage does for one video, from stored tracks to stored trajectories."""
    motions = analyse(open_clip(path), [Track.from_json(text) for text in stored_tracks], MotionSettings())
    return [each.trajectory.to_bytes() for each in motions]


def report(path: Path, tracks: list[str]) -> None:
    jobs = {
        "decode": lambda: decode(path),
        "one": lambda: motion(path, tracks[:1]),
        "ten": lambda: motion(path, tracks),
    }
    took = cpu_seconds(jobs) | cpu_seconds({"farneback": lambda: farneback_filter(path)}, rounds=2)
    print(f"{path.stem}, {path.stat().st_size * 8e-6 * FPS / FRAMES:.1f} Mbit/s; CPU seconds for {FRAMES} frames:")
    print("  " + ", ".join(f"{name} {seconds:.3f}" for name, seconds in took.items()))
    print(f"  motion / decoding alone {took['one'] / took['decode']:.2f}")
    print(f"  Farneback filter / motion {took['farneback'] / took['one']:.1f}")
    print(f"  ten entities / one {took['ten'] / took['one']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the footage in this folder, and reuse it")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    tracks = [ball_track(number, SIZE, FRAMES).to_json() for number in range(10)]
    with tempfile.TemporaryDirectory() as scratch:
        for name, (options, grain) in ENCODINGS.items():
            report(write_footage((given.keep or Path(scratch)) / f"{name}.mp4", SIZE, FRAMES, options, grain), tracks)


if __name__ == "__main__":
    main()
