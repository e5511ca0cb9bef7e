"""motionatlas report"""

from pathlib import Path
from typing import Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import show


def report(
    sources: options.Sources = None,
    out: Annotated[Path | None, options.path("The file to write. Default: report.html in the workspace.")] = None,
    examples: Annotated[int, typer.Option(min=0, max=50, help="Clips of each source to embed.")] = 3,
) -> None:
    """Write one self-contained HTML file: funnel, motion scores, referee reliability, cost, leaderboard and clips."""
    from motionatlas_dagster.review.report import report_html
    from motionatlas_dagster.store.blobs import write_atomically
    from motionatlas_dagster.workspace import Workspace

    workspace = Workspace.from_environment()
    path = options.html_file(out or workspace.home / "report.html")
    page = report_html(workspace, list(dict.fromkeys(sources or workspace.source_names())), examples).encode()
    write_atomically(path, page)
    show(f"Wrote {path} ({len(page) / 1e6:.1f} MB).")
