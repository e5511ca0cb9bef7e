import json
import pickle
import shutil
from dataclasses import replace

import duckdb
import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.pipeline import build_all
from motionatlas_dagster.engine.tables import ENTITIES, MOTION, NARRATIVES, TRACKS
from motionatlas_dagster.errors import InputError, RunStopped, SetupError
from motionatlas_dagster.review.server import review_app
from motionatlas_dagster.review.service import ReviewService
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.store.s3 import S3Store
from motionatlas_dagster.store.settings import S3Settings
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.warehouse import database
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides, SourceSettings
from tests.command import Command
from tests.engine import simulated
from tests.engine.clips import write_clip, write_source
from tests.scale.servers import HOST, KEY_ID, SECRET, free_port, upload
from tests.server import Server

TOYS = {"source": "toys"}


def workspace_with(home, settings, path=None):
    Command(home).configure(settings)
    workspace = Workspace(home)
    if path:
        workspace.add_source("toys", SourceSettings(path=str(path)))
    return workspace


def build(workspace, until, model=None):
    with Run(workspace, Overrides(model=model), workers=Inline()) as run:
        return build_all(run.context(TOYS), until)


def rows(workspace, *tables):
    return [list(Tables(workspace.store).rows(table, TOYS)) for table in tables]


def write_davis(folder):
    floor = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    for video in ("car", "car 2+é"):
        for kind in ("JPEGImages", "Annotations"):
            (folder / kind / "480p" / video).mkdir(parents=True)
        for frame in range(3):
            mask = np.zeros((48, 64), np.uint8)
            mask[10:30, 5 + 6 * frame : 25 + 6 * frame] = 255
            Image.fromarray(floor | mask[..., None]).save(folder / "JPEGImages" / "480p" / video / f"{frame:05}.jpg")
            Image.fromarray(mask).save(folder / "Annotations" / "480p" / video / f"{frame:05}.png")
    return folder


def test_a_bucket_is_a_store(bucket):
    store = pickle.loads(pickle.dumps(bucket.below("some/where")))
    for key in ("a/1", "a/deep/%2E é+", "a/.DS_Store", "ab/3"):
        store.write(key, key.encode())
    store.delete("a/1")
    store.delete("a/never")
    assert list(store.keys("a")) == ["a/deep/%2E é+"]
    assert bucket.read("some/where/ab/3") == b"ab/3"
    assert store.exists("ab/3") and not store.exists("ab")
    with pytest.raises(FileNotFoundError):
        store.read("a/1")


def test_trouble_with_the_server_is_never_taken_for_an_absent_reply(bucket, monkeypatch):
    with pytest.raises(SetupError, match="NoSuchBucket"):
        replace(bucket, bucket="misspelt").read("reply")
    closed = S3Settings(endpoint=f"http://{HOST}:{free_port()}", region="us-east-1", retries=0)
    with pytest.raises(RunStopped, match="EndpointConnectionError"):
        replace(bucket, settings=closed).read("reply")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(SetupError, match="no keys"):
        replace(bucket, settings=bucket.settings.model_copy(update={"retries": 1})).read("reply")


def test_a_second_machine_carries_on_from_s3_with_nothing_paid_or_decoded_twice(tmp_path, bucket, s3_settings):
    clips = write_source(tmp_path / "toys", range(1))
    first, second = Command(tmp_path / "first"), Command(tmp_path / "second")
    first.configure(f'{s3_settings}store.url = "{bucket.uri("data/store")}"')
    assert "1 video, 1 entity" in first("add", "toys", upload(clips, bucket, "data") + "/").out
    second.configure((first.home / "motionatlas.toml").read_text())
    with Server(simulated.answer) as server:
        begun = first("run", "--model", server.model(), "--until", "rollouts", "--json").json
        ended = second("run", "--model", server.model(), "--json").json
        sent = [seen.key for seen in server.requests]
        build(local := workspace_with(tmp_path / "local", "", clips), "narratives", server.model())
    assert len(sent) == len(set(sent)) == begun["model_calls"] + ended["model_calls"] > begun["model_calls"] > 0
    assert sorted(ended["reused"]) == sorted(begun["computed"])
    tables = ENTITIES, MOTION, NARRATIVES
    assert rows(Workspace(first.home), *tables) == rows(local, *tables)
    assert first.sql("SELECT text FROM narratives") == [{"text": rows(local, NARRATIVES)[0][0].text}]
    assert [file.stat().st_size for file in second.home.rglob("*.mp4")] == [0]
    assert not {"tables", "images", "replies"} & {path.name for path in second.home.iterdir()}
    for file in filter(lambda path: path.is_file(), (*first.home.rglob("*"), *second.home.rglob("*"))):
        assert SECRET.encode() not in (data := file.read_bytes()) and KEY_ID.encode() not in data
    with TestClient(review_app(ReviewService(Workspace(second.home), ["toys"])), f"http://{HOST}") as page:
        entity = {"source": "toys", "entity_id": "toy0"}
        assert page.get("/api/clip", params=entity).json()["frames"] == list(range(12))
        assert page.get("/api/crop", params=entity | {"event": 0}).headers["content-type"] == "image/jpeg"
        subject = page.get("/api/entity", params=entity).json()["subjects"][0]
        chosen = {name: subject[name] for name in ("kind", "subject_id", "subject_hash")}
        assert page.post("/api/decisions", json=entity | chosen | {"action": "accept"}).status_code == 200
    assert len(list(bucket.keys("data/store/reviews"))) == 1


