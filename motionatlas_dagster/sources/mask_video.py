"""Masks saved as a video of their own. Lossy coding blurs their values, so each pixel takes the nearest flat colour."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import Clip, Pixels
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.render import evenly_spaced
from motionatlas_dagster.media.video import VIDEO_SUFFIXES
from motionatlas_dagster.sources import notes
from motionatlas_dagster.sources.files import Folder
from motionatlas_dagster.sources.layout import Layout, Scan
from motionatlas_dagster.sources.listing import Entity, Listing, Problem
from motionatlas_dagster.sources.mask_image import MaskImage, background_of, packed
from motionatlas_dagster.sources.mask_tracks import add_labelled, at_their_rate, finish_labelled
from motionatlas_dagster.sources.mirror import is_mask_video
from motionatlas_dagster.sources.numbering import Numbering
from motionatlas_dagster.sources.options import FRAME_OPTIONS, NO_OPTIONS, ReadOptions
from motionatlas_dagster.sources.pairing import paired
from motionatlas_dagster.sources.track_builder import TrackBuilders

SAMPLES = 24
MAX_COLOURS = 32
NOISE = 12
"""The most that lossy coding moves a level inside a flat area."""
APART = 40
"""Colours nearer than this in every channel are one."""
SQUARE = np.ones((3, 3), np.uint8)


def _mask_videos(folder: Folder) -> list[Path]:
    return [file for file in folder.annotation_files(*VIDEO_SUFFIXES) if is_mask_video(file)]


def _holds(folder: Folder, options: ReadOptions = NO_OPTIONS) -> bool:
    """face_mask.mp4 is a mask only beside face.mp4."""
    if not (files := _mask_videos(folder)):
        return False
    if folder.only or options.videos or folder.path.name.lower() in ("masks", "mask"):
        return True
    names = {re.sub(r"[-_ .]?[a-zA-Z]+$", "", file.stem) for file in files}
    return "" in names or bool(folder.file(*(name + suffix for name in names for suffix in VIDEO_SUFFIXES)))


def _read(folder: Folder, scan: Scan) -> Iterator[Listing | Problem]:
    return paired(_mask_videos(folder), scan, lambda file: partial(_entities, file, scan.options))


def _entities(file: Path, options: ReadOptions, video: str, clip: Clip) -> Iterator[Entity | Problem]:
    masks = open_clip(file)
    counting = Numbering(options.first_frame or 0, options.frame_step or _step(masks, clip)).told()
    samples = [pixels for _, pixels in masks.read(evenly_spaced(masks.frame_count, SAMPLES), masks.stored_size)]
    exact = [MaskImage.of(packed(pixels)) for pixels in samples]
    to_mask: Callable[[Pixels], MaskImage]
    few = len(np.unique(np.concatenate([mask.values for mask in exact]))) <= MAX_COLOURS
    if few and not any(mask.thin().any() for mask in exact):
        notes.decided("each value or colour of the mask video is one entity")
        to_mask, background = (lambda pixels: MaskImage.of(packed(pixels))), background_of(exact, file)
    else:
        notes.decided("each flat colour of the mask video is one entity, and the one around them is background")
        to_mask, background = partial(_nearest, _flat_colours(samples, file)), 0
    builders, annotated = TrackBuilders(video, clip, file), []
    for number, pixels in masks.read(range(max(0, counting.first), masks.frame_count), masks.stored_size):
        if (frame := counting.frame(number)) < clip.frame_count:
            annotated.append(frame)
            add_labelled(builders, frame, f"frame {number}", to_mask(pixels), background)
    return at_their_rate(finish_labelled(builders, annotated, {}), annotated, builders, options)


def _step(masks: Clip, clip: Clip) -> float:
    """Frame for frame, unless fewer masks last as long as the video does."""
    if masks.frame_count > clip.frame_count:
        raise InputError(
            f"{masks.path}: has {masks.frame_count:,} frames, but {clip.path.name} has {clip.frame_count:,}. "
            "If they begin together at one rate, give --frame-step 1"
        )
    gap = abs(masks.time_at(masks.frame_count) - clip.time_at(clip.frame_count))
    slower = masks.frame_count < clip.frame_count - 1 and masks.fps < 0.99 * clip.fps
    return round(clip.fps / masks.fps, 6) if slower and gap <= 1.5 / masks.fps else 1


def _flat_colours(samples: list[Pixels], file: Path) -> NDArray[np.int16]:
    """The background's first, then the entities' from dark to light."""
    areas: Counter[tuple[int, ...]] = Counter()
    flat_share = 0.0
    for pixels in samples:
        flat = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, SQUARE, iterations=2).max(2) <= NOISE
        flat_share += flat.mean() / len(samples)
        levels = pixels[flat].astype(np.int32) // 8
        counts = np.bincount(levels @ (1024, 32, 1))
        areas.update({(n // 1024, n // 32 % 32, n % 32): counts[n] for n in np.flatnonzero(counts).tolist()})
    colours: list[NDArray[np.int16]] = []
    for levels_of, area in areas.most_common():
        colour = np.array(levels_of, np.int16) * 8 + 4
        if area >= 8 and all(np.abs(colour - other).max() > APART for other in colours):
            colours.append(colour)
    if flat_share < 0.6 or not 0 < len(colours) <= MAX_COLOURS:
        raise InputError(f"{file}: is not made of flat colours. Save the masks alone, not drawn over the video")
    if len(colours) == 1:
        raise InputError(f"{file}: every mask is empty, or too faint for lossy coding; save masks as 0 and 255")
    ordered = np.array(sorted(colours, key=lambda colour: (colour.sum(), *colour)))
    background = background_of((_nearest(ordered, pixels) for pixels in samples), file)
    return np.concatenate((ordered[[background]], np.delete(ordered, background, 0)))


def _nearest(colours: NDArray[np.int16], pixels: Pixels) -> MaskImage:
    values, least = np.zeros(pixels.shape[:2], np.uint8), np.full(pixels.shape[:2], np.inf, np.float32)
    # Codecs keep brightness at full size and colour at half, so brightness counts most.
    weighed = np.array([[0.9, 1.76, 0.34], [0.5, -0.42, -0.08], [-0.17, -0.33, 0.5]], np.float32)
    picture = pixels.astype(np.float32) @ weighed.T
    for number, colour in enumerate(colours.astype(np.float32) @ weighed.T):
        distance = np.einsum("ijk,ijk->ij", gap := picture - colour, gap)
        values[distance < least], least = number, np.minimum(least, distance)
    if len(colours) > 2:
        # The blur between two colours can pass for a third.
        for number in range(1, len(colours)):
            own = (values == number).view(np.uint8)
            values[own > cv2.morphologyEx(own, cv2.MORPH_OPEN, SQUARE)] = 0
    return MaskImage.of(values)


MASK_VIDEO = Layout(
    "VIDEO_mask.mp4 or masks/VIDEO.mp4, beside VIDEO.mp4",
    _holds,
    _read,
    in_files=True,
    options=(*FRAME_OPTIONS, "videos"),
    fallback=True,
    holds_given=_holds,
)
