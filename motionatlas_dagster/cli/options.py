"""Options that several commands share."""

from typing import Annotated

import typer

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
