import base64
import re

import pytest
from playwright.sync_api import expect

from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, Score
from motionatlas_dagster.config.engine import FilterSettings
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.tables import ROLLOUTS
from motionatlas_dagster.errors import CallFailed
from motionatlas_dagster.review import findings
from motionatlas_dagster.review.boards import leaderboards
from motionatlas_dagster.review.report import report_html
from motionatlas_dagster.review.snapshot import Snapshot
from motionatlas_dagster.runner.work import Stage, Unit
from motionatlas_dagster.store.tables import Tables
from tests.browser import browser, page  # noqa: F401
from tests.command import Command
from tests.review.conftest import MARKUP

# ruff: noqa: F811

ODD_NAME = "$x^2$ <b>模型"


def store_score(home, checkpoint, correct, failed=0, judge="judge"):
    """A score row made by hand: these tests are of how scores are shown."""
    share = correct / 10
    score = Score("overall", "all", 10, correct, 10 - correct - failed, 0, failed, 5, not failed, share, share - 0.1, 1)
    view = {"grounding": "first_mask", "frames": "16", "variant": "default", "roles": "stored"}
    stage = Stage("benchmark_scores", [BENCHMARK_SCORES], iter, {}, units=lambda: [Unit("all", "all", "", [score])])
    with Run(home.workspace) as run:
        run.context({"benchmark": "toys", "checkpoint": checkpoint, "judge": judge, **view}).build(stage)


def test_the_figures_are_those_of_the_run(built):
    tables = Tables(built.workspace.store)
    snapshot = Snapshot(tables, "toys")
    steps = findings.funnel(snapshot)
    assert [step.counts["done"] for step in steps] == [4, 4, 3, 3, 3, 3, 3, 3]
    assert steps[2].losses[0].example.startswith("toy3: too little motion")
    (referee,) = findings.referees(snapshot)
    assert (referee.asked, referee.distractors, sum(referee.positions)) == (3, 1, 3)
    assert (referee.low, referee.high) == pytest.approx((0.0615, 0.7923), abs=1e-4)
    assert findings.tally(snapshot)["support"]["none"] == 4


def test_cost_is_what_the_server_billed_with_a_shared_reply_counted_once(home):
    for folder in ("tables", "replies"):
        (home.workspace.home / folder).rename(home.workspace.home / f"old-{folder}")
    calls, billed = home.server.calls, home.server.tokens.copy()
    home.build()
    billed = home.server.tokens - billed
    costs = findings.costs(Tables(home.workspace.store), ["toys"])
    assert sum(cost.replies for cost in costs) == home.server.calls - calls
    assert sum(cost.input_tokens for cost in costs) == billed["input"]
    assert sum(cost.usd for cost in costs) == pytest.approx((2 * billed["input"] + 10 * billed["output"]) / 1e6)


def test_the_threshold_shown_is_the_one_that_the_run_used(home):
    home.build("filter.score=paper", "filter.threshold=2.5")
    scores = findings.motion_scores(Snapshot(Tables(home.workspace.store), "toys"), FilterSettings())
    assert (scores.score, scores.threshold) == ("paper", 2.5)
    assert max(scores.dropped) < 2.5 < min(scores.kept)


def test_only_comparable_scores_share_a_board_and_an_incomplete_one_comes_last(home):
    for arguments in (("weak", 2), ("strong", 6), ("partial", 8, 2), ("elsewhere", 9, 0, "other")):
        store_score(home, *arguments)
    boards = leaderboards(Tables(home.workspace.store))
    assert {board.conditions["judge"]: [name for name, _ in board.scores] for board in boards} == {
        "judge": ["strong", "weak", "partial"],
        "other": ["elsewhere"],
    }


