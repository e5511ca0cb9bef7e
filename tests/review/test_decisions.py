import json
import shutil

import pytest

from motionatlas_dagster.bench.build.refresh import checklist_awaits_only_reviews
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.pipeline import build_all
from motionatlas_dagster.engine.reviews.tables import REVIEWS
from motionatlas_dagster.engine.tables import CAPTION_DATASET, NARRATIVES
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.workspace.settings import Overrides
from tests.engine.clips import write_clip
from tests.review.conftest import FOLDER_TOY

EDIT = {"text": "A toy glides to the right.\n\nNothing else moves."}


def captions(home):
    return {row.entity_id: (row.review, row.caption) for row in home.rows(CAPTION_DATASET)}


def narrative(client, entity_id):
    return client.subjects(entity_id, "narrative")[0]


def test_decisions_rebuild_only_what_follows_them(home, client):
    home.build()  # The copied source's files look new.
    before, calls = captions(home), home.server.calls
    client.decide("toy0", narrative(client, "toy0"), "edit", EDIT)
    client.decide("toy1", narrative(client, "toy1"), "reject")
    client.decide(FOLDER_TOY, narrative(client, FOLDER_TOY), "accept")
    assert home.build() == ["reviews", "caption_dataset", "facts", "mcq_checklists"]
    assert captions(home) == {"toy0": ("edited", EDIT["text"]), FOLDER_TOY: ("accepted", before[FOLDER_TOY][1])}
    assert home.build() == []
    assert home.server.calls == calls


def test_a_plain_run_updates_the_checklist_only_when_decisions_are_all_that_changed(home, client):
    def awaits(*assignments):
        with Run(home.workspace, Overrides(assignments=assignments), workers=Inline()) as run:
            context = run.context({"source": "toys"})
            build_all(context)
            return checklist_awaits_only_reviews(context)

    assert not awaits()
    client.decide("toy0", client.subjects("toy0", "question")[0], "reject")
    assert awaits()
    assert not awaits("checklist.writer=model")
    assert not awaits("measure.enabled=false")


def test_decisions_outlive_the_tables(home, client):
    client.decide("toy0", narrative(client, "toy0"), "edit", EDIT)
    shutil.rmtree(home.workspace.home / "tables")
    home.build()
    assert captions(home)["toy0"] == ("edited", EDIT["text"])


def test_the_last_decision_holds_and_earlier_ones_stay_on_disk(home, client):
    before, subject = captions(home), narrative(client, "toy0")
    client.decide("toy0", subject, "edit", EDIT)
    client.decide("toy0", subject, "reject")
    home.build()
    assert "toy0" not in captions(home)
    client.decide("toy0", narrative(client, "toy0"), "withdraw")
    home.build()
    assert (captions(home), home.rows(REVIEWS)) == (before, [])
    files = sorted((home.workspace.home / "reviews").rglob("*.json"))
    assert [json.loads(file.read_text())["action"] for file in files] == ["edit", "reject", "withdraw"]


def test_a_decision_on_something_that_has_changed_is_flagged_and_an_edit_or_a_rejection_stands(home, client):
    seen = narrative(client, "toy0")
    client.decide("toy0", seen, "edit", EDIT)
    client.decide(FOLDER_TOY, narrative(client, FOLDER_TOY), "reject")
    client.decide("toy0", client.subjects("toy0", "fact")[0], "accept")
    home.rewrite_narratives()
    assert captions(home)["toy0"] == ("stale", EDIT["text"]) and FOLDER_TOY not in captions(home)
    assert client.listed() == ["toy0", FOLDER_TOY, "toy1"]
    assert client.listed(show="flagged") == ["toy0", FOLDER_TOY]
    stale, gone = client.subjects("toy0")
    assert (stale["status"], stale["decision"]["edit"]["text"], gone["status"]) == ("stale", EDIT["text"], "gone")
    client.decide("toy0", seen, "accept", status=409)
    client.decide("toy0", gone, "accept", status=409)
    assert home.command.sql("SELECT entity_id, kind, status FROM review_status ORDER BY ALL") == [
        {"entity_id": "toy0", "kind": "fact", "status": "gone"},
        {"entity_id": "toy0", "kind": "narrative", "status": "stale"},
        {"entity_id": FOLDER_TOY, "kind": "narrative", "status": "stale"},
    ]

    home.build()
    assert captions(home)["toy0"] == ("edited", EDIT["text"])
    assert home.command.sql("SELECT DISTINCT status FROM review_status") == [{"status": "applied"}]


