"""The stage that looks at each entity of a video that has several, so that they can be named."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.engine.cast.relations import SETTINGS, relating
from motionatlas_dagster.engine.cast.tables import PORTRAITS, PortraitRow
from motionatlas_dagster.engine.close_ups import close_ups, cut_outs
from motionatlas_dagster.engine.geometry import until_the_pilot_is_full
from motionatlas_dagster.engine.tables import ENTITIES, TRACKS
from motionatlas_dagster.engine.views import store_strips
from motionatlas_dagster.language.names import at_edge
from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.colours import SKIN, colour_shares
from motionatlas_dagster.media.picture import load_strip
from motionatlas_dagster.media.render import Shot
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.store.blobs import Store
from motionatlas_dagster.store.table import Item
from motionatlas_dagster.workspace.source import Source

MOSTLY, STRIKING, PARTLY = 0.55, 0.3, 0.2
"""Shares of its pixels. A bright colour on a person's chest need not be most of it."""
DULL = ("black", "grey", "white", "brown")
CHEST = (0.2, 0.47)
"""From the top of an upright person's box."""
SAMPLED = 24
"""Pixels along each side of the box."""


@stage(
    reads=[ENTITIES, TRACKS],
    writes=[PORTRAITS],
    settings=SETTINGS,
    scope="video",
    decodes_video=True,
    prerequisites=until_the_pilot_is_full,
    version=2,
)
def portraits(context: StageContext) -> Work:
    """A close picture of each entity in a video that has several, with its colours and where it starts."""
    return Work(partial(_portraits, context.source, context.tables.store, relating(context)))


def _portraits(source: Source, store: Store, enabled: bool, items: list[Item]) -> Iterator[PortraitRow]:
    if not enabled or len(items) < 2:
        return
    clip, strips = source.open(items[0].one(ENTITIES)), list[list[Shot]]()
    tracks = [Track.from_json(item.one(TRACKS).regions) for item in items]
    for track in tracks:
        alone = cut_outs(track, clip.size)
        largest = max((shot.frames[0] for shot in alone), key=lambda frame: track.regions[frame].area, default=None)
        (close,) = close_ups(track, track.frames[:1] if largest is None else [largest], clip.size)
        strips += [replace(close, outlined=close.frames, outside=True)], alone
    stored = store_strips(clip, strips, store)
    for number, (item, track) in enumerate(zip(items, tracks, strict=True)):
        portrait, strip = stored[2 * number : 2 * number + 2]
        whole, chest = _colours(clip, track, strips[2 * number + 1], store, strip)
        x1, _, x2, _ = box = track.box(track.frames[0], (1, 1))
        yield PortraitRow(
            *(item.id, portrait, strip, _listed(whole, MOSTLY), _listed(chest, STRIKING)),
            start_time=item.one(TRACKS).times[0],
            start_x=round((x1 + x2) / 2, 3),
            starts_at_edge=at_edge(box),
        )


def _colours(
    clip: Clip, track: Track, shots: list[Shot], store: Store, strip: str
) -> tuple[dict[str, float], dict[str, float]]:
    """Of all of it, and of its chest. The sides of a plain box are mostly background, so only its middle counts."""
    whole, chest = [np.zeros((0, 3), np.uint8)], [np.zeros((0, 3), np.uint8)]
    shares = (np.arange(SAMPLED) + 0.5) / SAMPLED
    for shot, picture in zip(shots, load_strip(store, strip) if strip else (), strict=True):
        (frame,), image = shot.frames, picture.image()
        region, (left, top, right, bottom) = track.regions[frame], shot.window or (0, 0, *clip.size)
        scale = np.divide(image.size, (right - left, bottom - top))
        box = (np.subtract(track.box(frame, clip.size), (left, top) * 2) * np.tile(scale, 2)).clip(0, image.size * 2)
        pixels = np.asarray(image.resize((SAMPLED, SAMPLED), box=tuple(box)))
        middle = np.outer(abs(shares - 0.5) < 0.35, abs(shares - 0.5) < 0.22)
        inside = track.mask(frame, (SAMPLED, SAMPLED), region.box) if region.counts else middle
        whole.append(pixels[inside])
        if box[3] - box[1] > 1.5 * (box[2] - box[0]):
            chest.append(pixels[inside & ((shares > CHEST[0]) & (shares < CHEST[1]))[:, None]])
    return colour_shares(np.vstack(whole)), colour_shares(np.vstack(chest), skin_apart=True)


def _listed(shares: dict[str, float], bright_from: float) -> tuple[str, ...]:
    named = {name: share for name, share in shares.items() if share >= PARTLY and name != SKIN}
    bright = (name for name, share in named.items() if share >= bright_from and name not in DULL)
    chief = next(bright, next((name for name, share in named.items() if share >= MOSTLY), ""))
    return chief, *(name for name in named if name != chief)
