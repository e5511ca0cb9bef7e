"""A stage is declared once. Its asset, edges and launchpad, the order of a run, `plan` and `sql` follow from that."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from operator import attrgetter
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from motionatlas_dagster.context.stage_context import Reach, Role, StageContext
from motionatlas_dagster.runner.work import Stage, Unit
from motionatlas_dagster.store.table import Partition, Table
from motionatlas_dagster.workspace.settings import Settings
from motionatlas_dagster.workspace.source import Source

Function = Callable[[Any], Iterable[Any]]
CheckResult = tuple[bool, str, dict[str, Any]]
"""Whether it passed, what is wrong if it did not, and the figures."""
Check = Callable[[Any], CheckResult]
"""From a Context. Its name and its docstring are the check's."""
Builds = Iterable[tuple["StageSpec", Partition]]
Prerequisites = Callable[[Any], Builds]
"""From a Context. Each is built before the next is asked for."""


@dataclass(frozen=True)
class Work:
    """What a stage's function returns, where the function that does the work is not enough."""

    do: Function
    fingerprint: Mapping[str, object] = field(default_factory=dict)
    """Further things that shape the result, such as "prompt". "settings" and "model" replace the derived parts, and
    None leaves a part out."""
    units: Callable[[], Iterable[Unit]] | None = None
    """For a stage that finds its own work. It reads its tables through the context."""
    item_of: Callable[[Any], str] | None = None
    threads: int | None = None
    """By default, as many as its model allows."""
    in_process: bool = False
    """Not in the video workers, though the stage decodes video."""
    slow: bool = False
    """It runs a neural model of its own on the video, which a plan must not set off."""
    partition: Partition | None = None
    """Of its tables, where more than the asset's key sets them apart."""
    variant: str = ""
    """Joins the stage's name in the store, where one partition has several builds."""
    piloted: bool = False
    """A pilot of N does only N of its units."""


@dataclass(frozen=True)
class StageSpec:
    set_up: Callable[[StageContext], Function | Work | list[Work]]
    writes: Sequence[Table[Any]]
    version: int
    reads: Sequence[Table[Any]]
    optional: Sequence[Table[Any]]
    loads: Sequence[str]
    settings: Sequence[str]
    models: Sequence[Role]
    workspace: bool
    scope: Literal["entity", "video"]
    decodes_video: bool
    partitioned_by: Literal["source", "recipe", "pair"]
    group: str
    checks: Sequence[Check]
    warnings: Sequence[Check]
    prerequisites: Prerequisites
    keeps_last: bool
    bare: bool

    @property
    def name(self) -> str:
        return self.set_up.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.set_up) or ""

    @property
    def parents(self) -> list[str]:
        return list(dict.fromkeys([*(table.stage for table in (*self.reads, *self.optional)), *self.loads]))

    def checked(self, context: StageContext) -> dict[str, CheckResult]:
        """Its checks and warnings, by name."""
        return {check.__name__: check(context) for check in (*self.checks, *self.warnings)}

    def __call__(self, context: StageContext) -> Stage:
        (only,) = self.bind(context)
        return only

    def bind(self, context: StageContext) -> list[Stage]:
        """Makes no model call and loads no weights, so that a plan can use it too."""
        reach = Reach((*self.reads, *self.optional, *self.writes), self.settings, self.models, self.workspace)
        made = self.set_up(own := context.limited_to(reach))
        works = made if isinstance(made, list) else [made if isinstance(made, Work) else Work(made)]
        return [self.bound(work, own) for work in works]

    def bound(self, work: Work, context: StageContext) -> Stage:
        settings = [to_jsonable_python(attrgetter(name)(context.settings)) for name in self.settings]
        derived = {"settings": _alone(settings), "model": _alone([model.identity for model in context.opened])}
        parts = {"code": self.version, **derived, **work.fingerprint}
        return Stage(
            "_".join(filter(None, (self.name, work.variant))),
            self.writes,
            work.do,
            {part: value for part, value in parts.items() if value is not None},
            needs=() if work.units else self.reads,
            optional=() if work.units else self.optional,
            units=work.units,
            by_video=self.scope == "video",
            decodes_video=self.decodes_video and not work.in_process,
            threads=work.threads or next((model.concurrency for model in context.opened), 1),
            slow=work.slow,
            item_of=work.item_of,
            holds_over=list(leading_to(self.name))[:-1] if self.keeps_last else (),
            partition=work.partition,
            piloted=work.piloted,
            before_entities=self.bare,
        )


