"""The cost of 16 outlined frames, and memory against a video's length: python -m benchmarks.frame_speed"""

import argparse
import multiprocessing
import os
import re
import tempfile
from pathlib import Path

import cv2
import numpy as np
from pycocotools import mask as coco

from benchmarks.footage import FPS, ball_track, cpu_seconds, repeated, write_footage
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.render import JPEG_QUALITY, OUTLINE_RGB, OUTLINE_WIDTH, Shot, evenly_spaced, render
from motionatlas_dagster.media.track import Size, Track
from motionatlas_dagster.motion.analysis import analyse
from motionatlas_dagster.motion.settings import MotionSettings

SIZE, FRAMES = (1920, 1080), 8 * FPS
OPTIONS = {"preset": "veryfast", "crf": "23", "g": "250", "sc_threshold": "0"}


def ours(path: Path, track: Track) -> list[bytes]:
    clip = open_clip(path)
    frames = evenly_spaced(clip.frame_count, 16)
    return render(clip, [Shot(frames, track, frames)])[0]


def by_seeking(path: Path, track: Track, size: Size) -> list[bytes]:
    """One OpenCV seek a frame, as the released evaluator reads them."""
    capture, jpegs = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]), []
    for frame in evenly_spaced(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 16):
        capture.set(cv2.CAP_PROP_POS_FRAMES, frame)
        _, picture = capture.read()
        mask = np.ascontiguousarray(coco.decode({"size": SIZE[::-1], "counts": track.regions[frame].counts}))
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        picture = cv2.resize(cv2.drawContours(picture, contours, -1, OUTLINE_RGB, OUTLINE_WIDTH), size)
        jpegs.append(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes())
    return jpegs


def compare(path: Path, track: Track) -> None:
    size = Shot([]).size(open_clip(path))
    took = cpu_seconds({"ours": lambda: ours(path, track), "seeks": lambda: by_seeking(path, track, size)}, rounds=2)
    print(
        f"{len(track.frames) / FPS:.0f} s clip: {took['ours']:.2f} CPU seconds, {took['seeks']:.2f} by OpenCV seeks, "
        f"{took['seeks'] / took['ours']:.1f} times faster"
    )


def peak_megabytes(path: Path, stored_track: str) -> float:
    """Of a fresh process that scores the whole video and renders 16 frames of it. Linux only."""
    cv2.setNumThreads(1)
    track = Track.from_json(stored_track)
    analyse(open_clip(path), [track], MotionSettings())
    ours(path, track)
    # Unlike getrusage, this does not start from the parent's peak.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{os.getpid()}/status").read_text())[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the footage in this folder, and reuse it")
    given = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        short = write_footage((given.keep or Path(scratch)) / "long-gop.mp4", SIZE, FRAMES, OPTIONS, grain=3)
        for laps in (1, 75):
            compare(repeated(short, laps), ball_track(0, SIZE, FRAMES, laps))
        peaks = []
        for laps in (3, 30):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                track = ball_track(0, SIZE, FRAMES, laps).to_json()
                peaks.append(pool.apply(peak_megabytes, (repeated(short, laps), track)))
            print(f"{laps * FRAMES / FPS:.0f} s clip: peak memory {peaks[-1]:.0f} MB")
        print(f"ten times the length: {peaks[1] / peaks[0] - 1:+.1%}")


if __name__ == "__main__":
    main()
