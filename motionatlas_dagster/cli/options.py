"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.errors import InputError

Sources = Annotated[list[str] | None, typer.Argument(help="Registered sources. Default: all.", show_default=False)]
Until = Annotated[str, typer.Option(help="Stop after this stage, such as filtered_clips.", metavar="ASSET")]
Model = Annotated[
    str | None,
    typer.Option(help="For this run only: openai:MODEL[@URL], anthropic:MODEL[@URL] or local:HUB_ID_OR_FOLDER."),
]
Preset = Annotated[str | None, typer.Option(help="`paper` switches off every addition to the paper's method.")]
Set = Annotated[list[str] | None, typer.Option("--set", help="A setting, for this run only.", metavar="KEY=VALUE")]
Pilot = Annotated[
    int | None,
    typer.Option(
        min=1, help="A trial on N entities of each source, always the same. A full run reuses it.", metavar="N"
    ),
]
RetryRejected = Annotated[bool, typer.Option("--retry-rejected", help="Try rejected items again.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def html_file(out: Path) -> Path:
    """A page's --out. Any other file may be one of the user's, which it would replace."""
    if out.is_dir() or out.suffix.lower() not in {".html", ".htm"}:
        raise InputError(f"--out {out}: name a file that ends in .html")
    return out


def path(help: str) -> Any:
    """An option for a file or a folder. No shell expands the ~ in --out=~/here."""
    return typer.Option(help=help, callback=lambda given: given and typed_path(given))
