"""Tiny, awkward video files whose frames show their own display index.

Each picture is a 4 x 8 grid: a red marker in the top-left cell, a row of index bits, a row of their complements,
and a moving block.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
ROWS, COLS, FPS, FRAMES = 4, 8, 25, 60
TICK = Fraction(1, FPS)
B_FRAMES = "bframes=3:b-adapt=0:scenecut=0"
NO_B = {"bf": "0", "g": "12"}


@dataclass(frozen=True)
class Odd:
    name: str
    codec: str = "libx264"
    pix_fmt: str = "yuv420p"
    options: dict[str, str] = field(default_factory=lambda: {"x264-params": f"{B_FRAMES}:keyint=24"})
    width: int = 128
    height: int = 96
    rotation: int = 0  # degrees counter-clockwise that a player must apply
    pixel_aspect: int = 1
    start: int = 0  # timestamp of the first frame, in ticks
    variable_rate: bool = False
    hidden: int = 0  # leading frames that an edit list hides
    audio_seconds: int = 0  # length of a silent track stored as stream 0
    cut_at: int | None = None  # the file ends inside this frame
    index_first: bool = False  # MP4 index before the media data


CLIPS = [
    Odd("plain.mp4", options=NO_B),
    Odd("bframes_long_gop.mp4", options={"x264-params": f"{B_FRAMES}:keyint=250"}),
    Odd("open_gop.mp4", options={"x264-params": f"{B_FRAMES}:keyint=14:open-gop=1"}),
    Odd("vfr.mp4", options=NO_B, variable_rate=True),
    Odd("start_offset.mp4", start=5 * FPS),
    Odd("edit_list.mp4", hidden=17),
    Odd("rotate_90.mp4", rotation=90),
    Odd("rotate_180.mp4", rotation=180),
    Odd("rotate_270.mp4", rotation=-90),
    Odd("non_square_pixels.mp4", pixel_aspect=2),
    Odd("odd_size.mp4", pix_fmt="yuv444p", width=131, height=97),
    Odd("hevc_10bit.mp4", "libx265", "yuv420p10le", {"x265-params": "log-level=none:keyint=24:pools=1"}),
    Odd("no_frame_count.webm", "libvpx-vp9", options={"g": "24", "cpu-used": "8"}),
    Odd("vfr.webm", "libvpx-vp9", options={"g": "24", "cpu-used": "8"}, variable_rate=True),
    Odd("mpegts.ts", start=35),
    Odd("mjpeg.avi", "mjpeg", "yuvj420p", {}),
    Odd("animated.gif", "gif", "rgb8", {}),
    Odd("audio_first.mp4", audio_seconds=3),
    Odd("audio_longer.mkv", audio_seconds=3),
    Odd("truncated.mp4", options=NO_B, cut_at=40, index_first=True),
    Odd("truncated_no_index.mp4", options=NO_B, cut_at=40),
]


def draw(index: int, width: int, height: int) -> Picture:
    """Return the upright RGB picture for `index` (modulo 256)."""
    grid = np.full((ROWS, COLS, 3), 128, np.uint8)
    bits = (index >> np.arange(COLS)) & 1
    grid[0, 0] = (255, 0, 0)
    grid[1] = 255 * bits[:, None]
    grid[2] = 255 - grid[1]
    grid[3, index % COLS] = 200
    return grid[np.arange(height) * ROWS // height][:, np.arange(width) * COLS // width]


def read_index(rgb: Picture) -> int | None:
    """Return the index an RGB frame of any size shows; None if turned, mirrored, BGR or damaged."""
    ys = ((np.arange(ROWS) + 0.5) * rgb.shape[0] / ROWS).astype(int)
    xs = ((np.arange(COLS) + 0.5) * rgb.shape[1] / COLS).astype(int)
    cells = rgb[ys][:, xs].astype(int)
    red, green, blue = cells[0, 0]
    contrast = (cells[1] - cells[2]).mean(axis=1)
    if red - max(green, blue) < 100 or np.abs(contrast).min() < 128:
        return None
    return int((contrast > 0) @ (1 << np.arange(COLS)))


def encode(clip: Odd, path: Path) -> None:
    with av.open(str(path), "w", options={"movflags": "faststart"} if clip.index_first else {}) as out:
        audio = out.add_stream("aac", rate=8000, layout="mono") if clip.audio_seconds else None
        video = out.add_stream(clip.codec, rate=FPS, options=dict(clip.options))
        turns = -clip.rotation // 90
        video.width, video.height = (clip.height, clip.width) if turns % 2 else (clip.width, clip.height)
        video.pix_fmt = clip.pix_fmt
        video.codec_context.thread_count = 1
        video.codec_context.sample_aspect_ratio = Fraction(clip.pixel_aspect)
        if clip.rotation:
            video.set_display_rotation(clip.rotation)
        if audio is not None:
            samples = np.zeros((1, 8000 * clip.audio_seconds), np.float32)
            silence = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
            silence.sample_rate, silence.pts = 8000, 0
            out.mux(audio.encode(silence) + audio.encode(None))
        pts = clip.start
        for index in range(-clip.hidden, FRAMES):
            stored = np.ascontiguousarray(np.rot90(draw(index, clip.width, clip.height), turns))
            frame = av.VideoFrame.from_ndarray(stored, format="rgb24")
            frame.pts, frame.time_base = pts, TICK
            out.mux(video.encode(frame))
            pts += 4 if clip.variable_rate and 20 <= index < 40 else 1
        out.mux(video.encode(None))


def trim_by_stream_copy(path: Path, hidden: int) -> None:
    """Do what `ffmpeg -ss T -i in -c copy` does: keep the lead-in, at negative times."""
    source = path.replace(path.with_suffix(".untrimmed"))
    with av.open(str(source)) as src, av.open(str(path), "w") as out:
        stream = out.add_stream_from_template(src.streams.video[0])
        for packet in src.demux(video=0):
            if packet.pts is not None and packet.dts is not None:
                shift = int(hidden * TICK / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
                out.mux(packet)
    source.unlink()


def truncate(path: Path, frame: int) -> None:
    with av.open(str(path)) as src:
        ends = [p.pos + p.size // 2 for p in src.demux(video=0) if p.pos is not None]
    path.write_bytes(path.read_bytes()[: ends[frame]])


def write(clip: Odd, folder: Path) -> Path:
    path = folder / clip.name
    encode(clip, path)
    if clip.hidden:
        trim_by_stream_copy(path, clip.hidden)
    if clip.cut_at is not None:
        truncate(path, clip.cut_at)
    return path
