"""The report's leaderboards: which scores compare, and which are out of date."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from motionatlas_dagster.bench.build.checklists import checklist_of
from motionatlas_dagster.bench.exam import contents
from motionatlas_dagster.bench.scoring import ChecklistExam
from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, PREDICTIONS, Score
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace

_USUAL = ("", "default", "ready", "0", "stored")
"""A score's variant, grounding, frames or roles that say nothing."""


@dataclass(frozen=True)
class Board:
    """Scores on the same questions by the same judge. Best first; incomplete ones last."""

    benchmark: str
    conditions: dict[str, str]
    """What they all share. The name of each score says what sets it apart, such as its frames."""
    metric: str
    scores: list[tuple[str, Score]]

    def outdated(self, hashes: Mapping[str, str]) -> list[str]:
        """The scores on a checklist that has changed since. `hashes` are from `checklist_hashes`."""
        now = hashes.get(self.benchmark)
        return [name for name, score in self.scores if now is not None and score.benchmark_hash not in ("", now)]


def checklist_hashes(workspace: Workspace, boards: Sequence[Board]) -> dict[str, str]:
    """Of each source that a board is on. Empty where its checklist cannot be scored as it stands."""
    tables, hashes = Tables(workspace.store), {}
    for name in {board.benchmark for board in boards}.intersection(workspace.source_names()):
        try:
            hashes[name] = digest(contents(ChecklistExam(checklist_of(tables, workspace.source(name))).cases))
        except MotionAtlasError:
            hashes[name] = ""
    return hashes


def leaderboards(tables: Tables) -> list[Board]:
    groups: dict[tuple[str, str, str], list[tuple[dict[str, str], Score]]] = defaultdict(list)
    for manifest in tables.manifests(BENCHMARK_SCORES.stage):
        labels = dict(manifest.partition) | {"variant": _against_defaults(tables, manifest.partition)}
        for score in tables.rows(BENCHMARK_SCORES, manifest.partition):
            if score.scope == "overall":
                marked = digest(score.marking or score.terms, score.total, labels["judge"], labels["roles"])
                groups[labels["benchmark"], marked, "accuracy" if score.f1 is None else "f1"].append((labels, score))
    return [_board(tables, benchmark, metric, scores) for (benchmark, _, metric), scores in groups.items()]


def _board(tables: Tables, benchmark: str, metric: str, scores: Sequence[tuple[dict[str, str], Score]]) -> Board:
    names = [name for name in scores[0][0] if name not in ("benchmark", "checkpoint")]
    shared = {name: scores[0][0][name] for name in names if len({labels[name] for labels, _ in scores}) == 1}
    named = []
    for labels, score in scores:
        own = [name for name in names if name not in shared and labels[name] not in _USUAL]
        view = ", ".join(f"{labels[name]} frames" if name == "frames" else labels[name] for name in own)
        named.append((labels["checkpoint"] + (f" ({view})" if view else ""), score))
    named.sort(key=lambda pair: (not pair[1].complete, -(getattr(pair[1], metric) or 0), pair[0]))
    conditions = {name: value for name, value in shared.items() if value not in _USUAL}
    return Board(benchmark, conditions, metric, named)


def _against_defaults(tables: Tables, partition: Mapping[str, str]) -> str:
    """A local model's variant names its caption limit unless that is 256. At the default, it joins remote models."""
    shown = next(tables.rows(PREDICTIONS, {name: partition[name] for name in PREDICTIONS.partition_columns}), None)
    parts = set(partition["variant"].split(",")) - {"default", "max_new_tokens=1024"}
    if shown and shown.model.startswith("local:") and "max_new_tokens=" not in partition["variant"]:
        parts.add("max_new_tokens=256")
    return ",".join(sorted(parts)) if parts else "default"
