"""Questions that need no model: their keys are values of the measured vocabulary, from a track or from a script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from motionatlas_dagster.bench.checklist import DIAGNOSTIC_OPTIONS, Mcq, Option
from motionatlas_dagster.engine.claims import motion_claims

Values = Mapping[str, str]
TRAVEL = ("horizontal", "vertical", "depth")


@dataclass(frozen=True)
class Matter:
    """One attribute as a question. Each answer is a predicate of the subject, or of the camera."""

    aspect: str
    question: str
    topic: str
    answers: Values


def _sides(verb: str) -> Values:
    return {side: f"{verb} the {side}" for side in ("left", "right", "top", "bottom")}


def _places(verb: str) -> Values:
    return {"left": f"{verb} on the left", "centre": f"{verb} in the centre", "right": f"{verb} on the right"}


def _counts(verb: str) -> Values:
    return {"0": f"never {verb}", "1": f"{verb} once", "2": f"{verb} twice", "3": f"{verb} three times"}


_STAYS = {"none": "stays in place"}
MATTERS = {
    "horizontal": Matter(
        "kinematics",
        "which way does {subject} travel across the scene, as the viewer sees it?",
        "moves sideways",
        {"left": "moves to the left", "right": "moves to the right"} | _STAYS,
    ),
    "vertical": Matter(
        "kinematics",
        "how does the height of {subject} in the scene change?",
        "moves vertically",
        {"up": "moves up", "down": "moves down"} | _STAYS,
    ),
    "depth": Matter(
        "kinematics",
        "how does the distance of {subject} from the camera change?",
        "changes its distance from the camera",
        {"nearer": "moves toward the camera", "farther": "moves away from the camera"} | _STAYS,
    ),
    "speed": Matter(
        "kinematics",
        "what happens to the speed of {subject}?",
        "changes speed",
        {"faster": "speeds up", "slower": "slows down", "steady": "moves at a steady speed"},
    ),
    "stops": Matter("kinematics", "how often does {subject} come to a stop?", "stops", _counts("stops")),
    "reversals": Matter(
        "kinematics", "how often does {subject} reverse direction?", "reverses direction", _counts("reverses direction")
    ),
    "enters": Matter("spatial", "from which side does {subject} come into view?", "enters", _sides("enters from")),
    "leaves": Matter("spatial", "on which side does {subject} go out of view?", "exits", _sides("exits at")),
    "start_place": Matter("spatial", "where in the picture does {subject} start?", "", _places("starts")),
    "end_place": Matter("spatial", "where in the picture does {subject} end up?", "", _places("ends up")),
    "hidden": Matter(
        "state",
        "how well can {subject} be seen along its way?",
        "",
        {"yes": "is hidden behind something for a while", "no": "stays in plain view all the time"},
    ),
    "camera": Matter(
        "camera",
        "how does the camera move while it shows {subject}?",
        "moves",
        {"still": "stays still", "left": "pans left", "right": "pans right", "up": "tilts up", "down": "tilts down"}
        | {"zoom_in": "zooms in", "zoom_out": "zooms out"},
    ),
}


@dataclass(frozen=True)
class Point:
    """One thing worth asking."""

    attribute: str
    value: str
    event_index: int | None = None

    def statement(self, subject: str, value: str | None = None) -> str:
        return _sentence(self.attribute, subject, MATTERS[self.attribute].answers[value or self.value])

    def id_for(self, entity_id: str) -> str:
        return f"{entity_id}/{'whole' if self.event_index is None else self.event_index}/{self.attribute}"

    @property
    def moment(self) -> str:
        return "Over the whole clip" if self.event_index is None else "At the end" if self.event_index else "At first"


def points_to_ask(whole: Values, events: Sequence[Values]) -> list[Point]:
    """Each fact once: for the whole clip if it holds throughout, and otherwise for the first event and the last.

    Those two are the only moments that can be named without knowing what happens in them. That a thing does not happen
    is no question, since no good caption lists it; the exceptions are a subject at rest, a still camera and a pace
    that never changes.
    """
    whole, events = _noteworthy(whole), [_noteworthy(values) for values in events]
    ends = {0: events[0], len(events) - 1: events[-1]} if len(events) > 1 else {}
    points: list[Point] = []
    for attribute in MATTERS:
        overall = whole.get(attribute)
        if attribute in (*TRAVEL, "speed"):
            varies = overall is None or any(values.get(attribute, overall) != overall for values in events)
        else:
            varies = attribute == "camera" and overall is None
        if ends and varies:
            found = [Point(attribute, values.get(attribute, ""), index) for index, values in ends.items()]
            points += [point for point in found if point.value != "steady"]
        else:
            points.append(Point(attribute, overall or ""))
    return [point for point in points if point.value in MATTERS[point.attribute].answers]


def question_for(point: Point, subject: str, event_count: int, key_origin: str) -> Mcq:
    """Its id and sample are still to be given, and its options to be shuffled."""
    matter = MATTERS[point.attribute]
    who = "The camera" if point.attribute == "camera" else "It"
    options = [
        Option(f"{who} {text}.", "value", point.statement(subject, value)) for value, text in matter.answers.items()
    ]
    return Mcq(
        id="",
        sample_id=0,
        question=f"{point.moment}, {matter.question.format(subject=subject)}",
        options=(*options, *DIAGNOSTIC_OPTIONS),
        answer_index=list(matter.answers).index(point.value),
        event_id=point.event_index,
        event_count=event_count,
        aspect=matter.aspect,
        attribute=point.attribute,
        key_origin=key_origin,
        subject=subject,
        topic=_sentence(point.attribute, subject, matter.topic) if matter.topic else "",
    )


def value_stated(sentence: str, attribute: str, subject: str) -> str | None:
    """The one value of an attribute that a person's sentence gives; None where it gives none, or several."""
    answers = MATTERS[attribute].answers
    plain = " ".join(sentence.casefold().split()).rstrip(".")
    found = {value for value, text in answers.items() if plain == _sentence(attribute, subject, text).casefold()[:-1]}
    # A claim of a stop or a turn carries no count.
    if not found and attribute not in ("stops", "reversals"):
        found = {claim.value for claim in motion_claims(sentence, subject) if claim.attribute == attribute}
    return found.pop() if len(found) == 1 and found <= answers.keys() else None


def _noteworthy(values: Values) -> Values:
    dull = {(attribute, "none") for attribute in TRAVEL} | {("stops", "0"), ("reversals", "0")}
    kept = {name: value for name, value in values.items() if (name, value) not in dull}
    if values.get("horizontal") == values.get("vertical") == "none" and values.get("depth", "none") == "none":
        kept["horizontal"] = "none"
    # That is how most things are filmed, so it could be answered without looking.
    if values.get("start_place", "centre") == values.get("end_place", "centre") == "centre":
        kept = {name: value for name, value in kept.items() if not name.endswith("_place")}
    for crossing, place in (("enters", "start_place"), ("leaves", "end_place")):
        if crossing in kept:
            kept.pop(place, None)
    return kept


def _sentence(attribute: str, subject: str, predicate: str) -> str:
    who = "the camera" if attribute == "camera" else subject
    return f"{who[0].upper()}{who[1:]} {predicate}."