def test_frames_and_masks_on_s3_read_as_they_do_on_disk(tmp_path, bucket, s3_settings):
    folder = write_davis(tmp_path / "davis")
    url = upload(folder, bucket, "sets/davis")
    bucket.write("sets/davis/Annotations/", b"")
    bucket.write("sets/davis-test/Annotations/480p/other/00000.png", b"")
    remote, local = workspace_with(tmp_path / "a", s3_settings, url), workspace_with(tmp_path / "b", "", folder)
    for workspace in (remote, local):
        build(workspace, "motion")
    assert rows(remote, ENTITIES, TRACKS, MOTION) == rows(local, ENTITIES, TRACKS, MOTION)
    assert len(rows(remote, MOTION)[0]) == 2


def test_only_what_changed_on_s3_is_done_again(tmp_path, bucket, s3_settings):
    clips = write_source(tmp_path / "toys", range(3))
    workspace = workspace_with(tmp_path / "home", s3_settings, upload(clips, bucket, "toys") + "/records.jsonl")
    build(workspace, "entities")
    upload(clips, bucket, "toys")
    assert build(workspace, "entities")["entities"].tasks == 0
    write_clip(clips, 0, frames=13)
    bucket.write("toys/clip0.mp4", (clips / "clip0.mp4").read_bytes())
    bucket.delete("toys/clip1.mp4")
    assert build(workspace, "entities")["entities"].tasks == 2
    assert {row.entity_id: row.frame_count for row in rows(workspace, ENTITIES)[0]} == {"toy0": 13, "toy2": 12}
    (gone,) = Tables(workspace.store).entries("entities", TOYS, "rejected")
    assert gone.reason.startswith(f"{bucket.uri('toys/clip1.mp4')}: missing video")
    shutil.rmtree(workspace.cache)
    assert {workspace.source("toys").open(row).frame_count for row in rows(workspace, ENTITIES)[0]} == {12, 13}


def test_a_key_that_climbs_is_not_written_outside_the_copy(tmp_path, bucket, s3_settings):
    url = upload(write_source(tmp_path / "toys", range(1)), bucket, "toys")
    bucket.write("toys/../../../../../escaped.json", json.dumps({}).encode())
    assert build(workspace_with(tmp_path / "home", s3_settings, url), "entities")["entities"].tasks == 1
    assert not list(tmp_path.rglob("escaped.json"))


def test_a_store_that_would_start_over_is_refused(tmp_path, bucket, s3_settings):
    used = workspace_with(tmp_path / "used", f'{s3_settings}store.url = "{bucket.uri("store")}"')
    used.store.write("replies/a.json", b"{}")
    used.settings_file.write_text(used.settings_file.read_text().replace('/store"', '/stoer"'))
    with pytest.raises(InputError, match=f"last used {bucket.uri('store')}"):
        Workspace(used.home).store.exists("FORMAT")
    Workspace(tmp_path / "moved").store.write("replies/a.json", b"{}")
    moved = workspace_with(tmp_path / "moved", f'{s3_settings}store.url = "{bucket.uri("new")}"')
    with pytest.raises(InputError, match="holds replies"):
        moved.store.exists("FORMAT")
    upload(moved.home / "replies", bucket, "new/replies")
    assert moved.store.exists("FORMAT")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('store.url = "s3://me:hunter2@bucket/x"', "store.url: a URL is s3://BUCKET/PREFIX"),
        ('store.url = "gs://bucket/x"', "store.url: a URL is s3://BUCKET/PREFIX"),
        (f's3.endpoint = "http://me:hunter2@{HOST}:9"', "s3.endpoint: holds no keys"),
        (f's3.endpoint = "{HOST}:9"', "s3.endpoint: expected http://"),
        ('s3.aws_secret_access_key = "hunter2"', "is not a setting"),
    ],
)
def test_a_wrong_place_is_refused_without_showing_its_password(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause) as refused:
        workspace_with(tmp_path, settings).store.exists("FORMAT")
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("assignment", ["store.url=elsewhere", "checkpoints.folder=elsewhere", "s3.region=x"])
def test_one_run_cannot_move_the_store(tmp_path, assignment):
    with pytest.raises(InputError, match="is set once"):
        Workspace(tmp_path).settings(None, Overrides(assignments=(assignment,)))


def test_a_url_is_read_as_people_write_it():
    found = S3Store.at("S3://my.bucket//a b/c/", S3Settings())
    assert (found.bucket, found.prefix, found.uri("d")) == ("my.bucket", "a b/c", "s3://my.bucket/a b/c/d")


def test_a_damaged_copy_of_a_table_is_fetched_again_and_a_damaged_object_is_rebuilt(tmp_path, bucket, s3_settings):
    settings = f'{s3_settings}store.url = "{bucket.uri("store")}"'
    build(workspace := workspace_with(tmp_path / "home", settings, write_source(tmp_path / "toys", [0])), "entities")

    def ids():
        with database.connect(workspace) as connection:
            return connection.sql("SELECT entity_id FROM entities").fetchall()

    ids()
    (key,) = (key for key in workspace.table_copies.keys("tables") if "/entities-" in key)
    workspace.table_copies.write(key, workspace.store.read(key).replace(b"toy0", b"toy7"))
    assert ids() == [("toy0",)]
    workspace.table_copies.delete(key)
    workspace.store.write(key, b"cut")
    with pytest.raises(duckdb.Error, match="missing or damaged"):
        ids()
    build(workspace, "entities")
    assert ids() == [("toy0",)]
