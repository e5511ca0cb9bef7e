"""The `motionatlas` command."""

import sys

import typer

from motionatlas_dagster.cli import (
    ablate,
    add,
    caption,
    checklist,
    clean,
    demo,
    export,
    find,
    model,
    plan,
    report,
    review,
    run,
    score,
    settings,
    sql,
    train,
    ui,
    versions,
)
from motionatlas_dagster.cli.console import say
from motionatlas_dagster.errors import MotionAtlasError

app = typer.Typer(
    help="Checked captions of how things move in videos. Data is kept in $MOTIONATLAS_HOME (./motionatlas-data).",
    no_args_is_help=True,
    add_completion=False,
    # The default, rich markup, swallows [@URL] and [recipes.NAME] as styles.
    rich_markup_mode="markdown",
    # A traceback with local values could show a key.
    pretty_exceptions_enable=False,
)

app.command()(demo.demo)
app.command()(caption.caption)
app.command()(add.add)
app.command()(model.model)
app.command()(plan.plan)
app.command()(run.run)
app.command()(versions.versions)
app.command()(versions.diff)
app.command()(versions.restore)
app.command()(score.score)
app.command()(score.compare)
app.command()(train.train)
app.command()(checklist.checklist)
app.command()(ablate.ablate)
app.command()(export.export)
app.command()(find.find)
app.command()(settings.settings)
app.command()(sql.sql)
app.command()(ui.ui)
app.command()(review.review)
app.command()(report.report)
app.command()(clean.clean)


def main() -> None:
    try:
        app()
    except MotionAtlasError as error:
        say(f"Error: {error}", "red")
        sys.exit(error.exit_code)
