"""motionatlas versions, diff and restore"""

import heapq
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import say, show, show_json, show_table
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError

if TYPE_CHECKING:
    from motionatlas_dagster.context import Context

Source = Annotated[str, typer.Argument(help="A registered source.", show_default=False)]
Number = Annotated[int | None, typer.Argument(help="A version's number.", show_default=False)]


def versions(
    sources: options.Sources = None,
    forget: Annotated[
        int | None, typer.Option(help="Drop this version of one source, so that `clean` frees its files.", metavar="N")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the versions that runs and pilots have left, with their models, cost and support."""
    from motionatlas_dagster.engine import versions as kept
    from motionatlas_dagster.review.diff import figures
    from motionatlas_dagster.workspace import Workspace

    names = list(dict.fromkeys(sources or Workspace.from_environment().source_names()))
    if forget is not None:
        if len(sources or ()) != 1:
            raise InputError("--forget: name the one source whose version it is")
        tables = _context(names[0]).tables
        kept.forget(tables, kept.version_numbered(tables, names[0], forget))
        return show(f"Forgot version {forget} of {names[0]}. Its replies are kept.")
    listed, rows = [], []
    for name in names:
        tables, before = _context(name).tables, None
        current = kept.in_force(tables, name)
        for version in kept.versions_of(tables, name):
            own, captioner = figures(tables, version), version.settings["models"].get("captioner", "")
            changes, before = version.changes_from(before or version), version
            listed.append(version.model_dump(mode="json") | asdict(own) | {"in_force": version == current})
            rows.append(
                (
                    *(
                        name,
                        f"{version.number}{' (in force)' * (version == current)}",
                        f"{version.made_at:%Y-%m-%d %H:%M}",
                    ),
                    f"{version.narratives:,}{' (pilot)' * bool(version.pilot)}",
                    f"{own.supported_share:.0%}",
                    "no price" if own.usd is None else f"${own.usd:,.2f}",
                    captioner if own.calls else "none",
                    ", ".join(f"{key}={value}" for key, (_, value) in changes.items() if value != captioner),
                )
            )
    if as_json:
        show_json(listed)
    elif rows:
        show_table(
            ["source", "version", "made (UTC)", "narratives", "supported", "cost", "captioner", "also changed"], rows
        )
    else:
        say("There is no version yet. A run or a pilot that ends with narratives makes one.")


def diff(
    source: Source,
    first: Number = None,
    second: Number = None,
    out: Annotated[Path | None, options.path("Also write a page with the clips, to this .html file.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="The most narratives to show, picked by hash.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Show two versions side by side, with their cost and support. By default, the last two."""
    from motionatlas_dagster.engine.versions import version_numbered, versions_of
    from motionatlas_dagster.review import diff as diffs
    from motionatlas_dagster.review.report import diff_html
    from motionatlas_dagster.store.blobs import write_atomically

    out = out and options.html_file(out)
    context = _context(source)
    given = [number for number in (first, second) if number is not None]
    others = [each.number for each in versions_of(context.tables, source) if each.number not in given]
    if len(numbers := given + others[len(given) - 2 :] * (len(given) < 2)) < 2:
        raise InputError(
            f"{source} has fewer than two versions. Make another: motionatlas run {source} --pilot 20 --model ..."
        )
    found = diffs.diff(context.tables, *(version_numbered(context.tables, source, number) for number in numbers))
    pairs = heapq.nsmallest(limit, found.changed, key=lambda pair: digest(pair.entity_id))
    if out:
        write_atomically(out, diff_html(context.workspace, found, pairs).encode())
        say(f"Wrote {out}.")
    if as_json:
        return show_json(asdict(found) | {"versions": numbers})
    heads = [f"version {number}" for number in numbers]
    show_table(["", *heads], diffs.rows_of(found))
    show(f"\n{found.shared:,} entities have a narrative in both, and {len(found.changed):,} of those differ.")
    if found.other_tracks:
        say(f"{found.other_tracks:,} have another clip or track in each, and may be different things.", "yellow")
    for pair in pairs:
        show(f"\n{pair.entity_id}", "bold")
        show(f"  {numbers[0]}: {pair.first}\n  {numbers[1]}: {pair.second}")


def restore(source: Source, number: Annotated[int, typer.Argument(help="The version's number.")]) -> None:
    """Make a version the source's current captions, with its settings and prompts. No model is called."""
    from motionatlas_dagster.engine.restore import restore as bring_back
    from motionatlas_dagster.engine.versions import version_numbered

    context = _context(source)
    with context.run:
        version = version_numbered(context.tables, source, number)
        restored = bring_back(context, version)
    show(f"{source} is back at version {number}, with {version.narratives:,} narratives.")
    if restored.settings:
        say(f"So that a run keeps them, [sources.{source}] in {context.workspace.settings_file} now has:")
        say("\n".join(f"  {line}" for line in restored.settings))
    for line in restored.prompts:
        say(line)
    if restored.still_differ:
        say(
            f"A run would still build {', '.join(restored.still_differ)} again: the code, a setting or a prompt has "
            f"changed since. See what that costs: motionatlas plan {source}",
            "yellow",
        )


def _context(source: str) -> "Context":
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.engine.versions import keep_earlier_work
    from motionatlas_dagster.workspace import Workspace

    context = Run(Workspace.from_environment()).context({"source": source})
    keep_earlier_work(context)
    return context
