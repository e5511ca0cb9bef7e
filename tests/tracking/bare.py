"""Small bare videos with known boxes, and a stand-in for the detector that knows two colours."""

import av
import cv2
import numpy as np

from motionatlas_dagster.tracking.boxes import Detection

SIZE, FPS, SIDE = (256, 144), 8, 24
TINTS = {"dog": (1, 0.1, 0.1), "cat": (0.1, 0.1, 1), "unknown": (0.1, 1, 0.1)}


def along(kind, x, y, dx, frames, dy=0, since=0):
    return kind, {since + n: (round(x + dx * n), round(y + dy * n)) for n in range(frames)}


def darting(kind, frames):
    """From side to side, too far in half a second for its sightings to be linked."""
    return kind, {n: (round(116 + 105 * np.cos(np.pi * n / 4)), 50) for n in range(frames)}


def scene(seed, frames, things, pan=0):
    """Each thing is a kind and its corner by frame, in the picture. The later ones pass in front."""
    chance = np.random.default_rng(seed)
    width = SIZE[0] + pan * frames
    layers = (cv2.resize(chance.normal(0, 28, (SIZE[1] // n, width // n)), (width, SIZE[1])) for n in (4, 24))
    floor = np.clip(sum(layers) + 128, 0, 255).astype(np.uint8)[..., None].repeat(3, axis=2)
    skin = cv2.resize(chance.uniform(130, 255, (6, 6)), (SIDE, SIDE), interpolation=0)[..., None]
    for frame in range(frames):
        picture = floor[:, pan * frame :][:, : SIZE[0]].copy()
        for kind, corners in things:
            if frame in corners:
                x, y = corners[frame]
                picture[y : y + SIDE, x : x + SIDE] = skin * TINTS[kind]
        yield picture


def write(path, *scenes):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "threads": "1", "qp": "0"}
        stream = container.add_stream("libx264", FPS, options, width=SIZE[0], height=SIZE[1])
        for picture in (picture for pictures in scenes for picture in pictures):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path


def by_colour(picture, size):
    scale, found = size[0] / picture.shape[1], []
    for label, channel in (("dog", 0), ("cat", 2)):
        mask = picture[..., channel].astype(int) - picture[..., 1] > 60
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:] * scale:
            if min(width, height) > SIDE / 2:
                found.append(Detection((x, y, x + width, y + height), 0.9, label))
    return found


def error_of(track, corners):
    """The most by which the track's centre is off, in pixels."""
    middles = {frame: np.mean(np.reshape(track.box(frame, SIZE), (2, 2)), axis=0) for frame in track.frames}
    return max(np.abs(middles[frame] - SIDE / 2 - corners[frame]).max() for frame in track.frames)
