"""Captions as Parquet, in the form in which MotionAtlas-Data was released, with more columns."""

from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from motionatlas_dagster.export.samples import Sample
from motionatlas_dagster.sources.records import annotation_of

ROWS_A_GROUP = 64
"""A reader holds a whole group, and a row's masks can be megabytes."""
GROUPS_A_FILE = 160

_TEXT, _NUMBER, _SIZE = pa.string(), pa.float64(), pa.list_(pa.int32())
_MASK = pa.struct([("size", _SIZE), ("counts", _TEXT)])
_FRAME = pa.struct([("frame_idx", pa.int32()), ("mask", _MASK), ("bbox", pa.list_(_NUMBER))])
_TIMES = {"start_time": _NUMBER, "end_time": _NUMBER}
_CLAUSE = pa.struct({"text": _TEXT, "support": _TEXT, **_TIMES})
_SENTENCE = pa.struct({"text": _TEXT, **_TIMES, "support": _TEXT, "clauses": pa.list_(_CLAUSE)})
_FACT = pa.struct(
    {"attribute": _TEXT, "value": _TEXT, **_TIMES, "confidence": _NUMBER, "amount": _NUMBER}
    | {"part": _TEXT, "other_id": _TEXT}
)
SCHEMA = pa.schema(
    {
        "id": _TEXT,
        "source": _TEXT,
        "video": _TEXT,
        "media_type": _TEXT,
        "caption": _TEXT,
        "annotation": pa.struct([("frames", pa.list_(_FRAME)), ("size", _SIZE)]),
        "track": _TEXT,
        "label": _TEXT,
        "expressions": pa.list_(_TEXT),
        "fps": _NUMBER,
        "review": _TEXT,
        "outdated": pa.bool_(),
        **_TIMES,
        "clip": _TEXT,
        "sentences": pa.list_(_SENTENCE),
        "facts": pa.list_(_FACT),
        "name": _TEXT,
        "mentions": pa.list_(pa.struct({"entity_id": _TEXT, "start": pa.int32(), "end": pa.int32()})),
    }
)


def pattern(split: str | None) -> str:
    return f"captions-{split}-*.parquet" if split else "captions-*.parquet"


class ParquetFiles:
    """The files of one split."""

    def __init__(self, folder: Path, split: str | None) -> None:
        self._folder, self._pattern = folder, pattern(split)
        self._rows: list[dict[str, object]] = []
        self._groups = 0
        self._writer: pq.ParquetWriter | None = None

    def add(self, sample: Sample, clip: str | None) -> None:
        self._rows.append(_row(sample) | {"clip": clip})
        if len(self._rows) == ROWS_A_GROUP:
            self._write_group()

    def close(self) -> None:
        if self._rows:
            self._write_group()
        if self._writer:
            self._writer.close()

    def _write_group(self) -> None:
        number, within = divmod(self._groups, GROUPS_A_FILE)
        if self._writer is None or not within:
            if self._writer:
                self._writer.close()
            file = self._folder / self._pattern.replace("*", f"{number:05}")
            self._writer = pq.ParquetWriter(file, SCHEMA, compression="zstd")
        self._writer.write_table(pa.Table.from_pylist(self._rows, SCHEMA))
        self._rows, self._groups = [], self._groups + 1


def _row(sample: Sample) -> dict[str, object]:
    entity = sample.entity
    return {
        "id": sample.id,
        "source": sample.source.name,
        "video": sample.video,
        "media_type": entity.media_type,
        "caption": sample.caption.caption,
        "annotation": annotation_of(sample.track),
        "track": entity.track,
        "label": entity.label,
        "expressions": entity.expressions,
        "fps": entity.given_fps,
        "review": sample.caption.review,
        "outdated": sample.caption.outdated,
        "start_time": sample.start_time,
        "end_time": sample.end_time,
        "sentences": list(map(asdict, sample.sentences)),
        "facts": list(map(asdict, sample.facts)),
        "name": sample.name,
        "mentions": list(map(asdict, sample.mentions)),
    }
