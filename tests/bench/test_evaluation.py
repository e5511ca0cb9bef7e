"""The three stages against a loopback server, with each fault of the released evaluator planted."""

import pytest

from motionatlas_dagster.bench import catalog, contestants
from motionatlas_dagster.bench.evaluation import Evaluation
from motionatlas_dagster.bench.metrics import summarise
from motionatlas_dagster.bench.report import summary_of
from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, PREDICTIONS
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.tables import NARRATIVES, NarrativeRow
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.runner.work import Stage, Unit
from motionatlas_dagster.workspace.settings import Overrides
from tests.bench.kit import OPTIONS, Bench, evaluate, is_outlined, outcomes, reading_judge, rle, write_jsonl
from tests.server import SERVER_ERROR

LEFT, RIGHT = OPTIONS[:2]


def stored(evaluation):
    rows = evaluation.context.tables.rows(BENCHMARK_SCORES, evaluation.partition(BENCHMARK_SCORES))
    return next(row for row in rows if row.scope == "overall")


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_model_is_shown_the_frames_and_the_judge_only_the_caption(workspace, server, bench, provider):
    evaluation = evaluate(
        workspace, bench.folder, server.model(provider), server.model(provider, "judge"), "score.frames=4"
    )
    assert stored(evaluation).accuracy == 1 and evaluation.is_current()
    shown = [[is_outlined(jpeg) for _, jpeg in seen.images] for seen in server.requests]
    assert shown == [[True, False, False, False]] * 3 + [[]] * 3


def test_the_judge_can_be_given_the_frames_and_is_then_named_so(workspace, server, bench):
    settings = "score.judge_sees_frames=true", "score.frames=4"
    evaluation = evaluate(workspace, bench.folder, bench.captions(LEFT, LEFT, LEFT), server.model(), *settings)
    assert [len(seen.images) for seen in server.requests] == [4] * 3
    assert evaluation.partition(BENCHMARK_SCORES)["judge"].endswith(" with frames")


def test_a_second_run_is_free_and_a_changed_caption_costs_its_own_questions(workspace, server, bench):
    evaluate(workspace, bench.folder, bench.captions(LEFT, RIGHT, "It is red."), server.model())
    again = evaluate(workspace, bench.folder, bench.captions(LEFT, RIGHT, "It is red."), server.model())
    assert (outcomes(again), server.calls) == (["correct", "wrong", "miss"], 3)
    changed = evaluate(workspace, bench.folder, bench.captions(LEFT, LEFT, "It is red."), server.model())
    assert (outcomes(changed), server.calls) == (["correct", "correct", "miss"], 4)


@pytest.mark.parametrize("fault", [SERVER_ERROR, "Either A or B"])
def test_a_judge_failure_is_counted_apart_and_the_next_run_fills_the_gap(workspace, server, bench, fault):
    captions = bench.captions(LEFT, "It is red.", RIGHT)
    server.answer = lambda seen: fault if "thing 1" in seen.prompt else reading_judge(seen)
    broken = evaluate(workspace, bench.folder, captions, server.model())
    score = stored(broken)
    assert (score.failed, score.wrong, score.complete, broken.is_current()) == (1, 1, False, False)
    server.answer, before = reading_judge, server.calls
    score = stored(evaluate(workspace, bench.folder, captions, server.model()))
    assert (score.failed, score.miss, score.complete, server.calls - before) == (0, 1, True, 1)


def test_verdicts_on_older_captions_are_not_passed_off_during_an_outage(workspace, server, bench):
    evaluate(workspace, bench.folder, bench.captions(LEFT, LEFT, LEFT), server.model())
    server.down = True
    later = evaluate(
        workspace, bench.folder, bench.captions(LEFT, RIGHT, RIGHT), server.model(), "models.outage_seconds=0.001"
    )
    assert outcomes(later) == ["correct", "failed", "failed"]


def test_a_loose_reply_is_read_for_what_it_says(workspace, server, bench):
    server.answer = lambda seen: "I think a good answer is B"
    evaluation = evaluate(workspace, bench.folder, bench.captions(LEFT, LEFT, LEFT), server.model())
    assert [row.judge_index for row in evaluation.judged()] == [1, 1, 1]


