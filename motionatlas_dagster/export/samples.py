"""A source's finished captions, each with all that an export says of it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePosixPath

from motionatlas_dagster.context import Context
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.cast.tables import KNOWN_NAMES
from motionatlas_dagster.engine.reviews.decisions import caption_fits_entity
from motionatlas_dagster.engine.reviews.tables import NARRATIVE_SUBJECTS
from motionatlas_dagster.engine.tables import CAPTION_DATASET, ENTITIES, NARRATIVES, TRACKS, CaptionRow, EntityRow
from motionatlas_dagster.engine.timeline import FACT_TABLES, SENTENCE_TABLES, TimedSentence, facts_of, sentences_of
from motionatlas_dagster.errors import InputError, RunStopped
from motionatlas_dagster.export.options import Options
from motionatlas_dagster.facts import Fact
from motionatlas_dagster.language.names import Mention, mentions
from motionatlas_dagster.language.sentences import split_sentences
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.store.manifest import shard_of
from motionatlas_dagster.store.table import Item
from motionatlas_dagster.workspace.source import Source

_TABLES = [
    CAPTION_DATASET,
    NARRATIVE_SUBJECTS,
    ENTITIES,
    TRACKS,
    NARRATIVES,
    KNOWN_NAMES,
    *SENTENCE_TABLES,
    *FACT_TABLES,
]
GATHERED = 5000
"""Entities that one pass holds in memory, about."""
LONGEST_NAME = 255
"""Of a file, in bytes."""


@dataclass(frozen=True)
class Sample:
    id: str
    source: Source
    entity: EntityRow
    track: Track
    caption: CaptionRow
    fits: bool
    """The caption was written for this very clip and track."""
    name: str
    """What its caption calls it."""
    start_time: float
    end_time: float
    sentences: Sequence[TimedSentence]
    facts: Sequence[Fact]
    split: str | None
    mentions: Sequence[Mention] = ()
    has_company: bool = False

    @property
    def video(self) -> str:
        """The clip's path under its source's root. One that lies outside that root is given a place inside it."""
        path = PurePosixPath(self.entity.media)
        if path.parts and path.parts[0] != "..":
            return self.entity.media
        return f"{digest(self.entity.media)[:8]}/{self.source.path_of(self.entity).name}"

    def beside_video(self, folder: str, suffix: str) -> str:
        """A path for a file that goes with its video. The video's own suffix stays, since a.mp4 and a.avi are two."""
        path = PurePosixPath(folder, self.source.name, self.video + suffix)
        return str(path if len(os.fsencode(path.name)) <= LONGEST_NAME else path.with_name(digest(path.name) + suffix))


def check_built(context: Context) -> None:
    name = context.source.name
    manifests = [context.tables.manifest(table.stage, context.partition) for table in (CAPTION_DATASET, ENTITIES)]
    if not all(manifests):
        raise InputError(f"source {name} has no captions yet. Make them: motionatlas run {name}")
    if not all(manifest and manifest.finished for manifest in manifests):
        raise RunStopped(f"source {name} is half built. Finish it: motionatlas run {name}")


def samples_by_video(context: Context, options: Options, prefixed: bool) -> Iterator[list[Sample]]:
    """With `prefixed`, each id starts with its source, since two sources may use one entity id."""
    source = context.source
    wanted = None if options.only is None else options.only.get(source.name, ())
    turns = _turns(context)
    for turn in sorted({0, *turns.values()}):
        items = context.tables.items(_TABLES, context.partition)
        # An entity may have left the source since it was captioned.
        chosen = (item for item in items if item.rows(ENTITIES) and (wanted is None or item.id in wanted))
        chosen = (item for item in chosen if turns.get(_media(item), 0) == turn)
        for held in [chosen] if turn else (shard for _, shard in groupby(chosen, lambda item: shard_of(item.video))):
            for _, own in groupby(sorted(held, key=_media), _media):
                yield [_sample(item, source, options, f"{source.name}/" * prefixed) for item in own]


def _turns(context: Context) -> dict[str, int]:
    """A file whose entities lie in several shards, as a long video's do, is gathered in one of the passes from 1 on."""
    shards = defaultdict[str, Counter[int]](Counter)
    for row in context.tables.rows(ENTITIES, context.partition):
        shards[row.media][shard_of(row.video)] += 1
    turns, entities = {}, 0
    for media in sorted(media for media, own in shards.items() if len(own) > 1):
        turns[media], entities = 1 + entities // GATHERED, entities + shards[media].total()
    return turns


def _media(item: Item) -> str:
    return item.one(ENTITIES).media


def _sample(item: Item, source: Source, options: Options, prefix: str) -> Sample:
    entity, tracked, caption = item.one(ENTITIES), item.one(TRACKS), item.one(CAPTION_DATASET)
    start, end = tracked.times[0], tracked.times[-1]
    # Words that a person changed, or that an earlier run wrote, have neither times nor support of their own.
    sentences = sentences_of(item)
    if " ".join(each.text for each in sentences).split() != caption.caption.split():
        # An edit that outlived a rewording is stale, and still a person's.
        edited = any(row.text != caption.caption for row in item.rows(NARRATIVE_SUBJECTS))
        checked, support = {each.text: each for each in sentences}, "person" if edited else "none"
        texts = split_sentences(caption.caption)
        sentences = [checked.get(text) or TimedSentence(text, start, end, support) for text in texts]
    name = next((row.subject for row in item.rows(NARRATIVES)), entity.label or entity.track)
    track, split = Track.from_json(tracked.regions), options.split_of(entity.media_hash)
    fits = caption_fits_entity(item)
    names = {prefix + row.named_id: row.name for row in item.rows(KNOWN_NAMES)}
    facts = [replace(each, other_id=prefix + each.other_id) if each.other_id else each for each in facts_of(item)]
    return Sample(
        *(prefix + item.id, source, entity, track, caption, fits, name, start, end, sentences, facts, split),
        mentions=mentions(caption.caption, names or ({prefix + item.id: name} if item.rows(NARRATIVES) else {})),
        has_company=bool(names),
    )
