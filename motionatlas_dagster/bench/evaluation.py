"""One contestant on one benchmark: the three stages, and what they hold now."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Self

from motionatlas_dagster.bench.build.checklists import CHECKLIST_TABLES
from motionatlas_dagster.bench.catalog import open_exam
from motionatlas_dagster.bench.contestants import Contestant, Ready, contestant_of, ready_texts
from motionatlas_dagster.bench.exam import Case, Exam, contents, media_stamp
from motionatlas_dagster.bench.judge import Judge, open_judge
from motionatlas_dagster.bench.metrics import breakdown
from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, JUDGMENTS, PREDICTIONS, Judged, Prediction, Score
from motionatlas_dagster.config.scoring import ScoreSettings
from motionatlas_dagster.context import CheckResult, Context, Run, StageContext, StageSpec, Work, stage
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.cast.tables import MENTIONS
from motionatlas_dagster.engine.tables import NARRATIVES
from motionatlas_dagster.errors import CallFailed, InputError
from motionatlas_dagster.runner.pending import Pending
from motionatlas_dagster.runner.work import Unit
from motionatlas_dagster.store.manifest import LEDGER
from motionatlas_dagster.store.table import Partition, Row, Table

IN_ITS_UNITS = {"settings": None, "model": None}
"""The fingerprint of a stage whose units' stamps hold all that it depends on."""
_VIEW = {"grounding", "frames", "replace_nearest", "max_pixels"}
_UNNAMED_LIMIT = 256
"""The max_new_tokens that a variant does not spell out. Stored scores go by it, so it does not follow the default."""


