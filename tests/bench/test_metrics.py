import numpy as np
import pytest

from benchmarks.intervals import DESIGNS, coverage
from motionatlas_dagster.bench.checklist import DIAGNOSTIC_OPTIONS, Mcq, Option
from motionatlas_dagster.bench.metrics import breakdown, paired_difference, summarise
from motionatlas_dagster.bench.tables import Judged
from motionatlas_dagster.errors import InputError

NAMES = {"c": "correct", "w": "wrong", "m": "miss", "f": "failed"}


def rows(*videos, **labels):
    return [
        Judged(f"{video}/{number}", str(video), str(video), classification=NAMES[letter], **labels)
        for video, letters in enumerate(videos)
        for number, letter in enumerate(letters)
    ]


def test_rates_match_a_case_worked_by_hand():
    score = summarise(rows("ccwm", "cccwwm"))
    assert (score.total, score.correct, score.wrong, score.miss, score.videos, score.complete) == (10, 5, 3, 2, 2, True)
    assert (score.accuracy, score.recall, score.precision) == (0.5, 0.8, 0.625)
    assert score.weighted_score == pytest.approx((5 - 1.5) / 10)


def test_failures_are_counted_apart_and_enter_no_rate():
    score = summarise(rows("cmff", "ff"))
    assert (score.total, score.failed, score.wrong, score.complete) == (6, 4, 0, False)
    assert (score.accuracy, score.recall) == (0.5, 0.5)


def test_a_rate_with_nothing_under_it_is_null():
    assert summarise(rows("mm", "m")).precision is None
    nothing = summarise(rows("ff"))
    assert (nothing.accuracy, nothing.recall, nothing.weighted_score, nothing.accuracy_low) == (None,) * 4


def test_one_video_gives_no_interval_and_agreeing_videos_give_a_wide_one():
    assert summarise(rows("ccw")).accuracy_low is None
    perfect = summarise(rows(*["ccc"] * 10))
    # Wilson at n = 10 with t = 2.262: 10 / (10 + 2.262 ** 2).
    assert (perfect.accuracy_low, perfect.accuracy_high) == pytest.approx((0.6615, 1), abs=1e-4)


def test_repeating_each_question_does_not_narrow_the_interval():
    videos = ["ccw", "cmm", "ccc", "wwm", "cwm", "ccm"]
    once, often = summarise(rows(*videos)), summarise(rows(*(letters * 20 for letters in videos)))
    assert (often.accuracy_low, often.accuracy_high) == pytest.approx((once.accuracy_low, once.accuracy_high))


def test_the_paired_difference_matches_a_case_worked_by_hand():
    # By video the differences are 0.5, 0.5, 0 and 1: mean 0.5, standard error 0.2041, t = 3.182.
    found = paired_difference(rows("cc", "cw", "cm", "cc"), rows("cw", "mw", "cm", "mm")).metrics["accuracy"]
    assert (found.value, found.low, found.high) == pytest.approx((0.5, -0.1496, 1.1496), abs=1e-4)


@pytest.mark.parametrize(("videos", "low"), [(2, -0.9755), (4, -0.4337), (10, 0.3230)])
def test_a_few_videos_that_all_differ_alike_are_no_proof_of_a_difference(videos, low):
    # The share t ** 2 / (videos + t ** 2) could lie at -1, with t = 12.706, 3.182 and 2.262.
    found = paired_difference(rows(*["c"] * videos), rows(*["w"] * videos)).metrics["accuracy"]
    assert (found.value, found.low, found.high) == pytest.approx((1, low, 1), abs=1e-3)


def test_videos_that_all_tie_are_no_proof_of_equality():
    found = paired_difference(rows(*["cw"] * 10), rows(*["wc"] * 10)).metrics["accuracy"]
    assert (found.value, found.low, found.high) == pytest.approx((0, -0.3385, 0.3385), abs=1e-3)


def test_a_question_that_failed_on_one_side_is_left_out_of_both():
    found = paired_difference(rows("cf", "cc"), rows("cw", "fc"))
    assert (found.questions, found.left_out, found.metrics["accuracy"].value) == (2, 2, 0)
    with pytest.raises(InputError, match="same questions"):
        paired_difference(rows("cc"), rows("c"))


def test_parts_add_up_to_the_whole():
    judged = rows("cw", "m", aspect="camera") + rows("", "", "ccf", aspect="parts")
    parts = {score.name: score for score in breakdown(judged) if score.scope == "aspect"}
    assert {name: (part.total, part.accuracy, part.complete) for name, part in parts.items()} == {
        "camera": (3, pytest.approx(1 / 3), True),
        "parts": (3, 1, False),
    }


def test_dream_f1_comes_last_from_the_means_of_sources():
    shares = [("a", 1.0, 0.5), ("a", 0.0, 0.5), ("a", 0.5, 0.5), ("b", 0.1, 0.9)]
    score = summarise(
        [
            Judged(str(n), str(n), str(n), source=source, classification="measured", event_recall=r, event_precision=p)
            for n, (source, r, p) in enumerate(shares)
        ]
    )
    assert (score.recall, score.precision, score.f1) == pytest.approx((0.3, 0.7, 0.42))
    assert score.accuracy is None


@pytest.mark.parametrize(
    ("key", "expected"),
    [(0, ["correct", "wrong", "miss", "miss", "wrong"]), (2, ["wrong", "wrong", "correct", "wrong", "wrong"])],
)
def test_silence_is_a_miss_unless_the_key_is_itself_silence(key, expected):
    mcq = Mcq("q", 0, "?", (Option("left"), Option("right"), *DIAGNOSTIC_OPTIONS), key)
    assert [mcq.outcome(picked) for picked in range(5)] == expected


def test_intervals_cover_the_truth_about_95_times_in_100():
    covered = coverage(DESIGNS["scenes-sized"], trials=600, rng=np.random.default_rng(0))
    assert len(covered) == 5
    assert all(0.92 <= share <= 0.98 for share in covered.values()), covered