def test_a_caption_that_is_still_released_while_its_rewriting_fails_can_be_decided_on(home, client, monkeypatch):
    client.decide("toy0", narrative(client, "toy0"), "edit", EDIT)
    home.build()
    monkeypatch.setattr(home.server, "answer", lambda seen: "no JSON")
    home.build("measure.enabled=false")
    assert home.rows(NARRATIVES) == [] and len(captions(home)) == 3
    assert client.listed(show="open", kind="narrative") == ["toy1", FOLDER_TOY]
    assert narrative(client, "toy0")["status"] == "edited"
    client.decide("toy1", narrative(client, "toy1"), "reject")
    home.build("measure.enabled=false")
    assert captions(home).keys() == {"toy0", FOLDER_TOY}


def test_the_same_words_on_other_footage_are_another_subject(home, client):
    home.build("caption.enabled=false")
    before = captions(home)["toy0"][1]
    client.listed()
    client.decide("toy0", narrative(client, "toy0"), "edit", EDIT)
    write_clip(home.workspace.home / "toys", 9)
    (home.workspace.home / "toys/clip9.mp4").replace(home.workspace.home / "toys/clip0.mp4")
    home.build("caption.enabled=false")
    assert captions(home)["toy0"] == ("stale", before)


def test_the_same_words_on_other_masks_are_another_subject(home, client):
    home.build("caption.enabled=false")
    before = captions(home)["toy0"][1]
    client.listed()
    client.decide("toy0", narrative(client, "toy0"), "edit", EDIT)
    file = home.workspace.home / "toys/records.jsonl"
    first, *others = map(json.loads, file.read_text().splitlines())
    for frame in first["annotation"]["frames"]:
        frame["bbox"][3] += 1
    file.write_text("\n".join(map(json.dumps, [first, *others])))
    home.build("caption.enabled=false")
    assert captions(home)["toy0"] == ("stale", before)


def test_a_decision_follows_its_entity_when_the_video_is_renamed(home, client):
    client.decide("toy0", narrative(client, "toy0"), "edit", EDIT)
    toys = home.workspace.home / "toys"
    (toys / "clip0.mp4").rename(toys / "renamed.mp4")
    (toys / "records.jsonl").write_text((toys / "records.jsonl").read_text().replace("clip0", "renamed"))
    home.build()
    assert captions(home)["toy0"] == ("edited", EDIT["text"])


def test_a_decision_on_an_entity_that_left_is_listed_until_dismissed(home, client):
    client.decide("toy0", narrative(client, "toy0"), "accept")
    records = home.workspace.home / "toys/records.jsonl"
    records.write_text(records.read_text().split("\n", 1)[1])
    home.build()
    assert client.listed(show="flagged") == ["toy0"]
    client.decide("toy0", narrative(client, "toy0"), "withdraw")
    assert "toy0" not in client.listed(show="all")


def test_stray_files_and_a_bom_are_harmless_and_a_damaged_decision_stops_the_run(home, client):
    client.decide("toy0", narrative(client, "toy0"), "reject")
    (file,) = (home.workspace.home / "reviews").rglob("*.json")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    for name in (".DS_Store", f"._{file.name}", "notes.txt"):
        (file.parent / name).write_bytes(b"\0")
    home.build()
    assert "toy0" not in captions(home)
    file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(InputError, match=f"{file.name}: not a review decision"):
        home.build()
