"""Measurements as plain sentences. Directions are the viewer's."""

from collections.abc import Mapping

_PLACES = {"left": "on the left", "centre": "in the centre", "right": "on the right"}
_PACES = {"faster": ", speeding up", "slower": ", slowing down", "steady": " at a steady pace"}
_DEPTHS = {"nearer": "comes closer", "farther": "gets farther away"}
_WHILE = {"nearer": "coming closer", "farther": "getting farther away"}
_CAMERA = {
    "still": "stays still",
    "left": "pans to the left",
    "right": "pans to the right",
    "up": "tilts up",
    "down": "tilts down",
    "zoom_in": "zooms in",
    "zoom_out": "zooms out",
}
_TIMES = {"1": "once", "2": "twice", "3": "three times", "4": "four times", "5": "five times"}


def describe(measured: Mapping[str, str], subject: str, before: Mapping[str, str] | None = None) -> list[str]:
    """Present-tense sentences for one span, in the order in which things happen. `subject` is singular.

    `before` is the span that ends where this one starts: a stop or a turn on their border belongs to neither alone.
    """
    start = _entry(measured) if before is None or "enters" in measured else _change(before, measured)
    first, second = start + _travel(measured), _interruptions(measured) + _ending(measured)
    # No pronoun fits every subject, so a short account is one sentence and a long one names the subject twice.
    groups = [first + second] if len(first + second) <= 3 else [first, second]
    sentences = [f"{subject[:1].upper()}{subject[1:]} {_joined(clauses)}." for clauses in groups if clauses]
    if camera := _CAMERA.get(measured.get("camera", "")):
        sentences.append(f"The camera {camera}.")
    return sentences


def tells_an_interruption(sentence: str, subject: str) -> bool:
    """Whether a sentence of `describe` tells of something that happens, and so can happen again, rather than lasts."""
    return any(word in sentence[len(subject) :] for word in ("turns back", "stop", "hidden", "view"))


def _entry(measured: Mapping[str, str]) -> list[str]:
    if edge := measured.get("enters"):
        return [f"comes into view from the {edge}"]
    return [f"starts {_PLACES[measured['start_place']]}"] if _changes_place(measured) else []


def _change(before: Mapping[str, str], measured: Mapping[str, str]) -> list[str]:
    def ways(span: Mapping[str, str]) -> dict[str, str]:
        return {name: span[name] for name in ("horizontal", "vertical", "depth") if span.get(name, "none") != "none"}

    went, goes = ways(before), ways(measured)
    if went and not goes and measured.get("horizontal") == measured.get("vertical") == "none":
        return ["comes to a stop"] if before.get("stops", "0") == measured.get("reversals", "0") == "0" else []
    # The top of a jump, where travel goes on sideways, is no turning back.
    return ["turns back"] if went and went.keys() == goes.keys() and not went.items() & goes.items() else []


def _travel(measured: Mapping[str, str]) -> list[str]:
    across, upright, depth = (measured.get(name) for name in ("horizontal", "vertical", "depth"))
    ways = [upright] if upright in ("up", "down") else []
    ways += [f"to the {across}"] if across in ("left", "right") else []
    pace = _PACES.get(measured.get("speed", ""), "")
    if ways:
        heading = f"moves {' and '.join(map(str, ways))}"
        return [f"{heading} while {_WHILE[depth]}{pace}" if depth in _DEPTHS else heading + pace]
    if depth in _DEPTHS:
        return [_DEPTHS[depth] + pace]
    if across == upright == "none":
        return ["stays in the same place"]
    return ["moves" + pace] if pace and measured.get("reversals", "0") == "0" else []


def _interruptions(measured: Mapping[str, str]) -> list[str]:
    clauses = []
    if (turns := measured.get("reversals", "0")) != "0":
        clauses.append(f"turns back {_TIMES.get(turns, f'{turns} times')}")
    if (stops := measured.get("stops", "0")) != "0":
        clauses.append("comes to a stop" if stops == "1" else f"stops {_TIMES.get(stops, f'{stops} times')}")
    if measured.get("hidden") == "yes":
        clauses.append("is hidden for a while")
    return clauses


def _ending(measured: Mapping[str, str]) -> list[str]:
    if edge := measured.get("leaves"):
        return [f"goes out of view {'on' if edge in ('left', 'right') else 'at'} the {edge}"]
    return [f"ends up {_PLACES[measured['end_place']]}"] if _changes_place(measured) else []


def _changes_place(measured: Mapping[str, str]) -> bool:
    """Places are in the picture and travel is against the scene, so under a pan they would seem to disagree."""
    start, end = measured.get("start_place"), measured.get("end_place")
    return bool(start and end and start != end) and measured.get("camera", "still") == "still"


def _joined(clauses: list[str]) -> str:
    if len(clauses) == 1:
        return clauses[0]
    comma = "," if "," in clauses[-2] else ""
    return f"{', '.join(clauses[:-1])}{comma} and {clauses[-1]}"
