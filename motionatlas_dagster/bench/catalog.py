"""The ways to name a benchmark: a registered name, a source with a checklist, `scenes`, `encounters`, or a path."""

from pathlib import Path

import tomlkit

from motionatlas_dagster.bench import names
from motionatlas_dagster.bench.build.checklists import checklist_of
from motionatlas_dagster.bench.exam import Exam
from motionatlas_dagster.bench.public.layouts import read_public
from motionatlas_dagster.bench.released import QUESTIONS_FILE, read_released
from motionatlas_dagster.bench.scoring import ChecklistExam
from motionatlas_dagster.context import StageContext
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import check_name, is_key

SCENES, ENCOUNTERS = "scenes", "encounters"


def registered(workspace: Workspace) -> list[str]:
    """The names under [benchmarks] in motionatlas.toml: what every new checkpoint is scored on."""
    return [check_name(name, "benchmark") for name in workspace.settings().benchmarks]


def register(workspace: Workspace, name: str, benchmark: str) -> None:
    """`benchmark` is a path or a name. A name never passes to another benchmark, since scores are kept under it."""
    check_name(name, "benchmark")
    pathless, path = (SCENES, ENCOUNTERS, *workspace.source_names()), None
    if benchmark in pathless:
        if name != benchmark:
            raise InputError(f"{benchmark} keeps its own name: --register {benchmark}")
    else:
        path = (_path_of(workspace, benchmark) if is_key(benchmark) else None) or _located(Path(benchmark))
        exam_at(path)
        if name in pathless or _path_of(workspace, name) not in (None, path):
            raise InputError(f"{name} already names another benchmark or a source; choose another name")
    with workspace.editing() as document:
        benchmarks = document.setdefault("benchmarks", tomlkit.table(is_super_table=True))
        benchmarks.setdefault(name, tomlkit.table()).update({"path": str(path)} if path else {})


def benchmark_key(workspace: Workspace, text: str) -> str:
    """The partition key. A name wins over a folder of that name; ./NAME means the folder."""
    taken = [*registered(workspace), SCENES, ENCOUNTERS, *workspace.source_names()]
    path = typed_path(text)
    if text in taken or (not path.exists() and names.look_up(workspace, "benchmarks", text)):
        return text
    if not path.exists():
        raise InputError(f"{text}: no such folder, and no benchmark has that name. There are: {', '.join(taken)}")
    path = _located(path)
    if known := [name for name in registered(workspace) if _path_of(workspace, name) == path]:
        return known[0]
    wish = f"{path.parent.name}-{path.stem}" if path.is_file() else path.name
    return names.claim(workspace, "benchmarks", wish, [str(path)], taken)


def open_exam(context: StageContext, key: str) -> Exam:
    workspace = context.workspace
    if path := _path_of(workspace, key):
        return exam_at(path)
    if key == SCENES:
        from motionatlas_dagster.bench.build.scripted import scenes_benchmark

        return exam_at(scenes_benchmark(workspace.home))
    if key in workspace.source_names():
        return ChecklistExam(checklist_of(context.tables, workspace.source(key)))
    if key == ENCOUNTERS:
        from motionatlas_dagster.bench.build.encounters import encounters_benchmark

        return exam_at(encounters_benchmark(workspace.home))
    raise InputError(f"no benchmark is called {key}")


def media_of(context: StageContext, key: str) -> set[Path]:
    """The benchmark's videos and frame folders, so that training can keep clear of them."""
    return {case.media for case in open_exam(context, key).cases if case.media and case.media.exists()}


def exam_at(path: Path) -> Exam:
    if not path.exists():
        raise InputError(f"{path}: the benchmark is not there")
    if (path / QUESTIONS_FILE).is_file():
        return ChecklistExam(read_released(path), released_order=True)
    return read_public(path)


def _located(path: Path) -> Path:
    return typed_path(path.parent if path.name == QUESTIONS_FILE else path).resolve()


def _path_of(workspace: Workspace, key: str) -> Path | None:
    if (entry := workspace.settings().benchmarks.get(key)) and entry.path:
        return (workspace.home / typed_path(entry.path)).resolve()
    record = names.look_up(workspace, "benchmarks", key)
    return Path(record[0]) if record else None
