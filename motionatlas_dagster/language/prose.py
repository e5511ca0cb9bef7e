"""Facts as clauses and sentences, in the order in which things happen. Directions are the viewer's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from motionatlas_dagster.facts import ATTRIBUTES, Values, attribute_named
from motionatlas_dagster.language.grammar import Referent
from motionatlas_dagster.language.happenings import happenings
from motionatlas_dagster.language.limbs import with_limbs
from motionatlas_dagster.language.spans import Span, Words, phrase, ways
from motionatlas_dagster.language.subject import opening
from motionatlas_dagster.language.travel import vaguely, with_travel

__all__ = ["Span", "Words", "camera", "clauses", "describe", "grouped", "pieces", "sentence", "tell", "ways"]

MOST_CLAUSES, MOST_WORDS = 3, 22
_TURNED = {"left": "pans to the left", "right": "pans to the right", "up": "tilts up", "down": "tilts down"}
_TURNED |= {"zoom_in": "zooms in", "zoom_out": "zooms out"}
_MOVED = {"left": "moves to the left", "right": "moves to the right"}
_CAMERA_WORDS = {"turns": _TURNED, "moves": _MOVED}
"""For a camera that is known to stay where it is, or not to. The registry's phrases are true of both."""


def describe(measured: Values | Span, subject: str) -> list[str]:
    return [sentence.text for sentence in tell(measured if isinstance(measured, Span) else Span(measured), subject)]


def tell(span: Span, subject: str) -> list[Words]:
    """Present-tense sentences that stand alone: the entity's, and then the camera's."""
    named = Referent.named(subject)
    return [sentence(named, group) for group in grouped(clauses(span, subject))] + camera([span.values], named)


def clauses(span: Span, subject: str, known: Values | None = None, places: Iterable[str] | None = None) -> list[Words]:
    """Predicates of the entity. What goes on as `known` has it is left out, as is a place not in `places`."""
    slots = {name: attribute_named(name).slot for name in span.values}
    happens = {moment.value for moment in span.moments}
    wanted = {*slots} - {"start_place", "end_place"} | set(
        places_worth_telling(span.values) if places is None else places
    )
    told = with_travel(span, known or {}, happenings(span, subject))
    wanted -= {name for words in told for name, _ in words.facts}
    wanted -= {"on_the_spot"} & (known or {}).keys()

    def in_slot(slot: str, time: float) -> list[Words]:
        names = (name for name in ATTRIBUTES if slots.get(name) == slot and name in wanted)
        found = (phrase(span.values, name) for name in names if ATTRIBUTES[name].told_by not in happens)
        return [replace(words, time=time) for words in found if words.text]

    last = len(told) - (bool(told) and told[-1].facts[0] == ("moment", "leaves"))
    middle = in_slot("middle", told[last - 1].time if last else span.start)
    if known is None and not told and not middle:
        middle = vaguely(span.values)
    told = in_slot("start", span.start) + told[:last] + middle + told[last:] + in_slot("end", span.end)
    # A whole track's limbs are told at once, so that their counts run on across its events.
    return with_limbs(span, subject, told) if known is None else told


def camera(phases: Sequence[Values], entity: Referent, later: bool = False) -> list[Words]:
    """One sentence on what it does in each of these phases in turn, or none. `later`: other phases came before."""
    facts = tuple(pair for values in phases for pair in values.items() if attribute_named(pair[0]).slot == "camera")
    follows = [values.get("followed") == "yes" and values.get("camera") != "still" for values in phases]
    parts, told = [], False
    for values, followed in zip(phases, follows, strict=True):
        way, how = values.get("camera"), values.get("camera_motion", "")
        if way:
            text = _CAMERA_WORDS.get(how, {}).get(way) or ATTRIBUTES["camera"].phrase(way)
            parts.append(text + f" to follow {entity.as_object}" * (followed and not all(follows) and not told))
            told |= followed
        elif followed or how == "moves":
            parts.append(f"follows {entity.as_object}" if followed else "travels through the scene")
    if not parts:
        return []
    following = f", following {entity.as_object}" * (all(follows) and all("camera" in values for values in phases))
    return [Words(f"The camera {'then ' * later}{', then '.join(parts)}{following}.", facts)]


def grouped(given: Sequence[Words]) -> list[Sequence[Words]]:
    """As few sentences as can hold them, of about even length. Tied clauses stay together."""
    length = sum(len(words.text.split()) for words in given)
    count = max(-(-len(given) // MOST_CLAUSES), -(-length // MOST_WORDS))
    free = [at for at, words in enumerate(given) if not (at and words.tied)]
    ordered = sorted({min(free, key=lambda at: abs(at - part * len(given) / count)) for part in range(count)})
    return [given[start:stop] for start, stop in zip(ordered, [*ordered[1:], len(given)], strict=False)]


def pieces(who: Referent, given: Sequence[Words], lead: str = "") -> list[str]:
    """Each clause as it stands in their sentence, with its joining word and its mark."""
    *early, last = (who.agreeing(words.text) for words in given)
    if early and not lead and len(early) == 1 and given[-1].events != given[-2].events:
        comma, joint = True, "then"
    else:
        near = early[-1] + last * (len(early) > 1) if early else ""
        comma, joint = any(mark in near for mark in (",", " and ", " while ")), "and"
    said = [f"{text}," for text in early[:-1]] + [text + "," * comma for text in early[-1:]]
    first, *rest = *said, f"{joint} {last}." if early else f"{last}."
    return [opening(f"{lead} {who.words} {first}".lstrip()), *rest]


def sentence(who: Referent, given: Sequence[Words], lead: str = "") -> Words:
    return Words(
        " ".join(pieces(who, given, lead)),
        tuple(pair for words in given for pair in words.facts),
        given[0].time,
        events=tuple(sorted({event for words in given for event in words.events})),
    )


def places_worth_telling(values: Values) -> Values:
    """Places are in the picture and travel is against the scene, so under a pan they would seem to disagree."""
    start, end = values.get("start_place"), values.get("end_place")
    if not (start and end and start != end and values.get("camera", "still") == "still"):
        return {}
    pairs = (("start_place", "enters"), ("end_place", "leaves"))
    return {place: values[place] for place, crossing in pairs if crossing not in values}
