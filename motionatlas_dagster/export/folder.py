"""The export's folder: it is built aside, and replaces only what an earlier export wrote."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.core.paths import EXPORT_RECEIPT as RECEIPT
from motionatlas_dagster.errors import InputError, RunStopped
from motionatlas_dagster.export.options import Videos
from motionatlas_dagster.media.folder import list_images
from motionatlas_dagster.store.blobs import write_atomically

STAGING = ".motionatlas-partial"
CARD, CARD_AS_WRITTEN = "README.md", ".motionatlas-card"


@contextmanager
def replacing(out: Path, inputs: Iterable[Path], lock: FileLock) -> Iterator[Path]:
    """An empty folder, whose content moves into `out` if the block ends well."""
    for path in inputs:
        if path.resolve().is_relative_to(out.resolve()):
            raise InputError(f"{out}: holds {path}, which the export reads. Choose another folder")
    staging = out / STAGING
    try:
        with lock:
            earlier = _earlier(out)
            _remove(staging)
            staging.mkdir(parents=True)
            try:
                yield staging
                names = sorted(entry.name for entry in staging.iterdir())
                if taken := next((name for name in names if name not in earlier and os.path.lexists(out / name)), None):
                    raise InputError(f"{out / taken}: was not written by an export. Move it, or choose another folder")
                # Both sets are claimed first, so that the next export can clear up after a crash in between.
                write_atomically(out / RECEIPT, json.dumps(sorted({*earlier, *names})).encode())
                for name in earlier:
                    _remove(out / name)
                for name in names:
                    (staging / name).rename(out / name)
                write_atomically(out / RECEIPT, json.dumps(names).encode())
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise RunStopped(f"{error.filename or out}: cannot write the export: {error.strerror or error}") from error


def write_card(text: str, staging: Path) -> Path | None:
    """The card asks its reader to add licences and credit. Where the last one was edited, gives the copy kept of it."""
    for name in (CARD, CARD_AS_WRITTEN):
        (staging / name).write_text(text, encoding="utf-8")
    last, written = (staging.with_name(name) for name in (CARD, CARD_AS_WRITTEN))
    if not last.is_file() or (written.is_file() and last.read_bytes() == written.read_bytes()):
        return None
    return shutil.copyfile(last, last.with_name(f"README-{digest(last.read_bytes())[:6]}.md"))


def place_video(media: Path, target: Path, how: Videos) -> None:
    if os.path.lexists(target):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if how == "link":
        target.symlink_to(media.absolute(), media.is_dir())
    elif media.is_dir():
        target.mkdir()
        for image in list_images(media):
            shutil.copyfile(image, target / image.name)
    else:
        shutil.copyfile(media, target)


def _earlier(out: Path) -> list[str]:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; an export needs a folder")
    present = [entry.name for entry in out.iterdir()] if out.exists() else []
    if RECEIPT not in present:
        if any(not name.startswith(".") for name in present):
            raise InputError(f"{out}: is neither empty nor an earlier export. Choose another folder")
        return []
    try:
        return [name for name in json.loads((out / RECEIPT).read_bytes()) if name in present]
    except (ValueError, TypeError) as error:
        raise InputError(f"{out / RECEIPT}: damaged. Choose another folder, or empty this one") from error


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
