"""What Dagster's history, and so its UI, says of our runs."""

import dagster as dg
import pytest

from motionatlas_dagster.cli.launch import QUIET
from motionatlas_dagster.definitions import defs
from motionatlas_dagster.resources.instance import open_instance
from motionatlas_dagster.workspace import Workspace
from tests.command import Command
from tests.engine import simulated
from tests.engine.clips import add_records, write_clip, write_source
from tests.server import EMPTY, Fault

CAPTIONS = dg.AssetKey("caption_dataset")


@pytest.fixture
def command(tmp_path, server, monkeypatch):
    command = Command(tmp_path / "home")
    roles = "".join(f'{role} = "{server.model()}"\n' for role in ("captioner", "referee", "editor"))
    command.configure(f"[models]\nretry_seconds = 0.001\n{roles}")
    command("add", "toys", write_source(tmp_path / "toys", range(2)))
    monkeypatch.setenv("MOTIONATLAS_HOME", str(command.home))
    return command


@pytest.fixture
def instance(command):
    with open_instance(Workspace(command.home)) as opened:
        opened.add_dynamic_partitions("sources", ["toys"])
        yield opened


def shown(instance, asset):
    made = instance.get_latest_materialization_event(dg.AssetKey(asset)).asset_materialization
    return {name: value.value for name, value in made.metadata.items()}


def test_only_what_is_due_is_launched_and_the_report_stays_whole(command, instance, tmp_path):
    add_records(tmp_path / "toys", [write_clip(tmp_path / "toys", 2, step=0), {"id": "bad", "video": "none.mp4"}])
    first = command("run", "--json").json
    assert [run.job_name for run in instance.get_runs()] == ["refresh_warehouse", "caption_source"]
    figures = shown(instance, "caption_dataset")
    assert (figures["entities"], figures["done"], figures["rejected"]) == (3, 2, 2)
    previews = " ".join(shown(instance, name)["preview"] for name in ("entities", "measurements", "verdicts", "crops"))
    assert "The first 5 of" in previews and "None" not in previews and "\\(\\)" not in previews

    idle = command("run", "--json").json
    assert idle == first | {"computed": [], "model_calls": 0, "usd": 0, "reused": idle["reused"]}
    assert sorted(idle["reused"]) == sorted(first["computed"]) and instance.get_runs_count() == 2

    command("run", "--set", "bootstrap.cannot_tell=keep")
    launched = instance.get_runs(dg.RunsFilter(job_name="caption_source"))[0]
    steps = {step.step_key for step in instance.get_run_step_stats(launched.run_id)}
    assert steps == {"confirmations", "event_captions", "narratives", "group_narratives", "caption_dataset"}


def test_a_run_with_a_failed_item_fails_and_its_re_execution_tries_that_item_again(command, instance, server):
    spoilt = []

    def answer(seen):
        if seen.schema_name != "EventCaption":
            return simulated.answer(seen)
        spoilt.extend([] if spoilt else [seen.images])
        return EMPTY if seen.images == spoilt[0] else simulated.answer(seen)

    server.answer, job = answer, defs.resolve_job_def("caption_source")
    failed = job.execute_in_process(QUIET, instance, "toys", raise_on_error=False)
    (failure,) = failed.get_step_failure_events()
    message = failure.step_failure_data.user_failure_data.description
    assert "toys: items failed in rollouts (1)" in message and "Run it again" in message
    assert len(command.sql("FROM caption_dataset")) == 1 and not instance.get_materialized_partitions(CAPTIONS)
    (check,) = (e for e in failed.get_asset_check_evaluations() if not e.passed and e.asset_key.path == ["rollouts"])
    assert check.partition == "toys" and check.description.startswith("toys: 1 items failed, such as toy")

    server.answer = simulated.answer
    options = dg.ReexecutionOptions.from_failure(failed.run_id, instance)
    job, tags = dg.reconstructable(caption_source), {"dagster/partition": "toys"}
    with dg.execute_job(job, instance, QUIET, tags, reexecution_options=options) as again:
        assert again.success
    assert len(command.sql("FROM caption_dataset")) == 2 and instance.get_materialized_partitions(CAPTIONS) == {"toys"}


def caption_source():
    return defs.resolve_job_def("caption_source")


def test_with_every_item_failed_nothing_downstream_is_written(command, instance, server):
    server.answer = lambda seen: Fault(503) if seen.schema_name == "EventCaption" else simulated.answer(seen)
    assert not caption_source().execute_in_process(QUIET, instance, "toys", raise_on_error=False).success
    for name in ("rollouts", "conflicts", "narratives", "caption_dataset"):
        assert not instance.get_materialized_partitions(dg.AssetKey(name))
    assert not command.sql("FROM stages WHERE stage = 'narratives'")


def test_the_launchpad_shows_no_python_and_refuses_a_pilot_of_none(instance):
    job = caption_source()
    described = [
        f.description or "" for t in job.run_config_schema.all_config_types() for f in getattr(t, "fields", {}).values()
    ]
    ours = [text for text in described if "Default: " in text]
    assert len(ours) > 40 and not [text for text in ours if text.endswith(("None", "Undefined", "()", "True"))]
    with pytest.raises(dg.DagsterResourceFunctionError) as refused:
        job.execute_in_process(QUIET | {"resources": {"run": {"config": {"pilot": -1}}}}, instance, "toys")
    assert "pilot is -1" in str(refused.value.user_exception)


def test_an_outage_after_a_change_leaves_the_captions_released_and_marked(command, server):
    command("run")
    server.answer = lambda seen: Fault(503)
    command("run", "--set", "crop.padding=0.6", code=1)
    assert command.sql("SELECT outdated FROM caption_dataset") == [{"outdated": True}] * 2


def test_compare_refuses_a_setting_that_it_would_ignore(command):
    command("checklist", "--set", "checklist.writer=measurements")
    refused = command(
        "compare",
        "toys",
        "narratives",
        "narratives",
        "--first-set",
        "models.captioner=openai:a",
        "--judge",
        "openai:b@http://127.0.0.1:9/v1",
        code=2,
    )
    assert "--first-set models.captioner=openai:a: changes nothing" in refused.err
