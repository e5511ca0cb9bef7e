import json
import shutil

import pytest
from typer.testing import CliRunner

from benchmarks.paid_runs import simulated
from motionatlas_dagster.cli.app import app
from motionatlas_dagster.errors import RunStopped
from tests.cost.conftest import home_at, planned, run
from tests.server import Server


def uniform(request):
    """The same amount of work for every entity, so that a small pilot has no luck in it."""
    reply = simulated(request)
    if request.schema_name == "Comparison":
        text = reply["statements"][0]["text"]
        conflict = {
            "aspect": "state",
            "question": "How?",
            "first": text,
            "second": "It sits.",
            "distractor": "It lies.",
        }
        statement = reply["statements"][0] | {"said_by": "first"}
        return reply | {"statements": [statement], "conflicts": [{**conflict, "after_statement": 1}]}
    return reply


@pytest.fixture
def server():
    with Server(simulated) as server:
        yield server


@pytest.fixture
def home(tmp_path, finished, records, server):
    shutil.copytree(finished.path, tmp_path / "home")
    return home_at(tmp_path / "home", records, server.model())


def total(steps, figure):
    return sum(getattr(step, figure) for step in steps.values())


def files(home):
    return {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file() and "cache" not in path.parts}


def test_after_a_pilot_the_plan_is_close_to_the_run_that_follows(tmp_path, records, server):
    server.answer = uniform
    home = home_at(tmp_path, records, server.model("anthropic"))
    blind = planned(home, pilot=3)
    assert (blind["rollouts"].entities, blind["rollouts"].basis, server.calls) == (3, "assumed", 0)
    run(home, pilot=3)
    before, calls, tokens = files(home), server.calls, server.tokens["input"]
    assert planned(home, pilot=3) == {}
    steps = planned(home)
    assert (files(home), server.calls) == (before, calls)
    computed, sent = run(home)
    assert list(steps) == computed
    assert total(steps, "calls") == sent
    assert total(steps, "input_tokens") == pytest.approx(server.tokens["input"] - tokens, rel=0.15)
    assert planned(home) == {}


def test_questions_that_every_entity_shares_are_not_planned_again(tmp_path, records, server):
    def same_captions(request):
        if request.schema_name == "EventCaption":
            return {"subject": "it", "caption": f"It touches the {'fence' if request.repeat else 'gate'}."}
        return uniform(request)

    server.answer = same_captions
    home = home_at(tmp_path, records, server.model(), concurrency=1)
    run(home, pilot=3)
    calls, steps = server.calls, planned(home)
    run(home)
    assert steps["conflicts"].calls == sum(seen.schema_name == "Comparison" for seen in server.requests[calls:]) == 0


def test_a_changed_setting_is_named_and_only_what_follows_it_is_planned(home):
    steps = planned(home, "crop.padding=0.5")
    assert list(steps) == [
        "crops",
        "rollouts",
        "conflicts",
        "verdicts",
        "confirmations",
        "event_captions",
        "narratives",
        "caption_dataset",
        "groups",
        "group_narratives",
    ]
    assert steps["group_narratives"].calls == 0
    assert (steps["crops"].why, steps["rollouts"].why) == ("its settings changed", "follows crops")
    assert steps["rollouts"].calls == 16


def test_a_change_that_alters_no_output_ends_where_it_starts(home):
    assert list(planned(home, "filter.threshold=0")) == run(home, "filter.threshold=0")[0] == ["filtered_clips"]


def test_going_back_to_earlier_settings_is_planned_as_free(home):
    assert total(planned(home, "bootstrap.temperature=0.9"), "calls") > 0
    run(home, "bootstrap.temperature=0.9")
    steps = planned(home)
    assert total(steps, "calls") == 0
    assert (list(steps), 0) == run(home)


def test_replies_stored_by_a_stopped_run_are_not_planned_again(tmp_path, records, server, finished):
    shutil.copytree(finished.path, tmp_path / "home", ignore=shutil.ignore_patterns("ledger.sqlite"))
    home = home_at(tmp_path / "home", records, server.model())
    with pytest.raises(RunStopped, match="max_calls"):
        run(home, "bootstrap.temperature=0.9", "budget.max_calls=5")
    assert planned(home, "bootstrap.temperature=0.9")["rollouts"].calls == 16 - 5


def test_a_new_entity_in_a_known_video_is_planned_alone(tmp_path, records, server):
    folder = shutil.copytree(records.parent, tmp_path / "scenes")
    first = json.loads(records.read_text().splitlines()[0])
    twin = {**first, "id": "twin", "label": "twin"}
    (folder / records.name).write_text(f"{json.dumps(first)}\n{json.dumps(twin)}\n")
    home = home_at(tmp_path / "home", folder / records.name, server.model())
    run(home, pilot=1)
    assert planned(home)["events"].calls == 1


def test_batch_mode_halves_the_money_and_a_rate_limit_sets_the_time(home):
    change = "bootstrap.temperature=0.9"
    direct = planned(home, change, "models.requests_per_minute=2")["rollouts"]
    batched = planned(home, change, "models.batch=true")["rollouts"]
    assert direct.usd == pytest.approx((2 * direct.input_tokens + 10 * direct.output_tokens) / 1e6)
    assert (batched.usd, batched.seconds, direct.seconds) == (pytest.approx(direct.usd / 2), None, 16 * 30)


def test_the_time_of_video_work_goes_by_the_cores_that_the_run_may_use(home, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
    allowed, one, two = (
        planned(home, "crop.padding=0.4", *more)["crops"].seconds
        for more in ([], ["compute.processes=1"], ["compute.processes=2"])
    )
    assert allowed == one == pytest.approx(2 * two)


def test_the_command_shows_an_unknown_price_as_unknown_and_warns_of_the_budget(home, server, monkeypatch):
    monkeypatch.setenv("MOTIONATLAS_HOME", str(home.path))
    arguments = ["plan", "--model", server.model(name="unpriced"), "--set", "budget.max_calls=50"]
    report = json.loads(CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False).stdout)
    assert report["usd"] is None and report["calls"] > 0
    assert ["rollouts", "scenes"] in report["computed"] and ["motion", "scenes"] in report["reused"]
    text = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert '[prices."openai:unpriced"]' in text and "budget.max_calls is 50" in text
    assert "unknown" in next(line for line in text.splitlines() if line.startswith("total"))
    assert "Changed prompts are paid for again: events, rollouts" in " ".join(text.split())
    assert server.calls == 0


def test_nothing_is_learnt_from_the_few_entities_that_a_stopped_stage_finished(tmp_path, records, server):
    home = home_at(tmp_path, records, server.model(), concurrency=1)
    with pytest.raises(RunStopped, match="max_calls"):
        run(home, f"budget.max_calls={16 + 8 + 4}")
    steps = planned(home)
    assert steps["verdicts"].basis == "assumed" and steps["verdicts"].calls >= 1
