"""What the judge shows its model, and what it makes of the answers. `benchmarks.judge` measures the real model."""

import pytest

from motionatlas_dagster.bench.checklist import DIAGNOSTIC_OPTIONS, Mcq, Option
from motionatlas_dagster.bench.clauses import clauses_of
from motionatlas_dagster.bench.entailment import EntailmentJudge
from motionatlas_dagster.bench.statements import statement_of

YES, OPEN, NO = (0.98, 0.01, 0.01), (0.01, 0.98, 0.01), (0.01, 0.01, 0.98)
WAYS = ("moves left", "moves right", "stays in place")


class WordForWord:
    """Entails a hypothesis whose words are all in the premise."""

    identity = "word for word"

    def __init__(self, otherwise=OPEN):
        self.otherwise, self.asked = otherwise, []

    def entail(self, premise, hypotheses):
        self.asked.append((premise, tuple(hypotheses)))
        said = set(premise.lower().rstrip(".").split())
        return [YES if set(text.lower().rstrip(".").split()) <= said else self.otherwise for text in hypotheses]


def question(ways=WAYS, subject="the red ball", **fields):
    options = [Option(way, statement=f"{subject} {way}.") for way in ways]
    return Mcq(
        "q", 0, "Which way?", (*options, *DIAGNOSTIC_OPTIONS), 0, attribute="horizontal", subject=subject, **fields
    )


def picked(caption, mcq, model=None):
    option = mcq.options[EntailmentJudge(model or WordForWord()).pick(caption, mcq)]
    return option.text if option.role == "value" else option.role


@pytest.mark.parametrize(
    "caption",
    [
        "At first, the red ball moves left. Then it rises. Finally it moves right.",
        "The red ball first moves left, then rises, and then moves right.",
        "A crimson sphere moves left. It moves right.",
        "The red ball moves from right to left; after that it moves right.",
        "The red ball starts on the right, moves left, turns back and moves right.",
    ],
)
def test_a_question_is_answered_from_its_own_moment(caption):
    assert picked(caption, question(event_id=0, event_count=3)) == "moves left"
    assert picked(caption, question(event_id=2, event_count=3)) == "moves right"


def test_what_is_said_of_the_end_does_not_answer_for_the_start():
    assert picked("The red ball rises. Then it moves left.", question(event_id=0, event_count=2)) == "not_mentioned"


def test_a_rest_at_first_does_not_make_the_whole_clip_still():
    assert picked("At first the red ball stays in place. Then it spins.", question(event_count=2)) == "not_mentioned"


def test_the_camera_and_other_things_do_not_answer_for_the_subject():
    caption = "The red ball is shiny. The camera moves left. The blue box moves right."
    assert picked(caption, question()) == "not_mentioned"
    assert picked(caption, question(subject="the camera")) == "moves left"


def test_a_value_unlike_any_listed_and_a_mention_without_one_are_told_apart():
    assert picked("The red ball moves sideways.", question(), WordForWord(NO)) == "other_value"
    assert picked("The red ball moves sideways.", question(topic="The red ball moves sideways.")) == "no_value"


def test_a_side_a_number_or_a_limb_is_never_found_in_a_clause_that_names_none():
    credulous = WordForWord(YES)
    assert picked("The camera films it.", question(WAYS[:2], "the camera"), credulous) == "not_mentioned"
    assert picked("The red ball stops.", question(["stops twice", "stops three times"]), credulous) == "not_mentioned"
    sideways = "The red ball starts on the right, moves to the left and ends up on the left."
    assert picked(sideways, question(["moves up", "moves down"]), credulous) == "not_mentioned"
    limbs = question(["raises its left paw", "raises its right paw"], "the dog")
    assert picked("The dog heads left.", limbs, credulous) == "not_mentioned"


def test_the_cost_does_not_grow_with_talk_of_scenery():
    short, long = WordForWord(), WordForWord()
    scenery = " ".join(f"The wall has {count} bricks." for count in range(200))
    assert picked("The red ball moves right.", question(), short) == "moves right"
    assert picked(f"{scenery} The red ball moves right. {scenery}", question(), long) == "moves right"
    assert long.asked == short.asked and len(long.asked) == 1


def test_other_names_and_shuffles_ask_the_same_so_that_replies_are_shared():
    one, two = WordForWord(), WordForWord()
    picked("The red ball moves left.", question(), one)
    picked("A grey car moves left.", question(WAYS[::-1], "the grey car"), two)
    assert one.asked == two.asked


def test_a_clause_with_no_subject_gets_that_of_its_sentence():
    clauses = clauses_of("The camera pans, then zooms in. The dog sits before running off.", "the dog")
    assert [clause.text for clause in clauses] == [
        "The camera pans.",
        "The camera zooms in.",
        "The object sits.",
        "The object is running off.",
    ]


def test_each_verb_of_the_subject_is_read_alone_and_a_stop_or_a_turn_begins_a_new_phase():
    caption = "The dog jumps and moves left while coming closer, comes to a stop and sets off to the right."
    assert [(clause.text.removeprefix("The object "), clause.phase) for clause in clauses_of(caption, "the dog")] == [
        *(("jumps.", 0), ("moves left.", 0), ("moves toward the camera.", 0)),
        *(("comes to a stop.", 1), ("moves to the right.", 2)),
    ]


def test_the_verbs_of_another_thing_and_a_list_of_nouns_are_not_given_to_the_subject():
    caption = "The dog passes trees and bushes. A bird flies past and comes closer to a cat."
    assert [clause.text for clause in clauses_of(caption, "the dog")] == [
        *("The object passes trees and bushes.", "A bird flies past and comes closer to a cat.")
    ]


def test_what_happens_again_is_counted():
    how_often = question(["stops once", "stops twice", "stops three times"])
    caption = "The red ball moves left and stops. Then it sets off to the right and stops again."
    assert picked(caption, how_often) == "stops twice"


@pytest.mark.parametrize(
    ("asked", "option", "expected"),
    [
        ("After the jump, in which direction does the rider lean?", "To the left", "The rider lean to the left."),
        ("How does the camera move?", "It pans left", "The camera pans left."),
        ("What do her legs do?", "They swing", "Her legs swing."),
        ("Which hand does she raise?", "Her left hand", "The object raise her left hand."),
        ("How does he move?", "He steps back", "The object steps back."),
        ("How does he move?", "The man steps back.", "The man steps back."),
    ],
)
def test_an_option_with_no_stored_statement_becomes_a_sentence(asked, option, expected):
    mcq = Mcq("q", 0, asked, (Option(option), *DIAGNOSTIC_OPTIONS), 0)
    assert statement_of(mcq, mcq.options[0]) == expected
