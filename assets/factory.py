"""How a declared stage becomes an asset: its edges, launchpad, data version, metadata and checks."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import dagster as dg

from motionatlas_dagster.assets import metadata
from motionatlas_dagster.assets.launchpad import launchpad
from motionatlas_dagster.assets.names import Names
from motionatlas_dagster.assets.partitions import PARTITIONS, key_of, partition_of, register
from motionatlas_dagster.context import Context, StageSpec
from motionatlas_dagster.context.declaration import DECLARED, Builds, leading_to
from motionatlas_dagster.engine import versions
from motionatlas_dagster.errors import MotionAtlasError, RunStopped
from motionatlas_dagster.runner.build import Built
from motionatlas_dagster.store.manifest import Manifest

warnings.filterwarnings("ignore", ".*partitions_def on an AssetCheckSpec", dg.PreviewWarning)


def stage_asset(spec: StageSpec, names: Names) -> dg.AssetsDefinition:
    key, partitions = names.key(spec.name), PARTITIONS[spec.partitioned_by]
    checks = {"complete": "No item failed."} | {each.__name__: each.__doc__ for each in (*spec.checks, *spec.warnings)}

    @dg.asset(
        key=key,
        description=spec.description,
        group_name=names.of(spec.group),
        deps=[_edge(spec, parent, names) for parent in spec.parents],
        partitions_def=partitions,
        kinds={"parquet"},
        required_resource_keys={names.of("run")},
        config_schema=launchpad(spec),
        check_specs=[
            dg.AssetCheckSpec(name, asset=key, description=text, partitions_def=partitions)
            for name, text in checks.items()
        ],
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        run = names.run(context)
        with as_failure():
            partition = partition_of(context.partition_key, spec.partitioned_by)
            ours, sent = run.context(partition, context.op_execution_context.op_config), run.sent
            if context.run.parent_run_id and _failed_upstream(spec, ours):
                _retry_upstream(spec, context, names)
            if spec.name in versions.STAGES:
                versions.keep_earlier_work(ours)
            ahead = build_prerequisites(spec.prerequisites(ours), ours, context, names)
            builds = [ours.build(stage) for stage in spec.bind(ours)]
            builds = [replace(built, computed=built.computed or spec.name in ahead) for built in builds]
            run.built += [(spec.name, built) for built in builds]
            if spec.name in versions.KEPT_AFTER:
                versions.keep(ours, spec.name)
            ours = ours.at(builds[0].manifest.partition) if len(builds) == 1 else ours
            results = list(_check(spec, ours, builds, context.partition_key))
            failed = _failed_upstream(spec, ours) | _failed({spec.name: [built.manifest for built in builds]})
            if not (failed and (_has_nothing(builds) or _ends_the_run(spec, context, names))):
                figures = metadata.of_stage(spec, ours, builds) | {"model calls sent": run.sent - sent}
                yield dg.MaterializeResult(metadata=figures, data_version=_version(builds), check_results=results)
                return
            yield from results
            _mark_what_is_kept(spec, ours, context, names)
            where = ", ".join(f"{name} ({count})" for name, count in failed.items())
            raise dg.Failure(
                f"{context.partition_key}: items failed in {where}. "
                "The others are stored. Run it again, or re-execute from failure: only what failed is tried. "
                "The reasons are in the table `failures`.",
                {"items failed": sum(failed.values())} | metadata.first_entries(ours, builds),
                allow_retries=False,
            )

    return asset


def _edge(spec: StageSpec, parent: str, names: Names) -> dg.AssetDep:
    """Which sources a recipe or a benchmark reads is in the settings, so across kinds of partition any may matter."""
    alike = parent in DECLARED and DECLARED[parent].partitioned_by == spec.partitioned_by
    return dg.AssetDep(names.key(parent), partition_mapping=None if alike else dg.AllPartitionMapping())


@contextmanager
def as_failure() -> Iterator[None]:
    """Turn an expected problem into a failure that shows its message, and carries the command line's exit code."""
    try:
        yield
    except MotionAtlasError as error:
        figures = {"exit_code": error.exit_code, "stops_all": isinstance(error, RunStopped)}
        raise dg.Failure(str(error), figures, allow_retries=False) from None


