"""Finding and opening files as people really keep them."""

import codecs
import configparser
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TextIO

from natsort import natsorted

from motionatlas_dagster.core import limits
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.mirror import COPIES
from motionatlas_dagster.sources.nesting import loads

MAX_PATH_PARTS = 100


def is_clutter(name: str) -> bool:
    """Left by a file manager, an archiver or an open spreadsheet."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir")


def composed(name: str) -> str:
    """macOS stores an accented letter as two characters, and annotation files as one."""
    return unicodedata.normalize("NFC", name)


def bare_name(path: Path) -> str:
    """A file's without its suffix, and a folder's whole."""
    return composed(path.name if path.is_dir() else path.stem)


class Folder:
    """One reading of a folder, without its clutter. A layout's fixed names are found in any letter case."""

    def __init__(self, path: Path, only: str | None = None) -> None:
        """With `only`, the user named one file, and no other is taken for an annotation file."""
        self.path, self.only = path, only
        self._files: list[str] = []
        self._folders: list[str] = []
        with reading(path), os.scandir(path) as entries:
            for entry in entries:
                if entry.name == only or not is_clutter(entry.name):
                    (self._folders if entry.is_dir() else self._files).append(entry.name)

    def file(self, *names: str) -> Path | None:
        """The first of `names` that is here."""
        return self._first(names, self._files, self._folded_files)

    def folder(self, *names: str) -> Path | None:
        return self._first(names, self._folders, self._folded_folders)

    def folders(self) -> list[Path]:
        return [self.path / name for name in natsorted(self._folders)]

    def files(self, suffixes: Collection[str]) -> list[Path]:
        endings = tuple(suffixes)
        return [self.path / name for name in natsorted(name for name in self._files if name.lower().endswith(endings))]

    def annotation_files(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files(suffixes) if self.only in (None, path.name)]

    def respelt(self, name: str) -> Path | None:
        """The entry that differs from `name` only in its extension's case or the coding of its accents."""
        found = self._spellings.get(_spelling(name))
        return self.path / found if found else None

    def _first(self, names: tuple[str, ...], present: list[str], folded: dict[str, str]) -> Path | None:
        for name in names:
            if found := folded.get(composed(name).casefold()):
                return self.path / (name if found != name and name in present else found)
        return None

    @cached_property
    def _folded_files(self) -> dict[str, str]:
        return {composed(name).casefold(): name for name in self._files}

    @cached_property
    def _folded_folders(self) -> dict[str, str]:
        return {composed(name).casefold(): name for name in self._folders}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {_spelling(name): name for name in (*self._files, *self._folders)}


def is_workspace(folder: Folder) -> bool:
    """It holds records and previews of ours, which are no part of a source around it."""
    return bool(folder.file("motionatlas.toml") or (folder.file("FORMAT") and folder.folder("locks")))


def _spelling(name: str) -> str:
    stem, dot, suffix = composed(name).rpartition(".")
    return stem + dot + suffix.lower() if dot else suffix


class Finder:
    """Resolves the paths that annotation files hold. It remembers folders, so it lives for one scan."""

    def __init__(self) -> None:
        self.open = lru_cache(maxsize=64)(Folder)

    def find(self, relative: str, *roots: Path) -> Path | None:
        relative = relative.replace("\\", "/")
        if relative.count("/") > MAX_PATH_PARTS:
            return None
        for root in roots:
            if os.path.exists(path := root / relative):  # noqa: PTH110 (Path.exists raises on an overlong name)
                return path
        return next(filter(None, (self._respelt(root / relative) for root in roots)), None)

    def _respelt(self, path: Path) -> Path | None:
        if os.path.exists(path):  # noqa: PTH110
            return path
        parent = self._respelt(path.parent)
        try:
            return self.open(parent).respelt(path.name) if parent else None
        except InputError:
            return None


def stamp_of(*paths: Path | None) -> str:
    """From names, sizes and times alone. A folder counts by the files directly in it."""
    return digest([_facts(path) for path in paths if path])


def _facts(path: Path) -> list[object]:
    # The copy of an S3 object has a time that stands for its content, so its stamp is the same on every machine.
    _, copied, place = str(path).rpartition(f"/{COPIES}/")

    def written(status: os.stat_result) -> tuple[int, ...]:
        if copied:
            return (int(status.st_mtime),)
        # Copying with preserved times can keep size and mtime while the bytes change; it cannot keep ctime.
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

    with reading(path):
        if not path.is_dir():
            return [place, written(path.stat())]
        with os.scandir(path) as entries:
            files = (entry for entry in entries if entry.is_file() and not is_clutter(entry.name))
            return [place, sorted((entry.name, written(entry.stat())) for entry in files)]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with reading(path), path.open(encoding="utf-8-sig") as file:
        yield file


def head(path: Path, size: int) -> str:
    """The file's start, for telling what it is. A file in the wrong encoding is told too, and refused when read."""
    with reading(path), path.open("rb") as file:
        return file.read(size).replace(b"\0", b"").decode(errors="ignore")


def check_size(path: Path) -> None:
    """For a file about one video."""
    with reading(path):
        if path.stat().st_size > limits.MAX_RECORD_BYTES:
            raise InputError(f"{path}: larger than the limit of {limits.MAX_RECORD_BYTES >> 20} MB for one video")


def read_text(path: Path) -> str:
    check_size(path)
    with open_text(path) as file:
        return file.read()


def bounded_lines(path: Path, limit: int) -> Iterator[tuple[int, str | InputError]]:
    """Each line with its number. One that is too long, or not UTF-8, comes as its fault and costs no other."""
    with reading(path), path.open("rb") as start:
        if (mark := start.read(4)).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or mark.count(0) == 2:
            raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8")
    with reading(path), path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(limit), ""), 1):
            if len(line) == limit and not line.endswith("\n"):
                while (line := file.readline(2**20)) and not line.endswith("\n"):
                    pass
                yield number, InputError(f"longer than the limit of {limit >> 20} MB")
            elif not line.isascii() and re.search("[\udc80-\udcff]", line):
                yield number, InputError("is not UTF-8 text; save it as UTF-8")
            else:
                yield number, line


def video_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a file about one video, which any bad line spoils."""
    check_size(path)
    for number, line in bounded_lines(path, limits.MAX_ROW_BYTES):
        if isinstance(line, InputError):
            raise InputError(f"{path}, line {number}: {line}")
        yield number, line


def read_lines(path: Path) -> list[str]:
    return [line.strip() for _, text in video_lines(path) for line in text.splitlines() if line.strip()]


def read_json(path: Path) -> Any:
    try:
        return loads(read_text(path))
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error


def read_ini(path: Path | None) -> dict[str, str]:
    """The keys of every section, in lower case."""
    if path is None:
        return {}
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string("\n".join(["[top]", *read_lines(path)]))
    except configparser.Error as error:
        raise InputError(f"{path}: not a valid INI file: {error.message}") from error
    return {key: value for section in parser.values() for key, value in section.items() if value}
