"""The workspace as one run sees it, and the building of stages in it."""

import heapq
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from motionatlas_dagster.context.declaration import Builds, StageSpec
from motionatlas_dagster.context.stage_context import StageContext
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.models.gateway import Models
from motionatlas_dagster.runner.build import Built, Progress, Runner
from motionatlas_dagster.runner.cluster import Cluster
from motionatlas_dagster.runner.pending import Pending
from motionatlas_dagster.runner.work import Stage
from motionatlas_dagster.runner.workers import Processes, Workers
from motionatlas_dagster.store.table import Partition
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Layer, Overrides, Settings


@dataclass
class Run:
    """What one run's stages share: loaded models and worker processes. Close it, or use it in a `with`."""

    workspace: Workspace
    overrides: Overrides = field(default_factory=Overrides)
    pilot: int | None = None
    """Work only on this many entities of each source, the same ones every time."""
    retry_rejected: bool = False
    progress: Progress = lambda *_: None
    workers: Workers | None = None
    built: list[tuple[str, Built]] = field(default_factory=list)
    """What its assets have built or found current, in order, with their stages' names."""
    _gateways: dict[str, Models] = field(default_factory=dict)

    def context(self, partition: Partition, sections: Layer | None = None, root: str = "tables") -> "Context":
        """`sections` are further settings, such as {"crop": {"enabled": False}}. For `root`, see Tables."""
        overrides = replace(self.overrides, sections=sections) if sections else self.overrides
        settings = self.workspace.settings(partition.get("source"), overrides)
        return self.context_with(partition, settings, Tables(self.workspace.store, root))

    def context_with(self, partition: Partition, settings: Settings, tables: Tables, **options: Any) -> "Context":
        return Context(partition, tables, settings, self.workspace, self.models, self, **options)

    def models(self, settings: Settings) -> Models:
        key = digest(settings.model_dump(mode="json", include={"models", "budget", "prices"}))
        if key not in self._gateways:
            store, home, others = self.workspace.store, self.workspace.home, self.workspace.model_names()
            self._gateways[key] = Models(settings.models, settings.budget, settings.prices, store, home, others)
        return self._gateways[key]

    def video_workers(self, settings: Settings) -> Workers:
        if self.workers is None and settings.compute.scheduler:
            self.workers = Cluster(settings.compute, self.workspace.home)
        if self.workers is None:
            self.workers = Processes(settings.compute.width, settings.compute.video_timeout)
        return self.workers

    @property
    def sent(self) -> int:
        """Model calls sent so far, not counting those answered from the reply cache."""
        return sum(models.sent for models in self._gateways.values())

    @property
    def billed(self) -> float | None:
        """The dollars that those calls cost. None where a model has no price."""
        amounts = [models.billed for models in self._gateways.values()]
        return None if None in amounts else sum(amount or 0.0 for amount in amounts)

    def close(self) -> None:
        if self.workers is not None:
            self.workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class Context(StageContext):
    """One partition within a run, with no limit on its reach. Commands and checks have one; stages never do."""

    run: Run
    only: Collection[str] | None = field(default=None, kw_only=True)
    """The entities to work on, in place of a pilot's."""

    @property
    def models(self) -> Models:
        return self.run.models(self.settings)

    @property
    def runner(self) -> Runner:
        run = self.run
        workers = run.video_workers(self.settings)
        return Runner(self.tables, self.workspace.locks, workers, self.models, run.progress, run.retry_rejected)

    def pilot_entities(self) -> Collection[str] | None:
        """None outside a pilot. A larger pilot holds every smaller one. Those that the filter drops do not count."""
        if self.only is not None or self.run.pilot is None or "source" not in self.partition:
            return self.only
        found = (entry.item for entry in self.tables.entries("entities", self.partition, "done"))
        dropped = {
            e.item
            for name in ("motion", "filtered_clips")
            for e in self.tables.entries(name, self.partition, "rejected")
        }
        return set(heapq.nsmallest(self.run.pilot, (item for item in found if item not in dropped), key=digest))

    def pending(self, stage: Stage) -> Pending:
        return self.runner.pending(stage, stage.partition or self.partition, self.only_for(stage))

    def build(self, stage: Stage) -> Built:
        return self.runner.build(stage, stage.partition or self.partition, self.only_for(stage))

    def build_prerequisites(self, wanted: Builds) -> Iterator[tuple[StageSpec, Partition, list[Built]]]:
        for spec, partition in wanted:
            context = self.at(partition)
            yield from context.build_prerequisites(spec.prerequisites(context))
            yield spec, partition, [context.build(stage) for stage in spec.bind(context)]

    def only_for(self, stage: Stage) -> Collection[str] | None:
        if stage.piloted and stage.units and self.run.pilot:
            return set(heapq.nsmallest(self.run.pilot, (unit.id for unit in stage.units()), key=digest))
        return None if stage.units or stage.holds_over or stage.before_entities else self.pilot_entities()
