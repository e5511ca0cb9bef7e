import shutil

import numpy as np
import pytest
from PIL import Image

from motionatlas_dagster.bench.build.pipeline import PIPELINE as CHECKLIST
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.pipeline import PIPELINE, build_all
from motionatlas_dagster.engine.tables import TRACKS
from motionatlas_dagster.export.provenance import public_name
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from tests.engine import simulated
from tests.engine.clips import add_records, write_clip, write_source
from tests.export.conftest import build, chat
from tests.server import Server


def tracks(command, name):
    return {row.entity_id: row.regions for row in Tables(Workspace(command.home).store).rows(TRACKS, {"source": name})}


@pytest.mark.parametrize("videos", ["link", "copy"])
def test_an_export_comes_back_with_the_same_tracks(command, tmp_path, videos):
    result = command("export", "--out", tmp_path / "out", "--videos", videos, "--no-chat", "--json").json
    assert (result["captions"], result["warnings"]) == (3, [])
    wanted = {f"{name}/{key}": track for name in ("toys", "blocks") for key, track in tracks(command, name).items()}
    if videos == "copy":
        shutil.rmtree(tmp_path / "toys")
        shutil.rmtree(tmp_path / "pictures")
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert "3 videos, 3 entities, 0 problems" in command("add", "again", moved).out
    with Run(Workspace(command.home), workers=Inline()) as run:
        build_all(run.context({"source": "again"}), "entities")
    assert tracks(command, "again") == wanted


def test_hugging_face_datasets_loads_both_forms(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    command("export", "--out", tmp_path / "out")
    given = {"split": "train", "cache_dir": tmp_path / "cache"}
    rows = {row["id"]: row for row in datasets.load_dataset(str(tmp_path / "out"), **given)}
    assert (rows["toys/toy1"]["video"], rows["blocks/toy0"]["media_type"]) == ("clip1.mp4", "frame_dir")
    assert rows["toys/toy1"]["annotation"]["frames"][1] == {"frame_idx": 1, "mask": None, "bbox": [26, 36, 50, 60]}
    talks = datasets.Dataset.from_json(str(tmp_path / "out/chat.jsonl"), cache_dir=tmp_path / "cache")
    assert {talk["id"]: talk["messages"][1]["content"] for talk in talks} == {k: r["caption"] for k, r in rows.items()}


def test_a_conversation_has_one_picture_for_each_tag_and_outlines_the_first_annotated_frame(command):
    command("export", "blocks")
    (talk,) = chat(command.home / "export")
    pictures = [np.array(Image.open(command.home / "export" / name), int) for name in talk["images"]]
    assert talk["id"] == "toy0" and talk["messages"][0]["content"].count("<image>") == len(pictures) == 4
    assert [(picture[..., 1] - picture[..., 0]).max() > 150 for picture in pictures] == [True, False, False, False]


def test_the_card_names_the_models_used_but_no_server_and_tells_when_settings_differ(command):
    with Server(simulated.answer) as server:
        build(command, "toys", model=server.model(), assignments=("caption.enabled=true",))
        unmatched = command("export", "toys", "--no-chat", "--json").json["warnings"]
        calls = server.calls
        matched = command("export", "toys", "--model", server.model(), "--set", "caption.enabled=true", "--json").json
        assert server.calls == calls
    card = (command.home / "export/README.md").read_text()
    assert "rollouts" in unmatched[0] and matched["warnings"] == []
    assert "`openai:simulated`" in card and "2 unreviewed" in card and "model-labelled" in card
    assert "127.0.0.1" not in card and str(command.home.parent) not in card
    assert public_name("local:/home/me/runs/tuned") == "local:tuned"


def test_captions_that_are_behind_their_tracks_are_flagged(command, tmp_path):
    write_source(tmp_path / "toys", [2])
    build(command, "toys", {"entities": PIPELINE["entities"]})
    assert "toys is out of date" in command("export", "toys", "--no-chat").err


def test_a_built_checklist_goes_with_the_captions(command):
    build(command, "toys", CHECKLIST)
    result = command("export", "--no-chat", "--json").json
    assert result["warnings"] == []
    assert 0 < result["questions"] == len((command.home / "export/checklist/mcqs.jsonl").read_text().splitlines())


def test_a_clip_that_has_gone_costs_its_conversation_and_is_reported(command, tmp_path):
    (tmp_path / "toys/clip0.mp4").unlink()
    result = command("export", "toys", "--json", code=1).json
    assert (result["captions"], [talk["id"] for talk in chat(command.home / "export")]) == (2, ["toy1"])


def test_an_export_replaces_only_what_an_earlier_one_wrote(command, tmp_path):
    out = tmp_path / "out"
    command("export", "--out", out)
    (out / "LICENSE").write_text("mine")
    command("export", "toys", "--out", out, "--no-chat")
    assert {path.name for path in out.glob("[!.]*")} == {
        "LICENSE",
        "README.md",
        "captions-00000.parquet",
        "videos",
        "subtitles",
    }
    assert len(list((tmp_path / "pictures").iterdir())) == 9
    assert "neither empty nor an earlier export" in command("export", "--out", tmp_path / "pictures", code=2).err
    command("add", "again", out)
    assert "has no captions yet" in command("export", "again", code=2).err
    build(command, "again")
    assert "which the export reads" in command("export", "again", "--out", out, code=2).err


def test_an_edited_card_outlives_the_next_export(command):
    command("export", "--no-chat")
    (command.home / "export/README.md").write_text("Licence: mine")
    assert [len(command("export", "--no-chat", "--json").json["warnings"]) for _ in range(2)] == [1, 0]
    assert [path.read_text() for path in command.home.glob("export/README-*")] == ["Licence: mine"]


def test_a_video_with_the_longest_name_gets_its_files(command, tmp_path):
    record, name = write_clip(tmp_path / "toys", 5), "犬" * 83 + ".mp4"
    (tmp_path / "toys/clip5.mp4").rename(tmp_path / "toys" / name)
    add_records(tmp_path / "toys", [record | {"video": name}])
    build(command, "toys")
    command("export", "toys", "--no-chat")
    assert (command.home / "export/videos/toys" / name).is_file()
    assert len(list(command.home.glob("export/subtitles/toys/*.vtt"))) == 3


def test_an_export_among_bare_videos_is_not_taken_for_more_of_them(command, tmp_path):
    command("export", "toys", "--no-chat", "--out", tmp_path / "toys/dataset")
    assert " 2 videos" in command("add", "bare", tmp_path / "toys", "--format", "videos").out


def test_a_rejected_video_does_not_make_a_fresh_source_out_of_date(command, tmp_path):
    write_source(tmp_path / "toys", [2])
    (tmp_path / "toys/clip2.mp4").unlink()
    build(command, "toys")
    assert command("export", "toys", "--no-chat", "--json").json["warnings"] == []
    assert "Out of date" not in (command.home / "export/README.md").read_text()