DECLARED: dict[str, StageSpec] = {}
"""Of the modules that have been imported. `catalog.stages()` imports them all."""


def stage(
    *,
    writes: Sequence[Table[Any]],
    version: int,
    reads: Sequence[Table[Any]] = (),
    optional: Sequence[Table[Any]] = (),
    loads: Sequence[str] = (),
    settings: Sequence[str] = (),
    models: Sequence[Role] = (),
    workspace: bool = False,
    scope: Literal["entity", "video"] = "entity",
    decodes_video: bool = False,
    partitioned_by: Literal["source", "recipe", "pair"] = "source",
    group: str = "engine",
    checks: Sequence[Check] = (),
    warnings: Sequence[Check] = (),
    prerequisites: Prerequisites = lambda _: (),
    keeps_last: bool = False,
    bare: bool = False,
) -> Callable[[Callable[[StageContext], Function | Work | list[Work]]], StageSpec]:
    """Declare a stage, named and described by the function, which returns the function that does its work.

    That one yields rows of `writes`, and Rejections, for each Item that every stage in `reads` has done; with
    `scope="video"`, for a list of one video's Items. Raise `version` whenever a change to the code changes the rows.

    `optional` tables hold nothing up where they are absent. `loads` names assets that are files. With `decodes_video`
    the work runs in worker processes, and must pickle. `prerequisites` names builds that it rests on and that a run
    of it would not otherwise hold: the run brings them up to date first. With `keeps_last`, an item that has failed or
    waits upstream still comes, as `held`. A `bare` stage has work only in a source of bare videos.
    """
    declared = dict(locals())

    def declare(set_up: Callable[[StageContext], Function | Work | list[Work]]) -> StageSpec:
        spec = StageSpec(set_up, **declared)
        _check(spec)
        DECLARED[spec.name] = spec
        return spec

    return declare


def in_order(specs: Iterable[StageSpec]) -> dict[str, StageSpec]:
    """Each after those that it reads, and otherwise as they were given."""
    given = {spec.name: spec for spec in specs}
    sorter = TopologicalSorter({name: set(spec.parents) & given.keys() for name, spec in given.items()})
    sorter.prepare()
    ordered: dict[str, StageSpec] = {}
    ready: set[str] = set()
    while sorter.is_active():
        ready |= set(sorter.get_ready())
        ready.remove(name := next(name for name in given if name in ready))
        ordered[name] = given[name]
        sorter.done(name)
    return ordered


def leading_to(*names: str) -> dict[str, StageSpec]:
    """Those stages and all that they read in the same partition, in order."""
    wanted = list(names)
    for name in wanted:
        own = DECLARED[name]
        parents = (DECLARED[parent] for parent in own.parents if parent in DECLARED and parent not in wanted)
        wanted += [parent.name for parent in parents if parent.partitioned_by == own.partitioned_by]
    return in_order(spec for spec in DECLARED.values() if spec.name in wanted)


def needed(specs: Mapping[str, StageSpec], source: Source) -> dict[str, StageSpec]:
    """Without those that can have no work in this source."""
    return {name: spec for name, spec in specs.items() if source.bare or not spec.bare}


def _alone(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values or None


def _check(spec: StageSpec) -> None:
    if (twin := DECLARED.get(spec.name)) and twin.set_up.__module__ != spec.set_up.__module__:
        raise ValueError(f"the stage {spec.name} is already declared in {twin.set_up.__module__}")
    taken = {table.name for other in DECLARED.values() if other.name != spec.name for table in other.writes}
    if clash := [table.name for table in spec.writes if table.name in taken and table.shown]:
        raise ValueError(f"another stage already writes a table called {clash[0]}")
    for name in spec.settings:
        attrgetter(name)(Settings())
    if not any(table.stage == spec.name for table in spec.writes):
        raise ValueError(f"{spec.name} writes no table of its own: give Table(..., stage={spec.name!r})")
