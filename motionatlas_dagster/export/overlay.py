"""A video to watch: each entity in its own colour, with its name, and under the picture its current sentence."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import matplotlib as mpl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from motionatlas_dagster.export.samples import Sample
from motionatlas_dagster.export.subtitles import Cue, attributed, cues_of
from motionatlas_dagster.media.clip import Clip, Pixels
from motionatlas_dagster.media.track import Size

OVERLAYS = "overlays"
LONGER_SIDE, LEAST_WIDTH = 960, 640
LINE, MARGIN = 22, 8
MOST_TOLD, LINES_EACH = 6, 3
"""In a crowd, the panel tells of the largest entities. The subtitles hold all."""
COLOURS = [(255, 214, 10), (64, 200, 255), (255, 110, 199), (110, 235, 110), (255, 150, 60), (190, 160, 255)]
COLOURS += [(80, 235, 210), (255, 120, 120), (205, 230, 110), (235, 235, 235)]


class _Shown:
    def __init__(self, sample: Sample, number: int) -> None:
        self.sample, self.colour = sample, COLOURS[number % len(COLOURS)]
        self.name = " ".join(sample.name.split()).removeprefix("the ")[:40]
        self._in_view, self._cues = sample.track.in_view(), cues_of(sample)

    def marked_frame(self, frame: int) -> int | None:
        """The nearest annotated frame, while it is in view."""
        frames = self.sample.track.frames
        if not (frames[0] <= frame <= frames[-1] and self._in_view[frame - frames[0]]):
            return None
        at = bisect.bisect_left(frames, frame)
        return min(frames[max(at - 1, 0) : at + 1], key=lambda near: abs(near - frame))

    def cue(self, time: float) -> Cue | None:
        """The one on the whole track gives way to one on a part of it."""
        current = (each for each in self._cues if each.start_time <= time < each.end_time)
        return min(current, key=lambda each: each.end_time - each.start_time, default=None)


def overlaid(clip: Clip, samples: Sequence[Sample]) -> Iterator[tuple[float, Pixels]]:
    """From the first entity's start to the last one's end."""
    shown = [_Shown(sample, number) for number, sample in enumerate(sorted(samples, key=lambda x: x.start_time))]
    scale = LONGER_SIDE / max(clip.size)
    width, height = (max(2, round(side * scale / 2) * 2) for side in clip.size)
    at_once = max(sum(x.start_time <= each.start_time < x.end_time for x in samples) for each in samples)
    room = min(at_once, MOST_TOLD)
    spans = [sample.track.span for sample in samples]
    for frame, pixels in clip.read(range(min(spans)[0], max(end for _, end in spans)), (width, height)):
        time, wide = clip.time_at(frame), max(width, LEAST_WIDTH)
        canvas = np.zeros((height + 2 * MARGIN + room * LINES_EACH * LINE, wide, 3), np.uint8)
        left = (wide - width) // 2
        picture = np.array(pixels)
        marked = {each: near for each in shown if (near := each.marked_frame(frame)) is not None}
        _mark(picture, marked, (width, height))
        sizes = {each: each.sample.track.regions[near].area for each, near in marked.items()}
        canvas[:height, left : left + width] = picture
        cues = {each: cue for each in shown if (cue := each.cue(time))}
        told = set(sorted(cues, key=lambda each: -sizes.get(each, 0))[:room])
        for row, each in enumerate(each for each in shown if each in told):
            cue = cues[each]
            pages = _pages(attributed(each.name, cue.text), each.colour, wide - 2 * MARGIN)
            words = pages[int(len(pages) * (time - cue.start_time) / (cue.end_time - cue.start_time))]
            _paste(canvas, words, MARGIN, height + MARGIN + row * LINES_EACH * LINE)
        yield time, canvas


def _mark(picture: Pixels, marked: Mapping[_Shown, int], size: Size) -> None:
    for each, frame in marked.items():
        mask = each.sample.track.mask(frame, size)
        contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, contours, -1, each.colour, 2, cv2.LINE_AA)
    taken = np.zeros(picture.shape[:2], bool)
    for each, frame in marked.items():
        left, top, right, _ = each.sample.track.box(frame, size)
        tag = _tag(each.name, each.colour)
        tall, wide = tag.shape[:2]
        x, y = max(0, min(round((left + right - wide) / 2), size[0] - wide)), max(0, round(top) - tall - 2)
        # The nearest free place above it, or else below, so that no name hides another.
        places = (*range(y, -1, -2), *range(y, size[1] - tall, 2))
        y = next((at for at in places if not taken[at : at + tall, x : x + wide].any()), y)
        taken[y : y + tall, x : x + wide] = True
        _paste(picture, tag, x, y)


def _paste(onto: Pixels, patch: Pixels, x: int, y: int) -> None:
    place = onto[y:, x:][: patch.shape[0], : patch.shape[1]]
    place[:] = patch[: place.shape[0], : place.shape[1]]


def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(mpl.get_data_path()) / "fonts/ttf/DejaVuSans.ttf", size)


@lru_cache(256)
def _tag(name: str, colour: tuple[int, int, int]) -> Pixels:
    font = _font(13)
    image = Image.new("RGB", (round(font.getlength(name)) + 8, 18), colour)
    ImageDraw.Draw(image).text((4, 1), name, "black", font)
    return np.asarray(image)


@lru_cache(64)
def _pages(text: str, colour: tuple[int, int, int], width: int) -> list[Pixels]:
    font, lines = _font(16), [""]
    for word in text.split():
        if lines[-1] and font.getlength(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    count = -(-len(lines) // LINES_EACH)
    image = Image.new("RGB", (width, count * LINES_EACH * LINE))
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((0, row * LINE), line, colour, font)
    return np.split(np.asarray(image), count)