def test_the_released_rule_for_roles_is_reported_and_offered(workspace, server, bench):
    captions = bench.captions(OPTIONS[2], LEFT, LEFT)
    ours = evaluate(workspace, bench.folder, captions, server.model())
    theirs = evaluate(workspace, bench.folder, captions, server.model(), "score.roles=released")
    assert (stored(ours).wrong, stored(ours).miss, stored(theirs).wrong, stored(theirs).miss) == (1, 0, 0, 1)
    assert summary_of(ours, ours.judged())["released_rule"]["questions_with_other_outcome"] == ["q0"]
    assert server.calls == 3


def test_another_model_judge_or_view_never_takes_over_an_old_score(workspace, server, bench):
    def answer(seen):
        if seen.schema:
            return {"answer": "D"} if seen.model == "deaf" else reading_judge(seen)
        return LEFT if seen.model == "good" and len(seen.images) > 2 else RIGHT

    server.answer = answer
    good, bad, fair, deaf = (server.model("openai", name) for name in ("good", "bad", "fair", "deaf"))
    runs = [(good, fair), (bad, fair), (good, deaf), (good, fair, "score.frames=2")]
    scores = [stored(each) for each in [evaluate(workspace, bench.folder, *run) for run in runs]]
    assert [(score.correct, score.wrong, score.miss) for score in scores] == [
        (3, 0, 0),
        (0, 3, 0),
        (0, 0, 3),
        (0, 3, 0),
    ]


def test_names_that_look_alike_get_keys_of_their_own(workspace):
    names = ["openai:a/b", "openai:a-b", "openai:A-B", "openai:a-b@http://127.0.0.1:1/v1", "local:x/narratives"]
    keys = [contestants.checkpoint_key(workspace, name) for name in names]
    assert len({key.lower() for key in keys}) == len(names)
    assert [contestants.contestant_of(workspace, key).target for key in keys] == names
    assert [contestants.checkpoint_key(workspace, name) for name in names] == keys


def test_a_key_in_a_url_is_refused_and_stored_nowhere(workspace):
    with pytest.raises(InputError) as refusal:
        contestants.checkpoint_key(workspace, "openai:m@http://me:hunter2@127.0.0.1/v1")
    assert "hunter2" not in str(refusal.value) and not (workspace.home / "names").exists()


@pytest.mark.parametrize(
    ("masks", "reason"),
    [
        ({"0": rle() | {"counts": rle()["counts"][:-4]}}, "mask of frame 0: broken RLE"),
        ({"0": {"counts": "abc"}}, "broken RLE"),
        ({"0": {"size": [48, 64], "counts": [48 * 64]}}, "no mask that shows"),
        ({"10": rle()}, "mask for frame 10, but frames run from 0 to 9"),
    ],
)
def test_a_sample_with_a_broken_mask_is_never_shown_or_scored(workspace, server, bench, masks, reason):
    bench.masks[1]["masks"] = masks
    evaluation = evaluate(workspace, bench.save(), server.model(), server.model())
    assert outcomes(evaluation) == ["correct", "failed", "correct"] and reason in evaluation.judged()[1].error
    assert sum(bool(seen.images) for seen in server.requests) == 2


def test_a_sparse_mask_is_still_drawn_under_overlay_all(workspace, server, bench):
    bench.masks[1]["masks"] = {"4": rle()}
    evaluation = evaluate(
        workspace, bench.save(), server.model(), server.model(), "score.grounding=overlay_all", "score.frames=4"
    )
    assert sorted(sum(is_outlined(jpeg) for _, jpeg in seen.images) for seen in server.requests if seen.images) == [
        1,
        4,
        4,
    ]
    assert any(
        note.endswith("fewer than half of their frames: 1.")
        for note in summary_of(evaluation, evaluation.judged())["notes"]
    )


def test_a_missing_video_is_scored_once_it_is_there(workspace, server, bench):
    (bench.folder / "videos/2").rename(bench.folder / "aside")
    assert outcomes(evaluate(workspace, bench.folder, server.model(), server.model()))[2] == "failed"
    (bench.folder / "aside").rename(bench.folder / "videos/2")
    assert outcomes(evaluate(workspace, bench.folder, server.model(), server.model())) == ["correct"] * 3


def test_frames_that_sort_out_of_time_order_are_refused(workspace, server, bench):
    (bench.folder / "videos/0/00009.png").rename(bench.folder / "videos/0/000010.png")
    assert "out of time order" in evaluate(workspace, bench.folder, server.model(), server.model()).judged()[0].error


