"""motionatlas find"""

from dataclasses import asdict
from typing import Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import say, show_json, show_table
from motionatlas_dagster.errors import InputError

MEASURED = "measurements"


def find(
    what: Annotated[
        str | None, typer.Argument(help='Such as "jumps", or "stops, then turns back". Left out: list the words.')
    ] = None,
    sources: options.Sources = None,
    limit: Annotated[int, typer.Option(min=0, help="The most to list. 0: all.")] = 100,
    as_json: options.Json = False,
) -> None:
    """List the clips in which something happens, with its times, from the measured facts."""
    from motionatlas_dagster.context.declaration import leading_to
    from motionatlas_dagster.store.tables import Tables
    from motionatlas_dagster.warehouse import search
    from motionatlas_dagster.workspace import Workspace

    if what is None:
        known = search.vocabulary()
        return (
            show_json(known)
            if as_json
            else show_table(["attribute", "words"], ((k, "; ".join(v)) for k, v in known.items()))
        )
    workspace = Workspace.from_environment()
    names = [workspace.source(name).name for name in sources or workspace.source_names()]
    if not names:
        raise InputError(f"{workspace.settings_file}: no source yet. Add one: motionatlas add NAME PATH")
    terms, found, total = search.find(workspace, what, names, limit or None)
    say(f"Looking for {', '.join(map(str, terms))}.")
    for name in names:
        built = {stage: Tables(workspace.store).manifest(stage, {"source": name}) for stage in leading_to(MEASURED)}
        counts = [manifest.total("counts") for manifest in built.values() if manifest]
        if not built[MEASURED]:
            say(f"{name} has not been measured yet: motionatlas run {name}", "yellow")
        elif any(each["waiting"] or each["failed"] for each in counts):
            say(f"Only part of {name} is measured, as after a pilot. The rest: motionatlas run {name}", "yellow")
    if as_json:
        show_json(list(map(asdict, found)))
    elif found:
        rows = (
            (x.source, x.entity_id, x.video, f"{x.start_time:.1f}", f"{x.end_time:.1f}", ", ".join(x.others))
            for x in found
        )
        show_table(["source", "entity", "video", "from (s)", "to (s)", "with" * any(x.others for x in found)], rows)
    if total > len(found):
        say(f"These are {len(found):,} of {total:,}. --limit 0 lists all.")
    elif not found:
        say(
            "Nothing found. Only what was measured can be: a weak or doubtful movement has no fact, and what a body "
            "does, such as walking, needs keypoints (pose.model)."
        )
