import gzip
import json

import pytest

from motionatlas_dagster.bench.checklist import DIAGNOSTIC_OPTIONS, Benchmark, Mcq, Option, Sample
from motionatlas_dagster.bench.released import read_released, write_released
from motionatlas_dagster.bench.roles import infer_roles, released_role
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.track import Region, Track
from tests.bench.kit import OPTIONS, SIZE, rle, write_frames

TRUE_ROLES = ["value", "value", "value", "not_mentioned", "no_value", "other_value"]


def test_a_value_option_with_a_diagnostic_word_stays_a_value(bench):
    assert [option.role for option in read_released(bench.folder).questions[0].options] == TRUE_ROLES
    assert released_role(OPTIONS[2]) == "no_value"


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("becomes obscured by the player", "value"),
        ("Its left hand is not visible behind the door", "value"),
        ("It recedes until it becomes indistinct", "value"),
        ("It describes a circle but never stops", "value"),
        ("Not mentioned", "not_mentioned"),
        ("The caption doesn\u2019t mention the hand.", "not_mentioned"),
        ("Unclear", "no_value"),
        ("The hand is obscured or not visible", "no_value"),
        ("The description mentions the hand but does not mention its direction", "no_value"),
        ("The description mentions it, but the value differs from all listed options", "other_value"),
    ],
)
def test_roles_are_inferred_from_what_an_option_speaks_of(text, role):
    assert infer_roles(["It rises", text]) == ["value", role]


def test_each_diagnostic_role_goes_to_its_surest_option():
    assert infer_roles(["The value is unclear", "Its outline is indistinct"]) == ["no_value", "value"]


def test_our_diagnostic_options_get_their_true_roles_under_both_rules():
    texts, roles = [o.text for o in DIAGNOSTIC_OPTIONS], [o.role for o in DIAGNOSTIC_OPTIONS]
    assert infer_roles(texts) == list(map(released_role, texts)) == roles


def test_stored_roles_rule(bench):
    bench.questions[0]["option_roles"] = stored = ["value", "no_value", "value", "not_mentioned", "value", "value"]
    assert [option.role for option in read_released(bench.save()).questions[0].options] == stored


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer_index": 99}, "answer_index is 99, but the options run from 0 to 5"),
        ({"answer_index": -1}, "answer_index is -1"),
        ({"answer_index": True}, "answer_index"),
        ({"answer_index": 1.5}, "answer_index"),
        ({"answer_index": "B"}, "answer_index is 'B'"),
        ({"answer": OPTIONS[1]}, "answer is option 1, but answer_index is 0"),
        ({"options": []}, "0 options"),
        ({"options": "left"}, "options"),
        ({"option_roles": ["value"]}, "one entry for each"),
        ({"id": "q0"}, "used twice"),
        ({"sample_id": 0}, "earlier had videos/0"),
    ],
)
def test_a_bad_question_is_refused_with_its_line(bench, change, message):
    bench.questions[1] |= change
    with pytest.raises(InputError, match=rf"mcqs.jsonl, line 2: .*{message}"):
        read_released(bench.save())


def test_files_as_editors_and_browsers_save_them_read_the_same(bench):
    clean = read_released(bench.folder)
    file, packed = bench.folder / "mcqs.jsonl", bench.folder / "target_masks.jsonl.gz"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n").replace(b"videos/", b"videos\\\\"))
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    assert read_released(bench.folder) == clean


def test_cut_and_foreign_files_are_named(bench):
    packed = bench.folder / "target_masks.jsonl.gz"
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"target_masks.jsonl.gz: cannot be read"):
        read_released(bench.folder)
    (bench.save() / "mcqs.jsonl").write_text(json.dumps(bench.questions[0]), encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        read_released(bench.folder)


def test_a_list_of_masks_is_their_union_and_an_empty_one_is_absence(bench):
    bench.masks[0]["masks"] = {"0": None, "1": [rle(0), rle(30)], "2": {"size": [48, 64], "counts": [48 * 64]}}
    track = read_released(bench.save()).samples[0].track()
    assert (track.frames, track.absent, track.regions[1].area) == ([1], {0, 2}, 800)


def test_what_is_written_reads_back_and_has_the_released_fields(tmp_path):
    frames = write_frames(tmp_path / "clip", 11)
    for file in list(frames.iterdir()):
        file.rename(file.with_stem(str(int(file.stem))))
    track = Track(SIZE, {3: Region.from_xyxy((4, 6, 20, 30), SIZE)})
    options = (Option("Left.", statement="The ball moves left."), Option("Right."), *DIAGNOSTIC_OPTIONS)
    mcq = Mcq("q", 7, "Which way?", options, 1, 0, 2, "kinematics", "horizontal", "script", "the ball", "It moves.")
    write_released(Benchmark((Sample(7, "clip", frames, track.to_json()),), (mcq,)), tmp_path / "out")
    back = read_released(tmp_path / "out")
    assert back.questions == (mcq,)
    assert back.samples[0].track().box(3, SIZE) == (4, 6, 20, 30)
    assert sorted(back.samples[0].media.iterdir())[10].read_bytes() == (frames / "10.png").read_bytes()
    row = json.loads((tmp_path / "out" / "mcqs.jsonl").read_text())
    assert row.keys() >= {
        "id",
        "sample_id",
        "event_id",
        "video_path",
        "video_type",
        "question",
        "options",
        "answer_index",
    }
    assert json.loads(gzip.decompress((tmp_path / "out" / "target_masks.jsonl.gz").read_bytes())).keys() == {
        "sample_id",
        "masks",
    }
