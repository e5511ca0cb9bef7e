"""What Dagster loads. workspace.yaml points here."""

import dagster as dg

from motionatlas_dagster.assets import checklists, engine, scoring, training, warehouse
from motionatlas_dagster.jobs import engine as engine_jobs
from motionatlas_dagster.jobs import training as training_jobs
from motionatlas_dagster.resources.run import run_resource

ASSETS: list[dg.AssetsDefinition] = [
    *engine.ASSETS,
    *checklists.ASSETS,
    *scoring.ASSETS,
    *training.ASSETS,
    warehouse.SQL_MODELS,
]

defs = dg.Definitions(
    assets=ASSETS,
    jobs=[*engine_jobs.JOBS, *training_jobs.JOBS],
    sensors=[*engine_jobs.SENSORS, *training_jobs.SENSORS],
    schedules=training_jobs.SCHEDULES,
    resources={"run": run_resource},
    # Stages spread their own work, and one process keeps a local model loaded from one asset to the next.
    executor=dg.in_process_executor,
)
