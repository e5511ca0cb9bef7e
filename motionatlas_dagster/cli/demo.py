"""motionatlas demo"""

from pathlib import Path
from typing import Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import progress_bars, say, show

NAME = "demo"
ENCOUNTER_SEED = 48
"""A person and an animal walk up to each other."""
NEXT = """
Next:
  {command} ui                      the assets, their lineage and previews, at http://127.0.0.1:3000
  {command} review                  each clip with its outline, beside its narrative
  {command} sql "FROM sentence_support"
Your own data and model:
  {command} add mine PATH           DAVIS, MOT, SA-V, a CSV of boxes and more
  {command} run mine --model openai:MODEL[@BASE_URL]    or anthropic:MODEL, with the key in the environment"""


def demo(
    scenes: Annotated[int, typer.Option(min=1, max=100, help="How many. If several, the last has two entities.")] = 3,
    model: options.Model = None,
) -> None:
    """Generate a few scenes with known scripts, caption them with real models, and print the narratives."""
    import shutil
    import sys

    from motionatlas_dagster.cli.due import run_sources
    from motionatlas_dagster.cli.run import checked_sources
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.engine.cast.tables import GROUP_NARRATIVES
    from motionatlas_dagster.engine.tables import NARRATIVES
    from motionatlas_dagster.errors import InputError
    from motionatlas_dagster.language.prose import describe
    from motionatlas_dagster.scenes.suite import read_truth, write_scenes
    from motionatlas_dagster.store.tables import Tables
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides, SourceSettings

    workspace = Workspace.from_environment()
    folder = workspace.home / "scenes" / NAME
    if NAME in workspace.source_names() and workspace.source(NAME).path != folder:
        raise InputError(f"{workspace.settings_file}: a source of yours is called {NAME}. Use another MOTIONATLAS_HOME")
    say(f"Generating {scenes} scenes in {folder}")
    records = write_scenes(folder, range(max(1, scenes - 1)), "demo")
    together = _add_encounter(records) if scenes > 1 else ""
    workspace.add_source(NAME, SourceSettings(path=f"scenes/{NAME}"))
    if model is None:
        say("Captioning them. With no model set, the first run downloads three local ones (4.5 GB).")
    with progress_bars() as progress, Run(workspace, Overrides(model=model), progress=progress) as run:
        report = run_sources(run, checked_sources(run, [NAME]), "caption_dataset")
    truths = read_truth(folder)
    for row in sorted(Tables(workspace.store).rows(NARRATIVES, {"source": NAME}), key=lambda row: row.entity_id):
        show(f"\n{row.entity_id}", "bold")
        if truth := truths.get(row.entity_id):
            script = " / ".join(" ".join(describe(event.scripted, "it")) for event in truth.events)
            show(f"  Script:    {script}", "dim")
        show(f"  Narrative: {row.text}")
    for group in Tables(workspace.store).rows(GROUP_NARRATIVES, {"source": NAME}):
        show(f"\n{' and '.join(group.entity_ids)}", "bold")
        show(f"  Script:    {together}", "dim")
        show(f"  Narrative: {group.text}")
    if not report.exit_code:
        show(NEXT.format(command="motionatlas" if shutil.which("motionatlas") else sys.argv[0]))
    raise typer.Exit(report.exit_code)


def _add_encounter(records: Path) -> str:
    """Films it beside the other scenes, adds its two entities to their records, and gives its script in words."""
    import json

    from motionatlas_dagster.bench.build.encounters import true_relations
    from motionatlas_dagster.language.relations import stated, worth_telling
    from motionatlas_dagster.scenes.encounters.suite import read_encounter, write_scenes

    folder = records.parent.with_name(f"{NAME}-encounter")
    rows = list(map(json.loads, write_scenes(folder, [ENCOUNTER_SEED]).read_text(encoding="utf-8").splitlines()))
    with records.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(row | {"video": f"../{folder.name}/{row['video']}"}) + "\n" for row in rows)
    plain, names = true_relations(read_encounter(folder, ENCOUNTER_SEED)), {r["id"]: f"the {r['label']}" for r in rows}
    return " ".join(stated(each, plain, names).text for each in worth_telling(plain, None, len(plain)))
