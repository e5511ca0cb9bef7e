"""`motionatlas score` and `compare`, through Dagster."""

import json
import signal
import subprocess
import sys
import threading

import pytest

from motionatlas_dagster.cli.app import main
from motionatlas_dagster.models.local import LocalBackend
from motionatlas_dagster.models.protocol import Reply
from motionatlas_dagster.review.boards import leaderboards
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.warehouse import database as warehouse
from tests.bench.kit import OPTIONS, Bench, evaluate, outcomes, reading_judge
from tests.command import Command
from tests.models.tiny import save_tiny

LEFT, RIGHT = OPTIONS[:2]


@pytest.fixture
def command(workspace, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["motionatlas", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_an_outage_gives_exit_1_and_no_score_and_the_next_run_finishes(command, server, bench, tmp_path):
    out, captions = tmp_path / "out", bench.captions(LEFT, RIGHT, "It is red.")
    arguments = "score", bench.folder, "--captions", captions, "--judge", server.model(), "--json", "--output", out
    server.down = True
    code, printed, errors = command(*arguments)
    score = json.loads(printed)
    assert (code, score["failed"], score["wrong"], score["recall"], score["complete"]) == (1, 3, 0, None, False)
    assert "Incomplete" in errors
    assert {(row["classification"], row["judge_index"]) for row in lines(out / "judge_predictions.jsonl")} == {
        ("failed", None)
    }

    server.down = False
    code, printed, _ = command(*arguments)
    score = json.loads(printed)
    assert (code, *(score[name] for name in ("total", "correct", "wrong", "miss", "failed"))) == (0, 3, 1, 1, 1, 0)
    verdicts = [
        (r["id"], r["sample_id"], r["judge_index"], r["classification"]) for r in lines(out / "judge_predictions.jsonl")
    ]
    assert verdicts == [("q0", 0, 0, "correct"), ("q1", 1, 1, "wrong"), ("q2", 2, 3, "miss")]
    assert [(row["sample_id"], row["pred_caption"]) for row in lines(out / "captions.jsonl")][:2] == [
        (0, LEFT),
        (1, RIGHT),
    ]
    metrics = json.loads((out / "metrics.json").read_text())
    assert (metrics["precision"], metrics["by_video_type"]["images"]["weighted_score"]) == (0.5, pytest.approx(1 / 6))


def test_a_stopped_run_leaves_no_older_score_on_the_leaderboard(command, workspace, server, bench):
    evaluate(workspace, bench.folder, bench.captions(LEFT, LEFT, LEFT), server.model())
    captions, spent = bench.captions(LEFT, RIGHT, RIGHT), "budget.max_calls=3"
    assert command("score", bench.folder, "--captions", captions, "--judge", server.model(), "--set", spent)[0] == 1
    with warehouse.connect(workspace) as connection:
        assert connection.sql("SELECT rank, correct, failed FROM leaderboard").fetchall() == [(None, 1, 2)]


@pytest.mark.parametrize("change", [{}, {"question": "Where does it go?"}, {"answer_index": 1}])
def test_scores_are_ranked_together_only_on_the_same_questions(workspace, server, bench, change):
    first = bench.captions(LEFT, LEFT, LEFT)
    evaluate(workspace, bench.folder, first.rename(first.with_name("earlier.jsonl")), server.model())
    bench.questions[0] |= change
    evaluate(workspace, bench.save(), bench.captions(LEFT, RIGHT, RIGHT), server.model())
    with warehouse.connect(workspace) as connection:
        ranks = connection.sql("SELECT rank FROM leaderboard ORDER BY rank").fetchall()
    assert ranks == [(1,), (1 if change else 2,)]
    assert len(leaderboards(Tables(workspace.store))) == (2 if change else 1)


def test_compare_pairs_a_model_with_a_file(command, server, bench):
    code, printed, _ = command(
        "compare", bench.folder, server.model(), bench.captions(LEFT, RIGHT, RIGHT), "--judge", server.model()
    )
    (accuracy,) = (line for line in printed.splitlines() if line.startswith("accuracy"))
    assert code == 0 and accuracy.split()[1:4] == ["100.0", "33.3", "+66.7"] and "no clear difference" in accuracy


def test_bad_input_gives_exit_2_before_any_call(command, server, bench):
    bench.questions[2]["answer_index"] = 99
    for arguments, message in (
        ((bench.save(), "--model", server.model()), "mcqs.jsonl, line 3: answer_index is 99"),
        ((bench.folder,), "either --model or --captions"),
        ((bench.folder, "--model", server.model(), "--grounding", "all"), "first_mask"),
        ((bench.folder, "--model", "gpt"), "openai:MODEL"),
    ):
        code, printed, errors = command("score", *arguments)
        assert (code, printed, server.calls) == (2, "", 0) and message in errors


def test_ctrl_c_spends_no_queued_call_and_loses_no_paid_one(workspace, server, tmp_path):
    bench, reached = Bench(tmp_path / "many", samples=1), threading.Event()
    bench.questions = [bench.questions[0] | {"id": f"q{n}", "question": f"Which way, {n}?"} for n in range(60)]
    captions = bench.captions(LEFT)

    def slowly(seen):
        if server.calls >= 6:
            reached.set()
            server.closing.wait(0.5)
        return reading_judge(seen)

    server.answer = slowly
    arguments = [
        "score",
        bench.save(),
        "--captions",
        captions,
        "--judge",
        server.model(),
        "--set",
        "models.concurrency=2",
    ]
    with Command(workspace.home).start(*arguments, stderr=subprocess.PIPE) as process:
        assert reached.wait(240)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=240)[1]
    assert process.returncode != 0 and "Traceback" not in errors and server.calls < 30
    server.answer = reading_judge
    assert outcomes(evaluate(workspace, bench.folder, captions, server.model())) == ["correct"] * 60
    assert server.calls == 60


def test_the_papers_preset_lets_a_local_caption_run_to_its_length(command, workspace, server, bench, monkeypatch):
    save_tiny("smolvlm", workspace.home / "checkpoints/run-1")
    monkeypatch.setattr(LocalBackend, "send", lambda _, asked: Reply(f"At most {asked.question.max_new_tokens}."))
    arguments = "--model", "run-1", "--judge", server.model(), "--preset", "paper", "--json"
    code, printed, _ = command("score", bench.folder, *arguments)
    assert (code, json.loads(printed)["variant"]) == (0, "max_new_tokens=10240")
    assert all("At most 10240." in seen.prompt for seen in server.requests) and server.calls
