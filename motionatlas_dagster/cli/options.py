"""Options that several commands share."""

from typing import Annotated

import typer

Sources = Annotated[list[str] | None, typer.Argument(help="Registered sources. Default: all.", show_default=False)]
Until = Annotated[str, typer.Option(help="The last asset to build.", metavar="ASSET")]
Model = Annotated[
    str | None, typer.Option(help="local:HUB_ID_OR_FOLDER, openai:MODEL[@BASE_URL] or anthropic:MODEL[@BASE_URL].")
]
Preset = Annotated[str | None, typer.Option(help="`paper` switches off every addition to the paper's method.")]
Set = Annotated[list[str] | None, typer.Option("--set", help="A setting, for this run only.", metavar="KEY=VALUE")]
Pilot = Annotated[
    int | None,
    typer.Option(min=1, help="Only N seeded entities of each source. The full run reuses them.", metavar="N"),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
