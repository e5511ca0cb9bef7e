"""What is done with relations and groups: checklists, scores, training, the export and the review page."""

import io
import json
import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from motionatlas_dagster.bench.build.checklists import checklist_of
from motionatlas_dagster.bench.build.pipeline import PIPELINE as CHECKLIST
from motionatlas_dagster.bench.checklist import DIAGNOSTIC_OPTIONS, Mcq, Option
from motionatlas_dagster.bench.contestants import Contestant, ready_texts
from motionatlas_dagster.bench.entailment import EntailmentJudge
from motionatlas_dagster.bench.exam import Case
from motionatlas_dagster.bench.parties import clauses_about_two
from motionatlas_dagster.bench.released import read_released, write_released
from motionatlas_dagster.bench.scoring import ChecklistExam
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.cast.captions import group_captions
from motionatlas_dagster.engine.pipeline import build_all
from motionatlas_dagster.engine.reviews.decisions import Content
from motionatlas_dagster.errors import SetupError
from motionatlas_dagster.export.dataset import export
from motionatlas_dagster.export.options import Options
from motionatlas_dagster.media.picture import load_strip
from motionatlas_dagster.models.protocol import Reply
from motionatlas_dagster.review.service import ReviewService
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.training.mixture import training_mixture
from motionatlas_dagster.training.tables import MIXTURE
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides, SourceSettings
from tests.engine.test_cast import BLUE, RED, SWAPPED, TRUE, write_visit

SETTINGS = ("caption.enabled=false", "score.frames=3", "checklist.min_confidence=0.5", "checklist.min_richness=0")
SOURCE = {"source": "toys"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("cast"))
    write_visit(workspace.home / "toys")
    workspace.add_source("toys", SourceSettings(path="toys/records.jsonl"))
    with Run(workspace, Overrides(assignments=SETTINGS), workers=Inline()) as run:
        build_all(context := run.context(SOURCE))
        for make in CHECKLIST.values():
            context.build(make(context))
    return workspace.home


@pytest.fixture
def run(built, tmp_path):
    recipe = ('recipes.r.preset="cpu"', 'recipes.r.data.together.groups="toys"', "recipes.r.data.toys.fraction=1")
    workspace = Workspace(shutil.copytree(built, tmp_path / "home"))
    with Run(workspace, Overrides(assignments=SETTINGS + recipe), workers=Inline()) as run:
        yield run


def has_magenta(jpeg):
    return (np.abs(np.asarray(Image.open(io.BytesIO(jpeg))).astype(int) - (255, 0, 255)).sum(axis=2) < 150).sum() > 50


def test_a_checklist_offers_the_swap_and_a_scored_model_sees_the_tags(run, tmp_path):
    context = run.context(SOURCE)
    write_released(checklist_of(context.tables, context.source), tmp_path / "released")
    exam = ChecklistExam(read_released(tmp_path / "released"))
    (mcq,) = (each for each in exam.questions.values() if each.attribute == "identity")
    assert (mcq.options[mcq.answer_index].text, mcq.names) == (TRUE, (RED, BLUE))
    assert SWAPPED in [option.text for option in mcq.options]
    asked = []
    model = SimpleNamespace(name="m", write=lambda question, check: asked.append(question) or Reply("It moves.", 0, 0))
    exam.ask(exam.cases[0], model, context.settings.score, context.prompts)
    assert "A, outlined in green, is the red toy.\nB, outlined in magenta, is the blue toy." in asked[0].prompt
    assert [has_magenta(picture.jpeg) for picture in asked[0].pictures] == [True, False, False]


def test_our_narratives_are_scored_under_the_benchmarks_names(run):
    case = Case("1", "visit.mp4", None, "", (), "toys", "red", (("red", "the visitor"), ("blue", "the host")))
    text = ready_texts(Contestant("narratives", ""), [case], run.context({}).tables)["1"].text
    assert text.startswith("The visitor ")
    assert "meet the host" in text


def test_the_entailment_judge_reads_each_clause_with_its_own_doer():
    names = ("the man in red", "the man in blue", "the dog")
    caption = "The man in red turns, follows the man in blue and the dog, and stops. "
    caption += "The dog barks. Then it passes the man in red."
    assert list(clauses_about_two(caption, names)) == ["Ann follows Bob and Carl.", "Carl passes Ann."]
    options = [
        Option(text, "value", text) for text in ("The man in red passes the dog.", "The dog passes the man in red.")
    ]
    mcq = Mcq("q", 0, "Who passes whom?", (*options, *DIAGNOSTIC_OPTIONS), 1, names=names)
    judge = EntailmentJudge(SimpleNamespace(entail=lambda said, texts: [(float(said == t), 0, 0) for t in texts]))
    assert [judge.pick(text, mcq) for text in (caption, "The man in red passes the dog.", "The dog barks.")] == [
        1,
        0,
        2,
    ]
    assert "names" not in json.loads(Mcq("q", 0, "?", mcq.options, 0).to_json())


