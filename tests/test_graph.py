"""The asset graph is the declared one, and a stage reaches nothing that it does not declare."""

import ast
import re
import sys
import tomllib
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import dagster as dg
import grimp
import pytest

import motionatlas_dagster
from motionatlas_dagster import catalog
from motionatlas_dagster.context import Run
from motionatlas_dagster.definitions import defs, make_definitions
from motionatlas_dagster.engine.tables import ENTITIES, EVENTS, NARRATIVES
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.store.table import Table
from motionatlas_dagster.warehouse.sql_models import sql_models, sql_tests
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import SourceSettings
from tests.engine.clips import add_records, write_clip


@pytest.fixture(scope="module")
def graph():
    dg.Definitions.validate_loadable(defs)
    return defs.resolve_asset_graph()


def names(keys):
    return sorted(key.to_user_string() for key in keys)


def test_dagsters_edges_are_exactly_the_declared_reads(graph):
    for name, spec in catalog.stages().items():
        read = {table.stage for table in (*spec.reads, *spec.optional)} | set(spec.loads)
        assert names(graph.get(dg.AssetKey(name)).parent_keys) == sorted(read), name
        assert graph.get(dg.AssetKey(name)).description
    others = set(names(graph.get_all_asset_keys())) - catalog.stages().keys() - {model.name for model in sql_models()}
    assert others == {"checkpoints", "warehouse"}


def test_a_score_leads_back_to_its_checkpoint_its_checklist_and_its_source(graph):
    upstream = set(names(graph.get_ancestor_asset_keys(dg.AssetKey("benchmark_scores"))))
    assert upstream >= {"checkpoints", "training_frames", "caption_dataset", "mcq_checklists", "narratives", "entities"}


@dataclass(frozen=True)
class Count:
    entities: int


@pytest.fixture
def context(tmp_path):
    """Two entities in one video, and one in another."""
    first, second = write_clip(tmp_path, 0), write_clip(tmp_path, 1)
    add_records(tmp_path, [first, first | {"id": "twin"}, second])
    workspace = Workspace(tmp_path / "home")
    workspace.add_source("toys", SourceSettings(path=str(tmp_path / "records.jsonl")))
    with Run(workspace, workers=Inline()) as run:
        context = run.context({"source": "toys"})
        context.build(catalog.stages()["entities"](context))
        yield context


def declared(set_up, **changes):
    """A stage that reads `entities` and one setting, and is in no registry."""
    plain = {"reads": [ENTITIES], "writes": [Table(set_up.__name__, Count)], "settings": ["crop.padding"]}
    return replace(catalog.stages()["filtered_clips"], set_up=set_up, **plain | changes)


@pytest.mark.parametrize(
    "reach",
    [
        lambda context: list(context.tables.rows(NARRATIVES, context.partition)),
        lambda context: context.tables.manifests(),
        lambda context: context.tables.publish(context.tables.manifest("entities", context.partition)),
        lambda context: context.settings.crop.frames,
        lambda context: context.settings.filter,
        lambda context: context.model("editor"),
        lambda context: context.workspace,
    ],
)
def test_a_stage_reaches_only_what_it_declares(context, reach):
    def greedy(own):
        assert own.settings.crop.padding == 0.2 and len(list(own.tables.rows(ENTITIES, own.partition))) == 3
        assert not hasattr(own, "runner") and not hasattr(own, "run")
        reach(own)

    with pytest.raises(LookupError, match="does not declare"):
        declared(greedy)(context)


def test_an_item_has_only_the_declared_tables(context):
    def greedy(_):
        return lambda item: item.rows(EVENTS)

    context.build(declared(greedy)(context))
    assert all("reads events" in entry.reason for entry in context.tables.entries("greedy", context.partition))
    assert len(list(context.tables.entries("greedy", context.partition, "failed"))) == 3


def test_a_declared_setting_is_in_the_fingerprint_and_no_other(context):
    def counts(_):
        return lambda item: [Count(1)]

    def tasks(**crop):
        changed = context.run.context(context.partition, {"crop": crop})
        return changed.build(declared(counts)(changed)).tasks

    assert [tasks(), tasks(frames=3), tasks(padding=0.5)] == [3, 0, 3]


def test_the_video_scope_hands_over_a_videos_entities_together(context):
    def counts(_):
        return lambda items: [Count(len(items))]

    spec = declared(counts, scope="video")
    assert context.build(spec(context)).tasks == 2
    assert sorted(row.entities for row in context.tables.rows(spec.writes[0], context.partition)) == [1, 2]


def test_every_sql_file_is_an_asset_or_a_check(graph):
    assert all(set(model.refs) <= set(names(graph.get(dg.AssetKey(model.name)).parent_keys)) for model in sql_models())
    assert names(graph.get(dg.AssetKey("stg_verdicts")).parent_keys) == ["conflicts", "verdicts"]
    assert {test.name for test in sql_tests()} <= {key.name for key in graph.asset_check_keys}


def test_a_source_written_into_the_settings_becomes_a_partition(tmp_path, monkeypatch):
    monkeypatch.setenv("MOTIONATLAS_HOME", str(tmp_path))
    (tmp_path / "motionatlas.toml").write_text('[sources.old]\npath = "a"\n[sources.new]\npath = "b"\n')
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("sources", ["old"])
        tick = defs.resolve_sensor_def("new_sources")(dg.build_sensor_context(instance=instance))
    assert [request.partition_keys for request in tick.dynamic_partitions_requests] == [["new"]]


def test_what_runs_by_itself_says_whether_it_can_spend_money():
    assert all("money" in each.description for each in (*defs.sensors, *defs.schedules))


def test_another_project_loads_the_definitions_beside_its_own(context, monkeypatch):
    @dg.asset(deps=[["video", "caption_dataset"]], required_resource_keys={"run"})
    def events(): ...

    theirs = dg.Definitions([events], resources={"run": object()}, executor=dg.multiprocess_executor)
    merged = dg.Definitions.merge(theirs, make_definitions("video"))
    dg.Definitions.validate_loadable(merged)
    job = merged.resolve_job_def("video_caption_source")
    assert job.executor_def.name == "multiprocess"
    monkeypatch.setenv("MOTIONATLAS_HOME", str(context.workspace.home))
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("sources", ["toys"])
        assert job.execute_in_process(
            None, instance, "toys", asset_selection=[dg.AssetKey(["video", "entities"])]
        ).success
        assert instance.get_materialized_partitions(dg.AssetKey(["video", "entities"])) == {"toys"}


@pytest.fixture(scope="module")
def imports():
    """Those inside functions too."""
    return grimp.build_graph("motionatlas_dagster", include_external_packages=True, cache_dir=None)


def test_no_file_imports_itself_by_any_way(imports):
    TopologicalSorter({name: imports.find_modules_directly_imported_by(name) for name in imports.modules}).prepare()
    assert len(imports.modules) > 300


def test_every_package_that_is_imported_is_a_declared_dependency(imports):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    outside = {name for name in imports.modules if "." not in name} - {"motionatlas_dagster", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert {"dagster_shared", "torch"} <= outside
    assert not [name for name in outside if not declared & {each.lower().replace("_", "-") for each in providers[name]}]


def test_every_package_says_what_it_is_for():
    root = Path(motionatlas_dagster.__file__).parent
    files = [*root.glob("*/__init__.py"), *root.glob("*/*/__init__.py")]
    assert files and not [file for file in files if not ast.get_docstring(ast.parse(file.read_text()))]
