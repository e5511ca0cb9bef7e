import numpy as np
import pytest

from motionatlas_dagster.facts.relation import Relation
from motionatlas_dagster.language.claims.relations import relation_claims
from motionatlas_dagster.language.names import Looks, mentions, told_apart
from motionatlas_dagster.language.relations import predicates, worth_telling
from motionatlas_dagster.media.colours import colour_shares

NAMES = {"m": "the man in red", "d": "the black dog", "e": "the white dog"}


def test_namesakes_get_a_colour_that_only_one_has_or_else_a_place():
    looks = {
        "a": Looks("the person", 0, 0.2, top_colours=("red",)),
        "b": Looks("the person", 0, 0.5, top_colours=("black",)),
        "c": Looks("the person", 0, 0.9, top_colours=("", "black")),
        "d": Looks("the person", 4, 0.9),
        "car": Looks("the car", 0, 0.1, ("blue",)),
        "dog": Looks("the dog", 0, 0.1),
        "pup": Looks("the black dog", 0, 0.7),
    }
    assert list(told_apart(looks).values()) == [
        *("the person in red", "the person who starts in the middle", "the person who starts on the right"),
        *("the person who appears later", "the car", "the dog that starts on the left", "the black dog"),
    ]


def test_a_track_that_begins_late_in_mid_picture_is_not_said_to_appear_then():
    first, found_late = Looks("the dog", 0, 0.8), Looks("the dog", 0.5, 0.4, starts_at_edge=False)
    assert told_apart({"a": found_late, "b": first}) == {"a": "the second dog", "b": "the first dog"}
    names = told_apart({"a": found_late, "b": first, "c": Looks("the dog", 0, 0.1), "d": Looks("the dog", 3, 0.0)})
    assert list(names.values()) == [
        *("the third dog", "the dog that starts on the right", "the dog that starts on the left", "the fourth dog")
    ]


def test_the_word_for_a_whole_kind_does_not_tell_one_from_its_members():
    names = told_apart({"a": Looks("the boy", 0, 0.8), "b": Looks("the person", 0, 0.2), "c": Looks("the animal")})
    assert list(names.values()) == ["the boy", "the person who starts on the left", "the animal"]


@pytest.mark.parametrize("seed", range(20))
def test_no_two_entities_share_a_name_and_each_name_is_found_again(seed):
    rng = np.random.default_rng(seed)
    plain, colours = ["the dog", "the black dog", "the man", "the man in red"], ["", "black", "red"]
    looks = {
        str(n): Looks(
            str(rng.choice(plain)), *rng.integers(3, size=2), *[[str(rng.choice(colours))]] * 2, rng.random() < 0.8
        )
        for n in range(rng.integers(2, 40))
    }
    names = told_apart(looks)
    assert len(set(names.values())) == len(looks)
    assert [each.entity_id for each in mentions("; ".join(names.values()), names)] == list(names)


def test_a_bare_noun_is_a_mention_only_where_it_can_mean_one():
    text = "The man waves at the black dog. The dog barks at the man in blue and the manager."
    found = [(each.entity_id, text[each.start : each.end]) for each in mentions(text, NAMES)]
    assert found == [("m", "The man"), ("d", "the black dog")]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The black dog follows the man in red.", ["d follows m"]),
        ("Then the man is chased by the white dog.", ["e follows m"]),
        (
            "The man turns, walks slowly past the black dog and approaches the white dog.",
            ["m passes d", "m approaches e"],
        ),
        ("The man watches the black dog chasing the white dog.", []),
        ("The man stops as a child approaches the black dog.", []),
        ("The man stops, and a child approaches the black dog.", []),
        ("The man does not touch the black dog, and never follows the white dog.", []),
        ("The black dog follows the man's hand.", []),
        ("The man's ball passes the black dog.", []),
        ("The dog follows the man.", []),
    ],
)
def test_rules_read_only_plain_claims_of_who_does_what_to_whom(sentence, expected):
    ids = {name: key for key, name in NAMES.items()}
    assert [f"{ids[c.actor]} {c.value} {ids[c.other]}" for c in relation_claims(sentence, NAMES)] == expected


def test_a_pass_is_told_once_and_the_least_worth_telling_give_way():
    known = [
        *(
            Relation("m", "d", "approaches", 0, 2),
            Relation("m", "d", "passes", 1, 3),
            Relation("d", "m", "passes", 1, 3),
        ),
        *(Relation("m", "d", "moves_away", 2, 4), Relation("e", "m", "follows", 5, 9)),
        *(Relation("e", "m", "moves_away", 12, 14), Relation("m", "e", "follows", 5, 9, ruled_out="swapped")),
    ]
    told = [words.text for words in predicates(worth_telling(known, "m", 2), "m", NAMES)]
    assert told == ["passes the black dog", "is followed by the white dog"]


@pytest.mark.parametrize("rgb", [(255, 219, 172), (224, 172, 105), (198, 134, 66), (141, 85, 36), (92, 58, 40)])
def test_skin_is_never_taken_for_a_top(rgb):
    assert list(colour_shares(np.array([rgb], np.uint8), skin_apart=True)) == ["skin"]
    assert list(colour_shares(np.array([(200, 20, 30)], np.uint8), skin_apart=True)) == ["red"]
