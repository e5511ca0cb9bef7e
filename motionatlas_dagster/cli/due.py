"""Launch only what is due. A Dagster run costs seconds and leaves a record, even where it finds nothing to do."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from filelock import Timeout

from motionatlas_dagster import catalog
from motionatlas_dagster.bench.build.refresh import checklist_awaits_only_reviews
from motionatlas_dagster.cli.console import say
from motionatlas_dagster.cli.outcome import Report
from motionatlas_dagster.context import Context, Run, StageSpec
from motionatlas_dagster.context.declaration import needed
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.store.blobs import write_atomically
from motionatlas_dagster.warehouse import database as warehouse


def run_sources(run: Run, names: Sequence[str], until: str) -> Report:
    report, stages = Report(), catalog.source_stages(until)
    for name in names:
        if report.stopped:
            break
        lock = run.workspace.lock(f"source-{name}")
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            say(f"Waiting for another run of {name} to end.")
            held = lock.acquire()
        with held:
            context = run.context({"source": name})
            _bring_up_to_date(context, needed(stages, context.source), report)
            plain = until == catalog.CAPTIONS and not report.exit_code and run.pilot is None
            if plain and checklist_awaits_only_reviews(context):
                _bring_up_to_date(context, catalog.checklists.PIPELINE, report)
    refresh_warehouse(run, report)
    return report


def refresh_warehouse(run: Run, report: Report) -> None:
    """Materialize the SQL models, unless no table has changed since they were built."""
    if not report.stopped and not warehouse.is_current(run.workspace):
        from motionatlas_dagster.cli.launch import launch

        launch(run, "refresh_warehouse", {}, report)


def _bring_up_to_date(context: Context, stages: Mapping[str, StageSpec], report: Report) -> None:
    # Tables may be current and still unknown to this Dagster instance, as on a second machine with the same store.
    record = _record(context)
    shown: dict[str, str] = json.loads(record.read_bytes()) if record.is_file() else {}
    due: list[str] = []
    for name, spec in stages.items():
        if set(spec.parents) & set(due) or not _reuse(context, spec, shown.get(name), report):
            due.append(name)
    if due:
        from motionatlas_dagster.cli.launch import launch

        job = "build_checklist" if stages.keys() & catalog.checklists.PIPELINE.keys() else "caption_source"
        made = launch(context.run, job, context.partition, report, due)
        shown = {name: version for name, version in shown.items() if name not in due}
        shown |= {name: built.manifest.version for name, built in context.run.built if name in made}
        write_atomically(record, json.dumps(shown).encode())


def _record(context: Context) -> Path:
    return context.workspace.home / "dagster" / "materialized" / f"{context.partition['source']}.json"


def _reuse(context: Context, spec: StageSpec, shown: str | None, report: Report) -> bool:
    """Report a stage that has nothing to do, as its run would have. False for one that has."""
    try:
        pending = context.pending(spec(context)) if shown else None
        if not (pending and pending.last and pending.is_current and pending.last.version == shown):
            return False
        checks = spec.checked(context)
    except MotionAtlasError:  # Its run meets the same, and records it.
        return False
    source = context.partition["source"]
    report.note_asset(spec.name, source, computed=False)
    report.note_items(spec.name, source, pending.last, context.tables)
    for name, (passed, wrong, figures) in checks.items():
        if not passed:
            report.note_failed_check(name, spec.name, f"{source}: {wrong}", {"source": source} | figures)
    return True
