"""A small video of a clip with its entities outlined, to see that the right thing was captioned."""

import io
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av

from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.render import Shot, draw
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.store.blobs import write_atomically

MAX_PIXELS = 854 * 480
TICK = Fraction(1, 1000)


def write_preview(clip: Clip, tracks: Sequence[Track], path: Path) -> None:
    """Only annotated frames are shown, each at its own time, so that no outline lags behind its entity."""
    frames = sorted({frame for track in tracks for frame in (*track.regions, *track.absent)})
    shots = [Shot(frames, track, track.regions, max_pixels=MAX_PIXELS) for track in tracks]
    width, height = (max(2, side // 2 * 2) for side in shots[0].size(clip))
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", width=width, height=height, options={"preset": "veryfast"})
        stream.time_base = stream.codec_context.time_base = TICK
        stamp = -1
        for frame, pixels in clip.read(frames, shots[0].size(clip)):
            for shot in shots:
                pixels = draw(clip, shot, frame, pixels)
            picture = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            stamp = max(stamp + 1, round((clip.time_at(frame) - clip.time_at(frames[0])) / float(TICK)))
            picture.pts, picture.time_base = stamp, TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    write_atomically(path, buffer.getvalue())
