"""What another package imports to add a dataset reader or a stage. See docs/extending.md."""

from typing import Any

from motionatlas_dagster import catalog
from motionatlas_dagster.context import stage
from motionatlas_dagster.runner.work import Rejection
from motionatlas_dagster.sources.plugin_readers import reader
from motionatlas_dagster.store.table import Table

__all__ = ["Rejection", "Table", "reader", "stage", "table"]


def table(name: str) -> Table[Any]:
    """A table of a stage that has been declared, by the name that `motionatlas sql` shows."""
    known = {table.name: table for spec in catalog.declared() for table in spec.writes}
    if name not in known:
        raise ValueError(f"there is no table {name!r}. There are: {', '.join(known)}")
    return known[name]
