"""What a reader of one dataset layout provides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.files import Finder, Folder
from motionatlas_dagster.sources.listing import Listing, Problem


@dataclass(frozen=True)
class Scan:
    """What the folders of one scan share."""

    root: Path
    cache: Path
    finder: Finder = field(default_factory=Finder)
    seen: dict[str, str] = field(default_factory=dict)
    """For a reader that must tell whether an earlier folder held the same data."""


@dataclass(frozen=True)
class Layout:
    expects: str
    """For the user whose folder does not match."""
    holds: Callable[[Folder], object]
    """True for a folder that `read` can take. Such a folder's subfolders are not searched."""
    read: Callable[[Folder, Scan], Iterable[Listing | Problem]]
    in_files: bool = False
    """Whether the user may name one annotation file in place of a folder."""


def guarded(video: str, build: Callable[[], Listing]) -> Iterator[Listing | Problem]:
    """Yield what `build` gives, or the video's problem."""
    try:
        listing = build()
    except InputError as error:
        yield Problem(video, str(error))
    else:
        yield listing


def missing(video: str, path: Path) -> Problem:
    return Problem(video, f"{path}: missing video: no such file or folder")
