"""A registered dataset, and the way from a stored entity back to its frames."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from motionatlas_dagster.engine.tables import EntityRow
from motionatlas_dagster.errors import InputError, MotionAtlasError

if TYPE_CHECKING:
    from motionatlas_dagster.media.clip import Clip
    from motionatlas_dagster.sources.listing import Listing, Problem


@dataclass(frozen=True)
class Source:
    name: str
    path: Path
    format: str | None
    fps: float | None
    cache: Path

    @property
    def folder(self) -> Path:
        """What the entities' media paths are relative to, so that a moved dataset needs no rework."""
        return self.path.parent if self.path.is_file() else self.path

    def exists(self) -> bool:
        return self.path.exists()

    def scan(self) -> Iterator["Listing | Problem"]:
        from motionatlas_dagster.sources import formats

        if not self.exists():
            raise InputError(f"source {self.name}: {self.path} does not exist")
        return formats.scan(self.path, self.format or formats.recognise(self.path), self.cache)

    def relative(self, media: Path) -> str:
        return Path(os.path.relpath(media, self.folder)).as_posix()

    def media(self, entity: EntityRow) -> Path:
        return Path(os.path.normpath(self.folder / entity.media))

    def open(self, entity: EntityRow) -> "Clip":
        from motionatlas_dagster.media.reader import open_clip

        # It was sound when the entity was read, so this is a failure to try again and no fault of the clip's.
        path = self.media(entity)
        if not path.exists():
            raise MotionAtlasError(f"{path}: has gone since the source was read")
        clip = open_clip(path, entity.given_fps)
        if (clip.frame_count, clip.size) != (entity.frame_count, (entity.width, entity.height)):
            raise MotionAtlasError(f"{path}: has changed since the source was read; run the source again")
        return clip
