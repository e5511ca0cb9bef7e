"""Captions chosen by a user's SQL."""

import re
from collections import defaultdict

import duckdb

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.warehouse.database import connect
from motionatlas_dagster.workspace import Workspace

_CAPTIONS = """
    FROM caption_dataset JOIN (SELECT * EXCLUDE (video) FROM entities) USING (source, entity_id)
    LEFT JOIN (
        SELECT source, entity_id, min(start_time) AS start_time, max(end_time) AS end_time FROM events GROUP BY ALL
    ) USING (source, entity_id)
"""
_COMMENTS = r"(?:\s|--[^\n]*|/\*.*?\*/)*+"
_QUERY = re.compile(rf"{_COMMENTS}(?:SELECT|FROM|WITH)\b", re.IGNORECASE | re.DOTALL)
_AROUND = re.compile(rf"^{_COMMENTS}WHERE\b|;\s*(?:--[^\n']*\s*)?$", re.IGNORECASE | re.DOTALL)


def captions_where(workspace: Workspace, sql: str) -> dict[str, set[str]]:
    """Entity ids by source. `sql` is a condition on caption_dataset and entities, or a query that gives entity_id."""
    chosen = defaultdict(set)
    try:
        with connect(workspace) as connection:
            captions = connection.sql(_CAPTIONS)
            if _QUERY.match(sql):
                listed = connection.sql(sql)
                if "entity_id" not in (columns := set(map(str.lower, listed.columns))):
                    raise InputError("--where: the query gives no column entity_id")
                captions = captions.join(listed, ", ".join({"source", "entity_id"} & columns), "semi")
            elif not (condition := _AROUND.sub("", sql).strip()):
                raise InputError("--where: it is empty. Give a condition, such as \"review = 'accepted'\"")
            else:
                try:
                    captions = captions.filter(condition)
                except duckdb.BinderException as error:
                    raise InputError(
                        f"--where: {str(error).splitlines()[0]} Text goes in single quotes, as in label = 'dog'. "
                        f"The columns are: {', '.join(captions.columns)}"
                    ) from None
            for source, entity_id in captions.select("source", "entity_id").fetchall():
                chosen[source].add(entity_id)
    except duckdb.Error as error:
        raise InputError(f"--where: {error}") from None
    return dict(chosen)