@dataclass(frozen=True)
class Evaluation:
    context: StageContext
    """Its partition has at least `benchmark` and `checkpoint`."""

    @classmethod
    def of(cls, run: Run, checkpoint: str, benchmark: str) -> Self:
        return cls(run.context({"benchmark": benchmark, "checkpoint": checkpoint}))

    @cached_property
    def exam(self) -> Exam:
        return open_exam(self.context, self.context.partition["benchmark"])

    @cached_property
    def contestant(self) -> Contestant:
        return contestant_of(self.context.workspace, self.context.partition["checkpoint"])

    @property
    def settings(self) -> ScoreSettings:
        return self.context.settings.score

    @cached_property
    def cases(self) -> Sequence[Case]:
        if self.settings.max_samples is None:
            return self.exam.cases
        return heapq.nsmallest(self.settings.max_samples, self.exam.cases, key=lambda case: digest(case.id))

    @cached_property
    def judge(self) -> Judge:
        model = self.context.model("judge")
        if self.settings.judge_sees_frames and model.kind == "entailment":
            raise InputError(f"score.judge_sees_frames: {model.name} reads text only; name a vision model as the judge")
        return open_judge(model, self.context.prompts)

    def partition(self, table: Table[Any]) -> Partition:
        """All that sets this score apart from another of the same checkpoint on the same benchmark."""
        settings, shown = self.settings, self.contestant.kind == "model"
        matter = {"max_samples"} | ({"replace_nearest", "max_pixels"} if shown else set())
        unusual = settings.model_dump(include=matter, exclude_defaults=True)
        if self._caption_limit != _UNNAMED_LIMIT:
            unusual["max_new_tokens"] = self._caption_limit
        if self._is_local:
            unusual |= self.context.settings.models.local.model_dump(include={"image_side"}, exclude_defaults=True)
        judge = self.context.model_name("judge") + " with frames" * settings.judge_sees_frames
        labels = dict(self.context.partition) | {
            "grounding": "ready" if not shown else settings.grounding if self.exam.grounded else "none",
            "frames": str(settings.frames if shown else 0),
            "variant": ",".join(f"{name}={value}" for name, value in sorted(unusual.items())) or "default",
            "judge": judge if self.exam.needs_judge else "rules",
            "roles": settings.roles if self.exam.grounded else "stored",
        }
        return {column: labels[column] for column in table.partition_columns}

    @cached_property
    def predicting(self) -> Work:
        if self.contestant.kind != "model":
            return self._copying(ready_texts(self.contestant, self.exam.cases, self.context.tables))
        model, prompts = self.context.model_named(self.contestant.target), self.context.prompts
        if model.kind == "entailment":
            raise InputError(f"{model.name} is an entailment model: it can judge, but cannot be shown a video")
        if not any(case.media and case.media.exists() for case in self.cases):
            first = self.cases[0]
            raise InputError(
                f"none of the benchmark's videos is there; the first should be {first.media or first.video}"
            )
        fingerprint = {
            "settings": self.settings.model_dump(include=_VIEW) | {"max_new_tokens": self._caption_limit},
            "prompt": prompts.fingerprint(*self.exam.asking_prompts),
            "model": model.identity,
        }
        units = [Unit(case.id, case.video, digest(case.content, media_stamp(case.media)), case) for case in self.cases]
        return Work(
            lambda case: [self.exam.ask(case, model, self.settings, prompts)],
            fingerprint,
            units=lambda: units,
            threads=model.concurrency,
            partition=self.partition(PREDICTIONS),
        )

    def judging(self) -> Work:
        captions, sees = self.predictions()[0], self.settings.judge_sees_frames and self.exam.needs_judge
        threads = self.judge.model.concurrency if self.exam.needs_judge else 1
        pictures = lru_cache(threads + 1)(lambda case: self.exam.pictures(case, self.settings) if sees else ())
        fingerprint = {
            "settings": self.settings.model_dump(include=_VIEW) if sees else None,
            **self._marking,
        }
        units = []
        for case in self.cases:
            if prediction := captions.get(case.id):
                given = digest(prediction.text, sees and [case.content, media_stamp(case.media)])
                units += [
                    Unit(blank.question_id, case.video, digest(given, content, astuple(blank)), (case, blank))
                    for blank, content in case.questions
                ]

        def work(payload: tuple[Case, Judged]) -> Iterator[Judged]:
            case, blank = payload
            text = captions[case.id].text
            yield self.exam.mark(blank, text, lambda: self.judge, self.context.prompts, pictures(case))

        return Work(work, fingerprint, units=lambda: units, threads=threads, partition=self.partition(JUDGMENTS))

    def summing(self) -> Work:
        judged, terms = self.judged(), self._terms(self.predicting.fingerprint.get("prompt"))
        whole = digest(contents(self.exam.cases))

        def work(rows: list[Judged]) -> Iterator[Score]:
            marking = self._terms(None)
            return (replace(score, terms=terms, marking=marking, benchmark_hash=whole) for score in breakdown(rows))

        unit = Unit("scores", "", digest(terms, whole, [astuple(replace(row, error="")) for row in judged]), judged)
        return Work(work, IN_ITS_UNITS, units=lambda: [unit], partition=self.partition(BENCHMARK_SCORES))

    def predictions(self) -> tuple[dict[str, Prediction], dict[str, str]]:
        return self._current(predictions, self.predicting, PREDICTIONS)

    def judged(self) -> list[Judged]:
        """A row for every question. What is missing, or was stored for other inputs, counts as failed."""
        (captions, unpredicted), (rows, unjudged) = (
            self.predictions(),
            self._current(judgments, self.judging(), JUDGMENTS),
        )
        judged = []
        for case in self.cases:
            for blank, _ in case.questions:
                if (row := rows.get(blank.question_id)) is None:
                    asked = case.id in captions
                    error = (
                        unjudged.get(blank.question_id, "not judged yet")
                        if asked
                        else unpredicted.get(case.id, "not predicted yet")
                    )
                    row = replace(blank, error=error)
                elif self.settings.roles == "released" and row.released_classification:
                    row = replace(row, classification=row.released_classification)  # type: ignore[arg-type]
                judged.append(row)
        return judged

    def is_current(self) -> bool:
        """Its stored score is complete, and of today's model, questions, judge and settings."""
        scores = self._current(benchmark_scores, self.summing(), BENCHMARK_SCORES)[0]
        return bool(scores) and all(row.classification != "failed" for row in self.judged())

    @property
    def _is_local(self) -> bool:
        return self.contestant.target.startswith("local:")

    @property
    def _caption_limit(self) -> int:
        """Only a local model heeds it, so it never sets another's scores apart or puts them out of date."""
        return self.settings.max_new_tokens if self._is_local else _UNNAMED_LIMIT

    @cached_property
    def _marking(self) -> dict[str, object]:
        return {
            "prompt": self.context.prompts.fingerprint(*self.exam.marking_prompts),
            "model": self.judge.identity if self.exam.needs_judge else None,
        }

    def _terms(self, prompt: object) -> str:
        return digest(contents(self.cases), prompt, self._marking)

    def _copying(self, texts: dict[str, Ready]) -> Work:
        def work(case: Case) -> Iterator[Prediction]:
            if (ready := texts[case.id]).problem:
                raise CallFailed(ready.problem)
            yield Prediction(case.id, case.video, self.contestant.name, ready.text)

        units = [Unit(case.id, case.video, digest(astuple(texts[case.id])), case) for case in self.cases]
        fingerprint = {"settings": None, "model": self.contestant.name}
        return Work(work, fingerprint, units=lambda: units, threads=1, partition=self.partition(PREDICTIONS))

    def _current(self, spec: StageSpec, work: Work, table: Table[Row]) -> tuple[dict[str, Row], dict[str, str]]:
        """The rows that were made from today's inputs, and why other items have none."""
        tables, bound = self.context.tables, spec.bound(work, self.context)
        pending = Pending(bound, self.partition(table), tables)
        wanted = {unit.id: digest(pending.fingerprint, unit.stamp) for unit in (work.units() if work.units else ())}
        rows: dict[str, Row] = {}
        reasons: dict[str, str] = {}
        for shard in pending.intact.values():
            entries = {e.item: e for _, e in tables.read(LEDGER, shard) if wanted.get(e.unit) == e.inputs}
            rows |= {item: row for item, row in tables.read(table, shard) if item in entries}
            reasons |= {item: entry.reason for item, entry in entries.items() if entry.status != "done"}
        return rows, reasons


