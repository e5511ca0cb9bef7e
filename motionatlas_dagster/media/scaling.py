"""Resizing pictures, by the quickest way that does not alias."""

from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from motionatlas_dagster.media.clip import Pixels
from motionatlas_dagster.media.track import Size

_LUMA_FIRST = frozenset({"yuv420p", "yuv422p", "yuv444p"})
_TO_FULL_RANGE = np.clip(np.rint((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)


def resize(pixels: Pixels, size: Size) -> Pixels:
    # OpenCV halves several times faster than it shrinks by any other factor.
    while (
        pixels.shape[1] >= 2 * size[0]
        and pixels.shape[0] >= 2 * size[1]
        and not (pixels.shape[0] | pixels.shape[1]) & 1
    ):
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    if (pixels.shape[1], pixels.shape[0]) == size:
        return pixels
    method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method))


def frame_pixels(frame: av.VideoFrame, size: Size, grey: bool, scaler: VideoReformatter) -> Pixels:
    """A decoded frame at `size`, as RGB or grey."""
    if grey and frame.format.name in _LUMA_FIRST and frame.color_range != ColorRange.JPEG:
        plane = frame.planes[0]
        luma = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]
        return np.asarray(cv2.LUT(resize(luma, size), _TO_FULL_RANGE))
    picture = scaler.reformat(frame, *size, "gray" if grey else "rgb24", interpolation="AREA", threads=1)
    return np.asarray(picture.to_ndarray(), np.uint8)
