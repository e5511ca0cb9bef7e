"""Questions on who does what to whom. Wherever it is known to be false, the roles swapped are a wrong option."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from motionatlas_dagster.bench.checklist import DIAGNOSTIC_OPTIONS, Mcq, Option
from motionatlas_dagster.engine.cast.view import Cast
from motionatlas_dagster.facts import ATTRIBUTES
from motionatlas_dagster.facts.relation import MUTUAL, Relation
from motionatlas_dagster.language.relations import WORTH, stated
from motionatlas_dagster.media.render import TAGS

IsFalse = Callable[[str, str, str], bool]
"""Whether it is known that the actor never does the relation to the other."""
BETWEEN_TWO = "between_two"
"""The value of such a fact in the table. Its id has the relation and the two parties."""
IN_COMPANY = ("follows", "overtakes", "moves_with")


def relation_questions(
    own_id: str, told: Sequence[Relation], names: Mapping[str, str], is_false: IsFalse, key_origin: str
) -> Iterator[Mcq]:
    """For each other party, one on what happens between the two; for further relations, one on who does it.

    The sample is still to be given, and the options to be shuffled. The first option is the key.
    """
    parties = Counter(party for each in told for party in each.parties - {own_id})
    others = sorted(names.keys() - {own_id}, key=lambda other: (-parties[other], other))
    asked, tagged = set[str](), [own_id, *sorted(others[: len(TAGS) - 1])]
    for key in sorted((each for each in told if each.parties <= set(tagged)), key=lambda each: -WORTH[each.relation]):
        (party,) = key.parties - {own_id}
        backwards = replace(key, actor_id=key.other_id, other_id=key.actor_id)
        swapped = [] if key.relation in MUTUAL else [backwards]
        role = "other_id" if key.actor_id == own_id else "actor_id"
        strangers = [replace(key, **{role: third}) for third in tagged if third not in key.parties]  # type: ignore[arg-type]
        wrong = _false(swapped, is_false) + _false(strangers, is_false)[:1]
        if party not in asked and not (key.relation in MUTUAL and wrong):
            attribute, question = "relation", f"What happens between {names[own_id]} and {names[party]}?"
            verbs = (name for name in ("follows", "overtakes", "passes") if name != key.relation)
            unlike = (replace(each, relation=name) for name in verbs for each in (key, backwards))
            wrong = _false(swapped, is_false) + _false(list(unlike), is_false)[:2]
        else:
            attribute, question = "identity", f"Who {ATTRIBUTES['relation'].phrase(key.relation)} whom?"
        if wrong and question not in asked:
            asked |= {party, question}
            texts = [stated(each, (), names).text for each in (key, *wrong)]
            yield Mcq(
                id=f"{own_id}/{attribute}/{key.actor_id}/{key.relation}/{key.other_id}",
                sample_id=0,
                question=question,
                options=(*(Option(text, "value", text) for text in texts), *DIAGNOSTIC_OPTIONS),
                answer_index=0,
                aspect="interaction",
                attribute=attribute,
                key_origin=key_origin,
                subject=names[own_id],
                names=tuple(names[each] for each in tagged),
            )


def _false(options: Sequence[Relation], is_false: IsFalse) -> list[Relation]:
    return [each for each in options if is_false(each.actor_id, each.relation, each.other_id)]


def measured_questions(cast: Cast, min_confidence: float = 0.0) -> list[Mcq]:
    """Silence on an approach is no proof that there is none, but the tracks seldom miss two who keep company."""

    def is_false(actor: str, relation: str, other: str) -> bool:
        of_the_pair = [each for each in cast.known if each.parties == {actor, other}]
        found = [each for each in of_the_pair if not each.ruled_out]
        if any((each.actor_id, each.relation) == (actor, relation) for each in found):
            return False
        if any((each.actor_id, each.relation, each.ruled_out) == (actor, relation, "swapped") for each in of_the_pair):
            return True
        if relation == "follows":
            return not any(each.relation in IN_COMPANY for each in found)
        return relation == "overtakes" or (relation in (*MUTUAL, "passes") and not found)

    sure = [each for each in cast.told if each.confidence >= min_confidence]
    return list(relation_questions(cast.own_id, sure, cast.names, is_false, "measurement")) if cast.names else []
