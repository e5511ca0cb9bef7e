"""How a stage is declared, and what it is handed in a run: its settings, models and declared tables."""

from motionatlas_dagster.context.declaration import CheckResult, StageSpec, Work, stage
from motionatlas_dagster.context.run import Context, Run
from motionatlas_dagster.context.stage_context import StageContext

__all__ = ["CheckResult", "Context", "Run", "StageContext", "StageSpec", "Work", "stage"]
