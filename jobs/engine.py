"""The sensors that keep the sources' partitions and the warehouse up to date."""

import dagster as dg

from motionatlas_dagster.assets.partitions import SOURCES
from motionatlas_dagster.resources.instance import UNDER_WAY
from motionatlas_dagster.warehouse import database as warehouse
from motionatlas_dagster.workspace import Workspace


def new_sources(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Each source in motionatlas.toml becomes a partition. It starts no run, and spends no money."""
    known = set(SOURCES.get_partition_keys(dynamic_partitions_store=context.instance))
    added = [name for name in Workspace.from_environment().source_names() if name not in known]
    if not added:
        return dg.SensorResult(skip_reason="No new source.")
    return dg.SensorResult(dynamic_partitions_requests=[SOURCES.build_add_request(added)])


def changed_tables(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Rebuilds the warehouse once the tables have changed and no run is changing them further. It spends no money."""
    workspace = Workspace.from_environment()
    if context.instance.get_runs_count(UNDER_WAY):
        return dg.SkipReason("A run is under way.")
    if warehouse.is_current(workspace):
        return dg.SkipReason("The warehouse is up to date.")
    last = warehouse.current_file(workspace)
    return dg.RunRequest(run_key=f"{last.stem if last else 'none'} to {warehouse.version(workspace)}")