def test_the_report_stands_alone_and_shows_text_as_text(home, page, tmp_path):
    store_score(home, ODD_NAME, 6)
    (home.workspace.home / "toys/clip0.mp4").unlink()
    home.command("report", "--out", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert set(re.findall(r'(?:src|href)="(\w+):', html)) == {"data"}
    assert "127.0.0.1" not in html
    assert str(tmp_path) not in html
    page.set_content(html)
    for title in ("Funnel", "Motion scores", "Referee reliability", "Leaderboard", "Cost"):
        expect(page.get_by_role("heading", name=title)).to_be_visible()
    expect(page.locator(".caption", has_text=MARKUP)).to_have_count(1)
    expect(page.get_by_role("cell", name=ODD_NAME)).to_be_visible()
    expect(page.get_by_text("clip0.mp4: has gone")).to_be_visible()
    assert page.evaluate("[window.ran, [...document.images].map(i => i.naturalWidth > 0)]") == [None, [True] * 9]
    plot = page.get_by_alt_text("Scores on toys").get_attribute("src")
    assert "$x^2$ &lt;b&gt;模型" in base64.b64decode(plot.partition(",")[2]).decode()


def test_a_report_needs_something_to_show_and_a_file_to_go_to(home, tmp_path):
    assert "nothing to report yet" in Command(tmp_path / "empty")("report", code=2).err
    assert "ends in .html" in home.command("report", "--out", home.workspace.settings_file, code=2).err


def test_scores_on_the_same_questions_and_judge_share_a_board_whatever_they_were_shown(home):
    home.command("score", "toys", "--model", "narratives")
    home.command("score", "toys", "--model", home.server.model("openai"), "--set", "score.frames=2")
    (board,) = leaderboards(Tables(home.workspace.store))
    assert sorted(name for name, _ in board.scores) == ["narratives", "openai-simulated (first_mask, 2 frames)"]
    assert board.conditions.keys() == {"judge"}


@pytest.mark.parametrize("action", ["accept", "reject", "edit"])
def test_a_score_is_out_of_date_once_a_question_is_dropped_or_reworded(home, client, action):
    def warned():
        return "has changed since the score of narratives." in report_html(home.workspace, ["toys"], 0)

    home.command("score", "toys", "--model", "narratives")
    question = client.subjects("toy0", "question")[0]
    edit = question["content"] | {"text": "Which way does it go?"} if action == "edit" else None
    client.decide("toy0", question, action, edit)
    home.build()
    assert warned() == (action != "accept")
    home.command("score", "toys", "--model", "narratives")
    assert not warned()


def test_a_score_on_some_of_the_samples_is_not_out_of_date(home):
    home.command("score", "toys", "--model", "narratives", "--set", "score.max_samples=1")
    assert "Out of date" not in report_html(home.workspace, ["toys"], 0)


def test_losses_are_counted_by_reason(home):
    (home.workspace.home / "toys/clip0.mp4").write_bytes(b"no video")
    home.build("filter.threshold=1000")
    losses = {step.stage: step.losses for step in findings.funnel(Snapshot(Tables(home.workspace.store), "toys"))}
    assert [(loss.cause, loss.count) for loss in losses["filtered_clips"]] == [("too little motion", 3)]
    (unread,) = losses["entities"]
    assert "clip0.mp4" in unread.example and "/" not in unread.example


def test_failures_are_counted_by_what_went_wrong_and_not_by_the_model(home):
    def failing(unit):
        raise CallFailed(unit)

    reasons = [
        f"openai:gpt-4.1@http://127.0.0.1:9/v1: {why}" for why in ("timed out after 3.5 s", "the model refused: no")
    ]
    reasons += ["local:/srv/models/small: timed out after 60 s", "s3://private/clips/a.mp4: has gone"]
    units = [Unit(f"toy{number}", "video", "", reason) for number, reason in enumerate(reasons)]
    with Run(home.workspace) as run:
        run.context({"source": "toys"}).build(Stage("rollouts", [ROLLOUTS], failing, {}, units=lambda: units))
    (step,) = (x for x in findings.funnel(Snapshot(Tables(home.workspace.store), "toys")) if x.stage == "rollouts")
    assert [(loss.cause, loss.count, loss.example) for loss in step.losses] == [
        ("timed out after N s", 2, "toy0: openai:gpt-4.1: timed out after 3.5 s"),
        ("has gone", 1, "toy3: a.mp4: has gone"),
        ("the model refused", 1, "toy1: openai:gpt-4.1: the model refused: no"),
    ]


def test_it_says_when_review_counts_or_the_checklist_are_out_of_date(home, client):
    def notes():
        return findings.out_of_date(Snapshot(Tables(home.workspace.store), "toys"))

    assert notes() == []
    client.decide("toy0", client.subjects("toy0", "narrative")[0], "reject")
    assert notes() == ["The review counts leave out 1 decided since the last run: motionatlas run toys"]
    home.command("run", "--set", "measure.enabled=false")
    assert notes() == ["Its checklist, and any score on it, is out of date: motionatlas checklist toys"]
