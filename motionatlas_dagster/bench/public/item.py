"""One question of a public benchmark, and the folder that the user downloaded it into."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Literal

from motionatlas_dagster.errors import InputError

MOST_FILES = 500_000
DEEPEST = 5


@dataclass(frozen=True)
class PublicItem:
    id: str
    video: str
    media: Path | None
    """None where the video is not in the folder."""
    question: str
    options: tuple[str, ...] = ()
    answer_index: int | None = None
    aspect: str = ""
    source: str = ""
    rule: Literal["choice", "contains", "choice_or_judge", "judge", "events"] = "choice"
    """How a reply is marked."""
    labels: tuple[str, ...] = ()
    """What the benchmark calls its options, where that is not A, B and so on."""
    seconds: tuple[float, float] | None = None
    """Only this stretch of the video is shown."""
    reference: str = ""
    events: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.rule == "events":
            return
        if not 2 <= len(self.options) <= len(ascii_uppercase):
            raise InputError(f"{len(self.options)} options; a question has 2 to {len(ascii_uppercase)}")
        if self.answer_index not in range(len(self.options)):
            raise InputError(f"the answer is {self.answer_index}, but options run from 0 to {len(self.options) - 1}")


class Download:
    """Files are found by the end of their path, so it does not matter how the archives were unpacked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        root, count = path if path.is_dir() else path.parent, 0
        for parent, folders, files in os.walk(root, followlinks=True):
            too_deep = len(Path(parent).relative_to(root).parts) >= DEEPEST
            folders[:] = [] if too_deep else sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            if (count := count + len(files) + len(folders)) > MOST_FILES:
                raise InputError(f"{root}: holds more than {MOST_FILES:,} files; name the benchmark's own folder")
            for name in files:
                self._by_name[name.casefold()].append(Path(parent, name))

    def find(self, *tails: str) -> Path | None:
        """The file that the first matching tail names."""
        for tail in tails:
            parts = tuple(tail.casefold().split("/"))
            named = self._by_name.get(parts[-1], ())
            found = {p.resolve(): p for p in named if tuple(map(str.casefold, p.parts[-len(parts) :])) == parts}
            if len(found) > 1:
                raise InputError(f"both {' and '.join(map(str, list(found.values())[:2]))} could be {tail}; keep one")
            if found:
                return next(iter(found.values()))
        return None

    def annotations(self, *names: str) -> list[Path]:
        """Those of these files that are there. Where the user named one file, only that."""
        if self.path.is_file():
            return [self.path] if self.path.name.casefold() in map(str.casefold, names) else []
        return [file for name in names if (file := self.find(name))]


def split_options(question: str, label: str) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The stem, the options' labels and their texts, from a question with an option a line. `label` is a pattern."""
    stem, *rest = re.split(rf"^[ \t]*({label})[.:)][ \t]*", question.replace("\r\n", "\n"), flags=re.MULTILINE)
    return stem.strip(), tuple(rest[::2]), tuple(text.strip() for text in rest[1::2])


def position_of(answer: str, among: tuple[str, ...]) -> int:
    plain = [text.strip().casefold() for text in among]
    if answer.strip().casefold() not in plain:
        raise InputError(f"the answer {answer!r} is none of the options {list(among)}")
    return plain.index(answer.strip().casefold())
