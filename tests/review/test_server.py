import base64
import io
import socket
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from motionatlas_dagster.engine.reviews.decisions import Decisions
from motionatlas_dagster.engine.tables import ENTITIES
from motionatlas_dagster.media.track import Region, Track
from motionatlas_dagster.review import service
from motionatlas_dagster.review.playback import reel
from tests.command import Command
from tests.engine.clips import SIDE
from tests.review.conftest import FOLDER_TOY


def test_the_worst_entity_comes_first(client):
    lines = client.get("/api/entities").json()["lines"]
    assert [(line["entity_id"], line["unsupported"], line["discarded"]) for line in lines] == [
        ("toy1", 2, 1),
        ("toy0", 1, 0),
        (FOLDER_TOY, 1, 0),
    ]


def test_no_entity_is_skipped_between_pages_as_others_are_decided(client, monkeypatch):
    monkeypatch.setattr(service, "PAGE", 2)
    first = client.get("/api/entities", params={"kind": "narrative"}).json()
    assert (first["total"], first["more"]) == (3, True)
    client.decide("toy1", client.subjects("toy1")[0], "accept")
    assert client.listed(kind="narrative", after=first["lines"][-1]["rank"]) == [FOLDER_TOY]
    assert client.listed(kind="narrative") == ["toy0", FOLDER_TOY]
    assert client.listed(kind="question", search="TOY1") == client.listed(show="decided") == ["toy1"]


@pytest.mark.parametrize("entity_id", ["toy0", FOLDER_TOY])
def test_a_video_and_a_frame_folder_play_with_the_outline_on_the_entity(client, entity_id):
    clip = client.get("/api/clip", params={"source": "toys", "entity_id": entity_id}).json()
    assert clip["frames"] == list(range(12))
    assert clip["times"] == pytest.approx(np.arange(13) / 8)
    for frame in (0, 11):
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(clip["pictures"][frame]))), int)
        top_edge = pixels[36, 20 + 6 * frame : 20 + 6 * frame + SIDE]
        assert np.abs(top_edge.mean(axis=0) - (0, 255, 0)).max() < 70


def test_a_long_clip_is_thinned_and_says_so(client, monkeypatch):
    monkeypatch.setattr(service, "PLAYED_FRAMES", 3)
    clip = client.get("/api/clip", params={"source": "toys", "entity_id": "toy0", "event": 0}).json()
    assert (clip["frames"], clip["thinned"]) == ([0, 5, 11], True)


def test_a_missing_video_is_named_and_its_narrative_can_still_be_reviewed(home, client):
    (home.workspace.home / "toys/clip0.mp4").unlink()
    response = client.get("/api/clip", params={"source": "toys", "entity_id": "toy0"})
    assert (response.status_code, "clip0.mp4: has gone" in response.json()["error"]) == (503, True)
    assert client.decide("toy0", client.subjects("toy0")[0], "reject")["subjects"][0]["status"] == "rejected"


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "example.test:3001"},
        {"host": "127.0.0.1.example.test"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:8000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_origins_and_host_names_are_refused(home, client, headers):
    for path in ("/", "/api/entities", "/api/crop?source=toys&entity_id=toy0&event=0"):
        assert (client.get(path).status_code, client.get(path, headers=headers).status_code) == (200, 403)
    client.decide("toy0", client.subjects("toy0")[0], "reject", status=403, headers=headers)
    assert not (home.workspace.home / "reviews").exists()


def test_only_the_page_and_listed_entities_are_served(client):
    for path in (
        "/motionatlas.toml",
        "/%2e%2e/server.py",
        "/docs",
        "/api/clip?source=toys&entity_id=clip0.mp4",
        "/api/clip?source=../toys&entity_id=toy0",
        "/api/crop?source=toys&entity_id=toy0&event=7",
    ):
        assert client.get(path).status_code == 404, path


def test_an_unusable_edit_is_refused_with_its_cause_and_nothing_is_saved(home, client):
    question = client.subjects("toy0", "question")[0]
    sound = question["content"]
    for change, cause in (
        ({"text": " "}, "cannot be empty"),
        ({"text": "\ud800"}, "Not saved"),
        ({"options": sound["options"][1:]}, "number of options"),
        ({"answer_index": 99}, "its answer is one of them"),
        ({"answer_index": None}, "its answer is one of them"),
        ({"options": [sound["options"][1].upper(), *sound["options"][1:]]}, "two options are the same"),
    ):
        assert cause in client.decide("toy0", question, "edit", sound | change, status=422)["error"]
    client.decide("toy0", question, "edit", None, status=422)
    client.decide("toy0", question, "edit", sound | {"text": "x" * 2**20}, status=413)
    assert not (home.workspace.home / "reviews").exists()


def test_the_command_explains_why_it_cannot_start(home, tmp_path):
    assert "no narrative to review yet" in Command(tmp_path / "empty")("review", code=2).err
    assert "no source is called other" in home.command("review", "other", code=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in home.command("review", "--port", taken.getsockname()[1], code=2).err


def test_between_a_sparse_tracks_outlines_a_box_follows_the_entity(built):
    entity = next(row for row in built.rows(ENTITIES) if row.entity_id == "toy0")
    size = entity.width, entity.height
    track = Track(size, {frame: Region.from_xyxy((10 * frame, 10, 10 * frame + 30, 40), size) for frame in (1, 5)})
    boxes = reel(built.workspace.source("toys"), entity, track, (0, 12), 20, 10**6).boxes
    assert [frame for frame, box in enumerate(boxes) if box] == [2, 3, 4]
    assert np.multiply(boxes[3], size * 2) == pytest.approx((30, 10, 60, 40), abs=0.1)


def test_a_decision_reads_the_entitys_history_once(client, monkeypatch):
    subject, history = (
        client.subjects("toy0")[0],
        mock.create_autospec(Decisions.history, side_effect=Decisions.history),
    )
    monkeypatch.setattr(Decisions, "history", history)
    assert (client.decide("toy0", subject, "accept")["revision"], history.call_count) == (1, 1)


@pytest.mark.parametrize(
    ("annotated", "most", "played"), [([1, 10], 20, 12), ([1, 10], 4, 4), (range(0, 12, 2), 20, 6)]
)
def test_a_sparse_track_keeps_its_outlines_and_a_dense_one_does_not_flicker(built, annotated, most, played):
    entity = next(row for row in built.rows(ENTITIES) if row.entity_id == "toy0")
    size = entity.width, entity.height
    track = Track(size, {frame: Region.from_xyxy((10, 10, 40, 40), size) for frame in annotated})
    frames = reel(built.workspace.source("toys"), entity, track, (0, 12), most, 10**6).frames
    assert (len(frames), set(annotated) <= set(frames)) == (played, True)
