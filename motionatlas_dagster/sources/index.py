"""Annotation files too big for memory, regrouped by video in an SQLite file.

An index is built once for each state of its files, so a later scan reads only a line for each video.
"""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import RunStopped
from motionatlas_dagster.sources.files import stamp_of
from motionatlas_dagster.sources.listing import Problem

VERSION = 6
"""Raise it whenever a reader changes what it writes to an index."""

_SCHEMA = """
    pragma journal_mode = off;
    create table videos (key text primary key, header text, digest text, count integer);
    create table items (key text, body blob, line integer, aside text);
    create index items_by_key on items (key);
    create table problems (body text);
    create temporary table notes (key text primary key, body text) without rowid;
"""


class IndexWriter:
    """Keys and values are anything that JSON can hold."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def video(self, key: object, header: object = None) -> None:
        """Declare a video, or replace its header."""
        self._database.execute("replace into videos values (?, ?, '', 0)", (json.dumps(key), json.dumps(header)))

    def add(self, key: object, item: object, line: int | None = None, aside: object = None) -> None:
        """`line` and `aside` are for messages. They are left out of the digest, which a row above must not change."""
        body = json.dumps(item, separators=(",", ":"), sort_keys=True, default=_as_text).encode()
        row = json.dumps(key), _pack(body), line, json.dumps(aside) if aside else None
        self._database.execute("insert into items values (?, ?, ?, ?)", row)

    def problem(self, item: str, reason: str) -> None:
        self._database.execute("insert into problems values (?)", (json.dumps([item, reason]),))

    def note(self, key: object, value: object) -> None:
        """Remember something until the index is built, on disk."""
        self._database.execute("replace into notes values (?, ?)", (json.dumps(key), json.dumps(value)))

    def recall(self, key: object) -> Any:
        row = self._database.execute("select body from notes where key = ?", (json.dumps(key),)).fetchone()
        return row and json.loads(row[0])

    def seal(self) -> None:
        for key, header in self._database.execute("select key, header from videos"):
            whole, count = hashlib.sha256(header.encode()), 0
            for (body,) in self._database.execute("select body from items where key = ? order by rowid", (key,)):
                whole.update(body)
                count += 1
            self._database.execute(
                "update videos set digest = ?, count = ? where key = ?", (whole.hexdigest(), count, key)
            )
        self._database.commit()


@dataclass(frozen=True)
class Indexed:
    """One video in an index."""

    path: Path
    key: Any
    header: Any
    digest: str
    count: int

    def items(self) -> Iterator[Any]:
        return (item for _, item, _ in self.placed_items())

    def placed_items(self) -> Iterator[tuple[int | None, Any, Any]]:
        """Each item between its line and its aside."""
        sql = "select line, body, aside from items where key = ? order by rowid"
        for line, body, aside in _query(self.path, sql, json.dumps(self.key)):
            yield line, json.loads(_unpack(body)), aside and json.loads(aside)


def indexed(
    cache: Path, layout: str, files: Sequence[Path], fill: Callable[[IndexWriter], None]
) -> Iterator[Indexed | Problem]:
    """The problems and then the videos that `fill` finds in `files`. It runs only if they have changed."""
    family = digest(layout, str(files[0]))
    path = cache / f"{family}-{digest(VERSION, stamp_of(*files))}.sqlite"
    if not path.exists():
        _build(path, family, fill)
    for (body,) in _query(path, "select body from problems order by rowid"):
        yield Problem(*json.loads(body))
    for key, header, hashed, count in _query(path, "select key, header, digest, count from videos order by key"):
        yield Indexed(path, json.loads(key), json.loads(header), hashed, count)


def _build(path: Path, family: str, fill: Callable[[IndexWriter], None]) -> None:
    with _stopping(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{family}.lock")):
            if path.exists():
                return
            for outdated in path.parent.glob(f"{family}-*"):
                outdated.unlink()
            partial = path.with_suffix(".partial")
            try:
                with closing(sqlite3.connect(partial)) as database:
                    database.executescript(_SCHEMA)
                    fill(writer := IndexWriter(database))
                    writer.seal()
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)


def _query(path: Path, sql: str, *values: str) -> Iterator[Any]:
    uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    with _stopping(path), closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
        yield from database.execute(sql, values)


@contextmanager
def _stopping(path: Path) -> Iterator[None]:
    """Trouble with our own file is no fault of the data, so it must not become a rejection."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise RunStopped(f"{path}: cannot use this index of annotations: {error}. It is safe to delete.") from error


def _pack(body: bytes) -> bytes:
    return b"z" + zlib.compress(body, 1) if len(body) > 512 else b" " + body


def _unpack(body: bytes) -> bytes:
    return zlib.decompress(body[1:]) if body.startswith(b"z") else body[1:]


def _as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
