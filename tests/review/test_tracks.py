from motionatlas_dagster.engine.reviews.waiting import decisions_waiting
from motionatlas_dagster.engine.tables import CAPTION_DATASET, ENTITIES
from motionatlas_dagster.review.sample import estimate
from motionatlas_dagster.review.snapshot import Snapshot
from motionatlas_dagster.review.worklist import lines_of
from motionatlas_dagster.store.tables import Tables
from tests.review.conftest import FOLDER_TOY


def correct(client, entity_id, action, status=200, **given):
    shown = client.get("/api/entity", params={"source": "toys", "entity_id": entity_id}).json()["entity"] or {}
    body = {"source": "toys", "entity_id": entity_id, "action": action, "track_hash": shown.get("track_hash", "")}
    response = client.post("/api/tracks", json=body | given)
    assert response.status_code == status, response.text
    return response.json()


def test_a_track_is_dropped_or_cut_and_both_can_be_taken_back_after_a_run(home, client):
    correct(client, "toy0", "wrong", 409, track_hash="another")
    correct(client, "toy1", "cut", 422, frame=11)
    correct(client, "toy1", "cut", 422)
    correct(client, "toy1", "withdraw", 404)
    assert correct(client, "toy0", "wrong", reviewer="me")["corrections"][0]["reviewer"] == "me"
    correct(client, "toy1", "cut", frame=8)
    correct(client, "toy1", "cut", frame=4)
    home.build()
    captioned = {row.entity_id for row in home.rows(CAPTION_DATASET) if row.entity_id.startswith(("toy0", "toy1"))}
    assert captioned == {"toy1@0", "toy1@4", "toy1@8"}

    assert client.listed(show="all", search="toy0") == ["toy0"]
    assert correct(client, "toy0", "withdraw")["corrections"] == []
    correct(client, "toy1@4", "withdraw")
    home.build()
    assert {"toy0", "toy1@0", "toy1@8"} == {row.entity_id for row in home.rows(ENTITIES) if row.entity_id < "toy2"}


def test_a_wrong_or_cut_track_stays_in_the_random_sample_as_a_bad_caption(home, client):
    tables = Tables(home.workspace.store)

    def sample():
        found = estimate(lines_of(Snapshot(tables, "toys")))
        return found.reviewed, found.bad, found.tracks, found.gap

    client.decide(FOLDER_TOY, client.subjects(FOLDER_TOY, "narrative")[0], "accept")
    client.decide("toy1", client.subjects("toy1", "narrative")[0], "accept")
    correct(client, "toy0", "wrong")
    correct(client, "toy1", "cut", frame=6)
    correct(client, "toy3", "wrong")  # It has no caption.
    assert (sample(), decisions_waiting(tables, "toys")) == ((3, 2, 2, None), 5)
    home.build()
    assert (sample(), decisions_waiting(tables, "toys")) == ((3, 2, 2, None), 0)
    assert sorted(client.listed(show="sample")) == ["toy0", "toy1", FOLDER_TOY]
    correct(client, "toy1@6", "wrong")
    assert sample() == (3, 2, 2, None)
