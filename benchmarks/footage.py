"""Generated H.264 footage for timing, and the clock that times it."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import av
import cv2
import numpy as np

from motionatlas_dagster.media.track import Region, Size, Track

FPS = 30
ROUNDS = 5


def cpu_seconds(jobs: Mapping[str, Callable[[], object]], rounds: int = ROUNDS) -> dict[str, float]:
    """Each job's least CPU time. The jobs take turns, so that a busy spell falls on all alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            began = time.process_time()
            job()
            best[name] = min(best[name], time.process_time() - began)
    return best


def write_footage(path: Path, size: Size, frames: int, options: dict[str, str], grain: float = 0) -> Path:
    """Ten balls cross a textured background while the camera pans to and fro."""
    if path.exists():
        return path
    (width, height), chance = size, np.random.default_rng(0)
    layers = (chance.normal(0, 24, (height // step + 2, width // step * 2 + 2, 3)) for step in (120, 30, 8))
    scene = sum(
        cv2.resize(layer.astype(np.float32), (2 * width, height), interpolation=cv2.INTER_CUBIC) for layer in layers
    )
    scene = np.clip(scene + 128, 0, 255).astype(np.uint8)
    noise = np.abs(chance.normal(0, grain, (height + 64, width + 64, 1))).astype(np.uint8).repeat(3, axis=2)
    unfinished = path.with_stem("unfinished")
    with av.open(str(unfinished), "w") as container:
        stream = container.add_stream("libx264", FPS, options | {"threads": "1"}, width=width, height=height)
        for frame in range(frames):
            left, (down, across) = round(width * (1 - np.cos(frame / 150)) / 2), chance.integers(64, size=2)
            picture = cv2.add(scene[:, left : left + width], noise[down : down + height, across : across + width])
            for number in range(10):
                cv2.circle(picture, *_ball(number, frame, size), (25 * number, 60, 200), -1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return unfinished.replace(path)


def repeated(clip: Path, times: int) -> Path:
    """The clip played several times over, without encoding it again."""
    path = clip.with_stem(f"{clip.stem}-x{times}")
    with av.open(str(clip)) as template, av.open(str(path), "w") as out:
        stream, length = out.add_stream_from_template(template.streams.video[0]), template.streams.video[0].duration
        for lap in range(times):
            with av.open(str(clip)) as source:
                for packet in (packet for packet in source.demux(video=0) if packet.size):
                    packet.pts, packet.dts, packet.stream = packet.pts + lap * length, packet.dts + lap * length, stream
                    out.mux(packet)
    return path


def ball_track(number: int, size: Size, frames: int, laps: int = 1) -> Track:
    """A mask in every frame."""
    masks = (cv2.circle(np.zeros(size[::-1], np.uint8), *_ball(number, frame, size), 1, -1) for frame in range(frames))
    return Track.from_annotated(size, dict(enumerate([Region.from_mask(mask) for mask in masks] * laps)))


def _ball(number: int, frame: int, size: Size) -> tuple[tuple[int, int], int]:
    across, down = 0.5 + 0.4 * np.sin(frame / 60 + 2 * number), 0.14 + 0.08 * number
    return (round(across * size[0]), round(down * size[1])), size[1] // 14
