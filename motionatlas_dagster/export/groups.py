"""Groups' narratives as Parquet. A row holds its members' tracks, since some of them may have no caption."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from motionatlas_dagster.context import Context
from motionatlas_dagster.engine.cast.captions import group_captions
from motionatlas_dagster.engine.cast.tables import GROUP_NARRATIVES
from motionatlas_dagster.export.parquet import ROWS_A_GROUP, SCHEMA
from motionatlas_dagster.export.samples import Sample
from motionatlas_dagster.language.names import mentions
from motionatlas_dagster.media.render import TAGS
from motionatlas_dagster.sources.records import annotation_of

GROUPS_FILE = "groups.parquet"
_MEMBER = pa.struct([*((name, pa.string()) for name in ("id", "tag", "name", "label")), SCHEMA.field("annotation")])
_SHARED = ("id", "source", "video", "media_type", "caption", "mentions", "fps", "start_time", "end_time")
GROUP_SCHEMA = pa.schema([*map(SCHEMA.field, _SHARED), ("members", pa.list_(_MEMBER)), ("split", pa.string())])


class GroupFile:
    """Written only if there is a group."""

    def __init__(self, folder: Path) -> None:
        self._path, self._rows, self.count = folder / GROUPS_FILE, list[dict[str, object]](), 0
        self._writer: pq.ParquetWriter | None = None
        self.withheld = 0

    def add(self, context: Context, samples: list[Sample]) -> None:
        """The groups to which these samples of one video belong."""
        if samples and samples[0].has_company:
            self._rows += (rows := list(_rows(context, samples)))
            self.withheld += _narrated(context, samples) - len(rows)
        if len(self._rows) >= ROWS_A_GROUP:
            self._write()

    def close(self) -> None:
        if self._rows:
            self._write()
        if self._writer:
            self._writer.close()

    def _write(self) -> None:
        self._writer = self._writer or pq.ParquetWriter(self._path, GROUP_SCHEMA, compression="zstd")
        self._writer.write_table(pa.Table.from_pylist(self._rows, GROUP_SCHEMA))
        self.count, self._rows = self.count + len(self._rows), []


def _narrated(context: Context, samples: list[Sample]) -> int:
    exported, videos = {each.entity.entity_id for each in samples}, {each.entity.video for each in samples}
    groups = (row for video in videos for row in context.tables.rows(GROUP_NARRATIVES, context.partition, video))
    return sum(not exported.isdisjoint(group.entity_ids) for group in groups)


def _rows(context: Context, samples: list[Sample]) -> Iterator[dict[str, object]]:
    first, exported = samples[0], {sample.entity.entity_id for sample in samples}
    prefix = first.id.removesuffix(first.entity.entity_id)
    for video in sorted({sample.entity.video for sample in samples}):
        for group in group_captions(context.tables, context.partition, video):
            if exported & group.names.keys():
                text, members = group.narrative.text, zip(TAGS, group.entities, group.tracks, strict=False)
                yield {
                    "id": prefix + group.narrative.group_id,
                    "source": first.source.name,
                    "video": first.video,
                    "media_type": first.entity.media_type,
                    "caption": text,
                    "mentions": [
                        asdict(replace(m, entity_id=prefix + m.entity_id)) for m in mentions(text, group.names)
                    ],
                    "fps": first.entity.given_fps,
                    "start_time": group.subject.start_time,
                    "end_time": group.subject.end_time,
                    "members": [
                        {"id": prefix + each.entity_id, "tag": tag, "name": group.names[each.entity_id]}
                        | {"label": each.label, "annotation": annotation_of(track)}
                        for tag, each, track in members
                    ],
                    "split": first.split,
                }