def every_question_scored(context: Context) -> CheckResult:
    """No question lacks a caption or a verdict. Otherwise the score is stored as incomplete, and is not ranked."""
    overall = [row for row in context.tables.rows(BENCHMARK_SCORES, context.partition) if row.scope == "overall"]
    failed = sum(row.failed for row in overall)
    return bool(overall) and overall[0].complete, f"{failed} questions have no result. Run it again", {"failed": failed}


# Each stage looks at the benchmark and the contestant itself, since rows that were stored for others do not count.
scoring_stage = partial(
    stage,
    loads=["checkpoints"],
    settings=["score", "models.local"],
    models=["judge"],
    workspace=True,
    partitioned_by="pair",
    group="scoring",
)
SCORED = (*CHECKLIST_TABLES, NARRATIVES, MENTIONS)


@scoring_stage(reads=SCORED, writes=[PREDICTIONS], version=2)
def predictions(context: StageContext) -> Work:
    """The scored model's caption of each entity, or its answer to each question of a public benchmark."""
    return Evaluation(context).predicting


@scoring_stage(reads=[PREDICTIONS, *SCORED], writes=[JUDGMENTS], version=1)
def judgments(context: StageContext) -> Work:
    """The option that the judge finds in each caption, and whether that is correct, wrong or a miss."""
    return Evaluation(context).judging()


@scoring_stage(
    reads=[JUDGMENTS, PREDICTIONS, *SCORED], writes=[BENCHMARK_SCORES], checks=[every_question_scored], version=2
)
def benchmark_scores(context: StageContext) -> Work:
    """Accuracy, recall, precision and weighted score with 95% intervals: overall, by aspect and by source."""
    return Evaluation(context).summing()
