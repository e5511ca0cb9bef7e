"""motionatlas sql"""

import math
from decimal import Decimal
from typing import Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import say, show, show_json, show_table
from motionatlas_dagster.errors import InputError


def sql(
    query: Annotated[str, typer.Argument(help='DuckDB SQL. "SHOW TABLES" lists what there is.')] = "SHOW TABLES",
    as_json: options.Json = False,
    path: Annotated[bool, typer.Option("--path", help="Print the path of a DuckDB file for other programs.")] = False,
) -> None:
    """Query the workspace's tables with DuckDB, even during a run."""
    import duckdb

    from motionatlas_dagster.warehouse import database as warehouse
    from motionatlas_dagster.workspace import Workspace

    workspace = Workspace.from_environment()
    if not workspace.home.is_dir():
        raise InputError(f"{workspace.home}: no workspace here. Set MOTIONATLAS_HOME, or start with `motionatlas add`")
    if not query.strip():
        raise InputError('the query is empty. "SHOW TABLES" lists what there is')
    if path:
        return show(
            str(warehouse.current_file(workspace) if warehouse.is_current(workspace) else warehouse.build(workspace))
        )
    try:
        with warehouse.connect(workspace) as connection:
            unfinished = connection.sql(
                "SELECT stage, partition FROM stages WHERE NOT finished OR failed > 0"
            ).fetchall()
            behind = connection.sql(
                "SELECT partition, string_agg(stage, ', ' ORDER BY stage) FROM stages WHERE behind GROUP BY partition"
            ).fetchall()
            try:
                connection.execute(query)
                columns, rows = [column[0] for column in connection.description or ()], connection.fetchall()
            finally:
                # After a Ctrl-C the query's other threads run on, and closing would wait for them.
                connection.interrupt()
    except duckdb.Error as error:
        raise InputError(str(error)) from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB's word for a Ctrl-C.
            raise KeyboardInterrupt from None
        raise
    for stage, partition in unfinished:
        say(f"Note: {stage} is unfinished for {partition}.", "yellow")
    for partition, stages in behind:
        say(f"Note: for {partition}, these are older than their inputs: {stages}.", "yellow")
    if not as_json:
        return show_table(columns, rows)
    # A join may give two columns one name, and an object would keep only the last.
    names = [f"{name}_{repeat}" if (repeat := columns[:at].count(name)) else name for at, name in enumerate(columns)]
    show_json([dict(zip(names, map(_plain, row), strict=True)) for row in rows])


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