def test_a_groups_caption_joins_a_mixture_with_its_tags(run):
    context = run.context({"recipe": "r"})
    list(context.build_prerequisites([(training_mixture, context.partition)]))
    rows = {row.example_id: row for row in context.tables.rows(MIXTURE, context.partition)}
    assert rows.keys() == {"toys/red", "together/group:blue"}
    group = rows["together/group:blue"]
    assert TRUE in group.answers[0]
    assert "B, outlined in magenta, is the red toy." in group.prompts[0]
    assert has_magenta(load_strip(run.workspace.store, group.strip)[0].jpeg)


def test_the_export_gives_mentions_relations_and_groups_and_reads_back(run, tmp_path):
    assert export(run, ["toys"], tmp_path / "out", Options("link", False, False, False, False, None, None)).groups == 1
    (own,), (group,) = (
        pq.read_table(tmp_path / "out" / name).to_pylist() for name in ("captions-00000.parquet", "groups.parquet")
    )
    for row in (own, group):
        spans = {(each["entity_id"], row["caption"][each["start"] : each["end"]].lower()) for each in row["mentions"]}
        assert spans == {("red", RED), ("blue", BLUE)}
    assert ("meets", "blue") in [(fact["value"], fact["other_id"]) for fact in own["facts"]]
    assert [(each["id"], each["tag"], len(each["annotation"]["frames"])) for each in group["members"]] == [
        ("blue", "A", 32),
        ("red", "B", 32),
    ]
    run.workspace.add_source("again", SourceSettings(path=str(tmp_path / "out")))
    assert dict(build_all(run.context({"source": "again"}), "entities")["entities"].manifest.total("counts")) == {
        "done": 1
    }


def test_a_groups_caption_is_not_paired_with_a_track_that_has_changed(run):
    context, records = run.context(SOURCE), run.workspace.home / "toys" / "records.jsonl"
    assert len(list(group_captions(context.tables, SOURCE, "visit.mp4"))) == 1
    records.write_text(records.read_text().replace("[190, 60", "[180, 60"))
    build_all(run.context(SOURCE), "entities")
    assert not list(group_captions(context.tables, SOURCE, "visit.mp4"))


def test_the_review_page_is_given_the_group_of_each_member(run):
    for member in ("red", "blue"):
        shown = ReviewService(run.workspace, ["toys"]).entity("toys", member)
        assert TRUE in shown["group"]["text"]
        other = BLUE if member == "red" else RED
        own = f"approaches {other}" if member == "red" else f"{other} approaches it"
        assert {own, f"meets {other}"} <= {lane.label for lane in shown["lanes"]}
        assert not any("meets it" in lane.label for lane in shown["lanes"])


@pytest.mark.parametrize(("action", "edit"), [("reject", None), ("edit", Content("It waits.")), ("accept", None)])
def test_a_groups_narrative_is_released_only_while_no_members_is_edited_or_rejected(run, action, edit, tmp_path):
    def examples():
        list((context := run.context({"recipe": "r"})).build_prerequisites([(training_mixture, context.partition)]))
        return {row.example_id for row in context.tables.rows(MIXTURE, context.partition)}

    assert action != "edit" or "together/group:blue" in examples()
    service = ReviewService(run.workspace, ["toys"])
    seen = service.entity("toys", "red")["subjects"][0].subject_hash
    service.decide("toys", "red", "narrative", "red", seen, action, edit)
    build_all(context := run.context(SOURCE))
    assert len(list(group_captions(context.tables, SOURCE, "visit.mp4"))) == (action == "accept")
    if action != "reject":
        exported = export(run, ["toys"], tmp_path / "out", Options("link", False, False, False, False, None, None))
        warned = sum("leaves out 1 of the groups" in warning for warning in exported.warnings)
        assert (exported.groups, warned) == ((1, 0) if action == "accept" else (0, 1))
    if action == "edit":
        with pytest.raises(SetupError, match=r"data\.together has no usable row"):
            examples()