def build_prerequisites(wanted: Builds, ours: Context, context: dg.AssetExecutionContext, names: Names) -> set[str]:
    """Gives the stages that had work. Each is recorded under its own partition."""
    computed = set()
    for spec, partition, builds in ours.build_prerequisites(wanted):
        if any(built.computed for built in builds) and not _failed({spec.name: [each.manifest for each in builds]}):
            computed.add(spec.name)
            register(context.instance, partition)
            context.log_event(
                dg.AssetMaterialization(
                    names.key(spec.name),
                    partition=key_of(partition),
                    metadata=metadata.counts(builds),
                    tags={"dagster/data_version": _version(builds).value},
                )
            )
    return computed


def _mark_what_is_kept(spec: StageSpec, ours: Context, context: dg.AssetExecutionContext, names: Names) -> None:
    """The steps downstream are about to be skipped, but what they have released must still be marked as outdated."""
    for name, later in DECLARED.items():
        selected = names.key(name) in context.job_def.asset_layer.executable_asset_keys
        if later.keeps_last and selected and later is not spec and spec.name in leading_to(name):
            # A stage that it reads has never been built, or was cut short: then it stays as it is.
            with suppress(RunStopped):
                ours.build(later(ours))


def _retry_upstream(spec: StageSpec, context: dg.AssetExecutionContext, names: Names) -> None:
    """Failed items hold up no others, so their stage's step succeeded, and a re-execution has left it out."""
    partition = partition_of(context.partition_key, spec.partitioned_by)
    given: Any = context.run.run_config.get("ops", {})
    for name, earlier in list(leading_to(spec.name).items())[:-1]:
        sections = given.get(names.key(name).to_python_identifier(), {}).get("config")
        ours = names.run(context).context(partition, sections)
        build_prerequisites([(earlier, partition)], ours, context, names)


def _failed(manifests: dict[str, list[Manifest]]) -> dict[str, int]:
    counts = {name: sum(each.total("counts")["failed"] for each in own) for name, own in manifests.items()}
    return {name: count for name, count in counts.items() if count}


def _failed_upstream(spec: StageSpec, ours: Context) -> dict[str, int]:
    found = {}
    for name, earlier in list(leading_to(spec.name).items())[:-1]:
        partition = {column: ours.partition.get(column, "") for column in earlier.writes[0].partition_columns}
        found[name] = [manifest] if (manifest := ours.tables.manifest(name, partition)) else []
    return _failed(found)


def _has_nothing(builds: Sequence[Built]) -> bool:
    """With every item failed, what lies downstream would be empty."""
    counts = metadata.counts(builds)
    return bool(counts["failed"]) and not counts["done"]


def _ends_the_run(spec: StageSpec, context: dg.AssetExecutionContext, names: Names) -> bool:
    selected = context.job_def.asset_layer.executable_asset_keys
    return not any(spec.name in other.parents and names.key(name) in selected for name, other in DECLARED.items())


def _version(builds: Sequence[Built]) -> dg.DataVersion:
    return dg.DataVersion("-".join(built.manifest.version for built in builds) or "none")


def _check(spec: StageSpec, ours: Context, builds: Sequence[Built], key: str) -> Iterator[dg.AssetCheckResult]:
    failures = [entry for built in builds for entry in metadata.entries(ours, built, "failed", 1)]
    count = metadata.counts(builds)["failed"]
    wrong = f"{count} items failed, such as {failures[0].item}: {failures[0].reason}" if failures else ""
    outcomes = {"complete": (not failures, wrong, {"failed": count})} | spec.checked(ours)
    for name, (passed, wrong, figures) in outcomes.items():
        warns = any(check.__name__ == name for check in spec.warnings)
        yield dg.AssetCheckResult(
            check_name=name,
            passed=passed,
            description=None if passed else f"{key}: {wrong}",
            metadata={spec.partitioned_by: str(key)} | {k: v for k, v in figures.items() if v is not None},
            severity=dg.AssetCheckSeverity.WARN if warns else dg.AssetCheckSeverity.ERROR,
        )
