"""What the scoring stages need of any benchmark, ours or a public one."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from motionatlas_dagster.bench.judge import Judge
from motionatlas_dagster.bench.tables import Judged, Prediction
from motionatlas_dagster.config.scoring import ScoreSettings
from motionatlas_dagster.context.prompts import Prompts
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import CallFailed
from motionatlas_dagster.media.picture import Picture
from motionatlas_dagster.models.protocol import Reply

if TYPE_CHECKING:
    from motionatlas_dagster.models.gateway import Model


@dataclass(frozen=True)
class Case:
    """What the scored model is asked once: an entity to caption, or one question of a public benchmark."""

    id: str
    video: str
    media: Path | None
    content: str
    """A hash of all but the media that the model is given."""
    questions: tuple[tuple[Judged, str], ...]
    """Each as a row that is still to be filled, with a hash of the question and its key."""
    source: str = ""
    entity_id: str = ""
    names: tuple[tuple[str, str], ...] = ()
    """The id of each entity that its questions name, with that name."""


class Exam(Protocol):
    @property
    def cases(self) -> Sequence[Case]: ...

    @property
    def grounded(self) -> bool:
        """It is about one entity of each clip, so the grounding matters."""

    @property
    def needs_judge(self) -> bool: ...

    @property
    def asking_prompts(self) -> tuple[str, ...]: ...

    @property
    def marking_prompts(self) -> tuple[str, ...]:
        """Those beside the judge's own."""

    def pictures(self, case: Case, settings: ScoreSettings) -> tuple[Picture, ...]: ...

    def ask(self, case: Case, model: "Model", settings: ScoreSettings, prompts: Prompts) -> Prediction: ...

    def mark(
        self, blank: Judged, text: str, judge: Callable[[], Judge], prompts: Prompts, pictures: tuple[Picture, ...]
    ) -> Judged:
        """Raises CallFailed where there is no result."""


def contents(cases: Sequence[Case]) -> list[tuple[str, str, list[str]]]:
    """What is asked, in a form to hash."""
    return sorted((case.id, case.content, sorted(content for _, content in case.questions)) for case in cases)


def media_stamp(media: Path | None) -> str:
    """Cheap, and changes with the files. A mere touch costs a decode, since replies are kept by content."""
    if media is None or not media.exists():
        return "missing"
    files = sorted(media.iterdir()) if media.is_dir() else [media]
    stats = ((file.name, os.stat(file)) for file in files if file.exists())  # noqa: PTH116
    return digest([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats])


def refuse_empty(reply: Reply) -> None:
    if not reply.text.strip():
        raise CallFailed("the model's caption is empty")
