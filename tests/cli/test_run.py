import subprocess
import threading
from collections import Counter

import dagster as dg
import duckdb

from motionatlas_dagster.resources.instance import open_instance
from motionatlas_dagster.workspace import Workspace
from tests.engine import simulated
from tests.engine.clips import write_source

AFTER_CROPS = {
    "crops",
    "rollouts",
    "conflicts",
    "verdicts",
    "confirmations",
    "event_captions",
    "narratives",
    "caption_dataset",
}


def test_a_changed_setting_rebuilds_only_what_follows_it_in_that_source(motionatlas, server, tmp_path):
    assert "1 video, 1 entity" in motionatlas("add", "one", write_source(tmp_path / "one", [1])).out
    motionatlas("add", "two", write_source(tmp_path / "two", [2]))
    run = ("run", "--model", server.model(), "--json")
    first = motionatlas(*run).json
    assert (first["reused"], first["failed"], first["model_calls"], first["warnings"]) == ([], 0, server.calls, [])

    with duckdb.connect(motionatlas("sql", "--path").out.strip()) as held:
        motionatlas.configure("[sources.two.crop]\npadding = 0.5")
        changed = motionatlas(*run).json
        assert held.sql("SELECT count(*) FROM narratives").fetchall() == [(2,)]
    assert sorted(changed["computed"]) == sorted([name, "two"] for name in {*AFTER_CROPS, "groups"})

    again = motionatlas(*run).json
    assert (again["computed"], again["model_calls"], sorted(again["reused"])) == ([], 0, sorted(first["computed"]))

    (entity,) = motionatlas.sql(
        "SELECT entity_id, video, frame_count, width, height FROM entities WHERE source = 'one'"
    )
    assert list(entity.values()) == ["toy1", "clip1.mp4", 12, 160, 96]
    assert motionatlas.sql("SELECT aspect, kind, conflicts FROM conflicts_by_aspect WHERE source = 'one'") == [
        {"aspect": "kinematics", "kind": "measurement", "conflicts": 1},
        {"aspect": "parts", "kind": "rollouts", "conflicts": 1},
    ]
    calls = motionatlas.sql("SELECT stage, calls FROM tokens_by_stage WHERE source = 'one'")
    assert sum(row["calls"] for row in calls) == first["model_calls"] / 2
    (trace,) = motionatlas.sql("FROM narrative_trace WHERE source = 'one' AND support = 'verdict'")
    assert (len(trace["rollouts"]), trace["frames"], trace["media"]) == (2, list(range(12)), "clip1.mp4")
    assert any(verdict["winner"].lower() in trace["text"] for verdict in trace["verdicts"])


def test_the_funnel_and_the_referee_audits_count_what_happened(motionatlas, server, tmp_path):
    folder = write_source(write_source(tmp_path / "toys", range(3)), [3, 4], step=0)
    (folder / "clip0.mp4").unlink()
    motionatlas("add", "toys", folder)
    server.answer = lambda seen: {"seen": "", "choice": "B"} if seen.schema_name == "Choice" else simulated.answer(seen)
    result = motionatlas("run", "--model", server.model("anthropic"), "--until", "verdicts")
    assert "clip0.mp4: missing video" in result.err
    assert motionatlas.sql("SELECT stage, done, reasons FROM funnel WHERE rejected > 0") == [
        {"stage": "entities", "done": 4, "reasons": "missing video (1)"},
        {"stage": "filtered_clips", "done": 2, "reasons": "too little motion (2)"},
    ]
    assert [row["share"] for row in motionatlas.sql("FROM position_bias")] == [0, 1, 0]
    fooled = sum(row["options"][1] == simulated.DISTRACTOR for row in motionatlas.sql("FROM verdicts"))
    assert motionatlas.sql("SELECT verdicts, distractor_rate FROM referee_reliability") == [
        {"verdicts": 2, "distractor_rate": fooled / 2}
    ]
    assert motionatlas.sql("FROM narratives") == []
    assert "another model" not in result.err
    assert "toys was captioned by another model" in motionatlas("run", "--model", server.model("openai")).err


def test_an_outage_ends_in_1_and_a_bad_key_in_2_and_the_key_is_written_nowhere(
    motionatlas, server, tmp_path, monkeypatch
):
    motionatlas("add", "toys", write_source(tmp_path / "toys", [1]))
    run = ("run", "--model", server.model(), "--json")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-any-file-0123456789")
    server.down = True
    assert motionatlas(*run, code=1).json["failed"] > 0
    assert motionatlas.sql("FROM events") == motionatlas.sql("FROM rejections") == []
    stopped = motionatlas(*run, "--set", "models.retry_seconds=0.05", "--set", "models.outage_seconds=0.2", code=1)
    assert "has given no reply" in stopped.json["errors"][0]
    server.down, server.key = False, "another"
    refused = motionatlas(*run, code=2)
    assert "OPENAI_API_KEY" in refused.err
    server.key = None
    assert motionatlas(*run).json["failed"] == 0
    written = [file.read_bytes() for file in motionatlas.home.rglob("*") if file.is_file()]
    assert not any(b"not-for-any-file" in data for data in [*written, (refused.out + refused.err).encode()])


def test_after_kill_9_only_the_calls_in_flight_are_repeated(motionatlas, server, tmp_path):
    motionatlas("add", "toys", write_source(tmp_path / "toys", range(6)))
    run = ("run", "--model", server.model(), "--set", "models.concurrency=2", "--json")
    rollouts, killed, stuck, lock = Counter(), threading.Event(), [], threading.Lock()
    both_stuck = threading.Event()

    def answer(seen):
        with lock:
            rollouts[seen.schema_name] += 1
            holds = rollouts["EventCaption"] > 5 and not killed.is_set()
            stuck.extend([seen.key] * holds)
        if holds:
            if len(stuck) == 2:
                both_stuck.set()
            killed.wait(120)
        return simulated.answer(seen)

    server.answer = answer
    with motionatlas.start(*run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        reached = both_stuck.wait(120)
        # A reply is stored just after it gives up its slot.
        threading.Event().wait(1)
        process.kill()
    killed.set()
    assert reached
    assert motionatlas(*run).json["failed"] == 0
    repeated = [key for key, count in Counter(seen.key for seen in server.requests).items() if count > 1]
    assert sorted(repeated) == sorted(stuck)
    assert len(motionatlas.sql("FROM caption_dataset")) == 6
    with open_instance(Workspace(motionatlas.home)) as instance:
        assert not instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))


def test_tables_left_behind_by_a_partial_run_are_named(motionatlas, server, tmp_path):
    motionatlas("add", "one", write_source(tmp_path / "one", [1]))
    motionatlas("run", "--model", server.model())
    assert "Note" not in motionatlas("sql", "FROM narratives").err
    motionatlas.configure("[crop]\npadding = 0.5")
    motionatlas("run", "--model", server.model(), "--until", "crops")
    behind = {row["stage"] for row in motionatlas.sql("SELECT stage FROM stages WHERE behind")}
    assert behind == AFTER_CROPS - {"crops"}
    assert "older than their inputs: caption_dataset, confirmations" in motionatlas("sql", "FROM narratives").err
    motionatlas("run", "--model", server.model())
    assert "Note" not in motionatlas("sql", "FROM narratives").err