def test_an_absent_empty_or_failed_caption_is_a_failure_not_a_miss(workspace, server, tmp_path):
    bench = Bench(tmp_path / "four", samples=4)
    rows = [{"sample_id": 1, "pred_caption": " "}, {"sample_id": 2, "pred_caption": "", "error": "timed out"}]
    rows += [{"sample_id": 3, "pred_caption": "", "error": "timed out"}, {"sample_id": "3", "pred_caption": LEFT}]
    evaluation = evaluate(workspace, bench.folder, write_jsonl(tmp_path / "c.jsonl", rows), server.model())
    assert outcomes(evaluation) == ["failed", "failed", "failed", "correct"] and server.calls == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"sample_id": 0, "pred_caption": RIGHT}, "a second, different caption"),
        ({"sample_id": 77, "pred_caption": LEFT}, "no sample '77'"),
        ({"sample_id": 1, "prediction": LEFT}, "pred_caption"),
    ],
)
def test_a_mixed_up_captions_file_is_refused_with_its_line(workspace, server, bench, tmp_path, row, message):
    file = write_jsonl(tmp_path / "c.jsonl", [{"sample_id": 0, "pred_caption": LEFT}, row])
    with pytest.raises(InputError, match=rf"c.jsonl, line 2: .*{message}"):
        evaluate(workspace, bench.folder, file, server.model())


def test_the_engines_narratives_are_found_by_source_and_entity(workspace, server, bench):
    for number, row in enumerate(bench.questions):
        row |= {"source": "park", "entity_id": f"e{number}", "key_origin": "measurement"}
    units = [Unit(name, name, text, NarrativeRow(name, "it", text)) for name, text in (("e0", LEFT), ("e1", RIGHT))]
    with Run(workspace) as run:
        stage = Stage("narratives", [NARRATIVES], lambda row: [row], {}, units=lambda: units)
        run.context({}).runner.build(stage, {"source": "park"})
    evaluation = evaluate(workspace, bench.save(), "narratives", server.model())
    assert outcomes(evaluation) == ["correct", "wrong", "failed"]
    assert "favours its own narratives" in summary_of(evaluation, evaluation.judged())["notes"][-1]


def test_a_subset_is_named_as_one_and_its_replies_serve_the_whole(workspace, server, bench):
    part = evaluate(workspace, bench.folder, server.model(), server.model(), "score.max_samples=2")
    assert (summarise(part.judged()).total, part.partition(PREDICTIONS)["variant"]) == (2, "max_samples=2")
    evaluate(workspace, bench.folder, server.model(), server.model())
    assert server.calls == 6


def test_a_registered_benchmark_goes_by_its_name(workspace, bench):
    catalog.register(workspace, "mine", str(bench.folder / "mcqs.jsonl"))
    assert catalog.registered(workspace) == ["mine"]
    assert catalog.benchmark_key(workspace, str(bench.folder / "mcqs.jsonl")) == "mine"
    with pytest.raises(InputError, match="There are: mine, scenes"):
        catalog.benchmark_key(workspace, "mien")


def test_scenes_is_registered_by_its_name_and_no_name_passes_to_another_benchmark(workspace, bench, tmp_path):
    for name, benchmark in (("scenes", "scenes"), ("mine", str(bench.folder)), ("mine", "mine")):
        catalog.register(workspace, name, benchmark)
    for name, benchmark in (("mine", str(Bench(tmp_path / "other", samples=1).folder)), ("toy", "scenes")):
        with pytest.raises(InputError, match=r"already names|its own name"):
            catalog.register(workspace, name, benchmark)
    paths = {name: entry.path for name, entry in workspace.settings().benchmarks.items()}
    assert paths == {"scenes": None, "mine": str(bench.folder.resolve())}


@pytest.mark.parametrize(("name", "sent"), [("gemini-2.5-pro", 0), ("gemini-3-flash", 0), ("gpt-5.2", None)])
def test_a_judge_is_asked_at_temperature_0_if_it_takes_one(workspace, server, bench, name, sent):
    evaluate(workspace, bench.folder, server.model(), server.model("openai", name))
    assert {seen.temperature for seen in server.requests if seen.model == name} == {sent}


def test_the_limit_on_local_captions_leaves_a_remote_models_score_current(workspace, server, bench):
    before = evaluate(workspace, bench.folder, server.model(), server.model(), "score.max_new_tokens=256")
    with Run(workspace, Overrides(assignments=(f"models.judge={server.model()}",))) as run:
        now = Evaluation.of(run, **before.context.partition)
        assert now.settings.max_new_tokens == 1024 and now.is_current()
