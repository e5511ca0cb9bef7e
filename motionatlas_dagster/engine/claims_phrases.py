"""Reads one predicate. Only listed shapes count: an unknown word between a verb and a direction ends the reading."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from motionatlas_dagster.engine import claims_words as known
from motionatlas_dagster.engine.claims_clauses import Predicate
from motionatlas_dagster.engine.claims_words import any_of


@dataclass(frozen=True)
class Mention:
    """A claim, where it stands in the sentence, and how much it commits to."""

    attribute: str
    value: str
    start: int
    end: int
    predicate: Predicate
    verb: str = ""
    in_verb: bool = False  # The verb itself makes the claim, so only the whole predicate can be taken out.
    short: bool = False  # True even of a move with no net travel: a step, a jump.
    slight: bool = False
    in_picture: bool = False  # Said of the picture, where a moving camera shifts everything.


_ADVERB = rf"(?:(?!(?:nearly|hardly|barely|scarcely|rarely|fly)\b)[a-z]+ly|{any_of(known.ADVERBS)}|a (?:little|bit))"
_BEFORE_VERB = re.compile(
    rf"(?:(?:{_ADVERB}|is|are|was|were|has|been|can be|seen|shown|(?:appears?|seems?) to(?: be)?"
    r"|(?:begin|began|start|continu|proceed|resum|keep|kept)\w*(?: to(?! the\b))?(?= (?:\w+ly )?\w+ing\b)"
    r"|(?:begin|began|start|continu|proceed)\w* to(?! (?:the|its|his|her)\b)) +)*"
)
_PICTURE = r"(?:the )?(?:frame|screen|image|picture|view|scene|shot|video)"
_VIEWER = r"(?:the )?(?:camera|viewer|lens|foreground|us)\b(?!'s)"
_TO = r"(?:to|towards?)"
_WHOSE = r"(?:the )?(?:(?:viewer|camera|screen|frame|image)(?:'s)?[ -]|our )?(?:far )?"
_EDGE = rf"(?:(?:[ -]hand)? (?:side|edge|corner|part|half|portion))?(?: of {_PICTURE})?"
_AS_SEEN = r"(?:,? (?:from the (?:viewer|camera)'s (?:perspective|point of view)|as seen by the (?:viewer|camera)))?"
_JOINS = r"and|but|then|as|while|before|after|until|when|so"
# What may follow a direction. A noun ("left foot") or "of" ("to the left of the tree") makes it something else.
_ENDS = rf"(?= *(?:$|[^\w '-]|- )| (?:{_JOINS}|{_ADVERB}|\w+ing|away|{any_of(known.PREPOSITIONS - {'of'})})\b)"
# "Right" and "up" are also intensifiers and particles: "right past", "up to the door", "down the street".
_ENDS_BARE = (
    rf"(?= *(?:$|[^\w '-]|- )| (?:and|but|then|while|until|\w+ly|again|at an? (?:\w+ )+(?:speed|pace|rate)"
    rf"|as (?!if)|before \w+ing|(?:across|in|within|through) {_PICTURE}|{_TO} the (?:left|right|top|bottom))\b)"
)
_ROW = r"(?:(?P<row>upper|lower|top|bottom)[ -])?"
_ORIGIN = rf"from {_WHOSE}(?:(?:upper|lower|top|bottom|cent(?:er|re))[ -])?(?:left|right|cent(?:er|re)|middle|top|bottom){_EDGE},? "
_SIDE = r"(?P<side>left|right)"
_STEADY = r"(?:steady|constant|consistent|uniform|even) (?:speed|pace|velocity|rate)"
_DIRECTIONS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:{_ORIGIN})?(?:over |off )?{_TO} {_WHOSE}{_ROW}{_SIDE}{_EDGE}{_ENDS}{_AS_SEEN}",
        rf"(?:from )?(?:left|right)[ -]to[ -]{_SIDE}{_ENDS}",
        rf"in an? (?:(?:left|right)-to-)?{_SIDE}(?:ward)? (?:direction|motion)",
        rf"(?:{_SIDE}wards?|(?:screen|camera|frame)[ -](?P<side2>left|right))\b",
        rf"(?P<side>left){_ENDS}",
        rf"(?P<side>right)(?:{_ENDS_BARE}|(?= along\b))",
        rf"(?:{_ORIGIN})?{_TO} (?:the )?(?P<row>top|bottom){_EDGE}{_ENDS}",
        rf"(?P<row>up|down)(?:wards?\b| {_PICTURE}\b|{_ENDS_BARE})",
        r"in an? (?P<row>up|down)ward (?:direction|motion)",
        rf"(?P<nearer>(?:(?:closer|nearer) {_TO}|towards?) {_VIEWER}|(?:closer|nearer){_ENDS_BARE})",
        rf"(?P<farther>(?:(?:farther |further )?away|farther|further) from {_VIEWER}|(?:farther|further) away{_ENDS_BARE}"
        r"|(?:away |off )?(?:into|towards?) the (?:distance|background)\b)",
        rf"(?P<steady>(?:at|with) an? {_STEADY})",
        r"(?P<faster>(?:faster and )?faster(?! than)\b|with increasing speed)",
        r"(?P<slower>(?:(?:slower and )?slower|more slowly)(?! than)\b|with decreasing speed)",
    )
]
_TO_AND_FRO = re.compile(r"(?:to the )?(?:left|right|up|down)(?:wards?)? (?:and|or) (?:to the )?(?:left|right|up|down)")
_NOUN = rf"(?!(?:{_JOINS}|left|right|{any_of(known.PREPOSITIONS | known.PARTS)})s?\b|\w+(?:ing|ed|wards?)\b)[\w-]+"
_GROUND = rf"(?:the|a|an)(?: (?!(?:closer|away|farther|further|up|down)\b){_NOUN}){{1,3}}"
_FILLER = re.compile(
    rf"(?:{_ADVERB}|(?:across|along|through|over|down|up|on|in|at|within) {_GROUND}|away(?! from)|off|across|along"
    rf"|(?:a few|a|one|two|three|several|a couple of) (?:\w+ )?(?:steps?|paces?|distance|met(?:er|re)s?)"
    rf"|in (?:a straight line|unison)|{_TO} (?:his|her|its|their) (?:own )?(?:left|right))(?![\w'-])"
)
_LINK = re.compile(r" *(?:[,(] *)?(?:(?:and|then) +)*")
_SLIGHT = re.compile(
    r"\b(?:slight\w*|briefly|momentarily|a (?:little|bit)|subtl\w+|marginally|somewhat|occasionally)\b"
)

_REST = r"(?:still|stationary|motionless|static|immobile|at rest|in (?:place|(?:the same|one) (?:place|spot|position)))"
_STILL = (
    rf"(?:(?:stand|stood|sit|sat|stay|remain|hold|keep|lie|rest)\w* (?:\w+ly )?(?:{_REST}|put|where it is)"
    r"|(?:still(?! \w)|stationary|motionless|immobile|at rest)|(?:does not|doesn't|did not|not) mov(?:e|ing)(?: at all)?"
    rf"(?= *(?:$|[^\w ])| (?:{_JOINS})\b))(?![\w-])"
)
# Predicates whose verb is the claim.
_WHOLE = [
    (re.compile(pattern), attribute, value)
    for pattern, attribute, value in (
        (r"(?:(?:speed\w*|sped) up|accelerat\w+|(?:pick\w* up|gain\w*|gather\w*) (?:speed|pace))\b", "speed", "faster"),
        (r"increas\w+ (?:its|his|her|in) (?:speed|pace)\b", "speed", "faster"),
        (r"(?:slow(?:s|ed|ing)?(?: down)?|decelerat\w+|los(?:es|ing|t) speed)\b(?! (?:the|an?|its|his|her)\b)", "speed", "slower"),
        (rf"(?:keep|maintain|hold)\w* an? {_STEADY}", "speed", "steady"),
        (rf"(?:approach\w*|near(?:s|ing)) {_VIEWER}|(?:get|draw)\w* (?:closer|nearer) to {_VIEWER}", "depth", "nearer"),
        (rf"reced\w+{_ENDS_BARE}|get\w* (?:farther|further)(?: away)? from {_VIEWER}", "depth", "farther"),
        (rf"(?:stop(?:s|ped|ping)?|halt(?:s|ed|ing)|paus(?:es|ed|ing)){_ENDS_BARE}|com\w+ to (?:a (?:\w+ )?(?:stop|halt)|rest)", "stops", "1"),
        (r"revers\w+ (?:its |his |her )?(?:direction|course)|(?:turn|doubl)\w+ back\b", "reversals", "1"),
    )
]  # fmt: skip
_DOORWAY = re.compile(
    rf"(?:(?P<enters>enter\w*|com\w+ in(?:to view)?)(?: {_PICTURE})? from"
    rf"|(?:exit\w*|leav\w+|go\w* out of view)(?: {_PICTURE})? (?:to|on|at|by|through|towards?))"
    rf" {_WHOSE}(?P<side>left|right|top|bottom){_EDGE}{_ENDS}"
)
_VERB = re.compile(
    r"(?:mak\w+|made) (?:its|his|her|their) way|(?P<steps>(?:tak\w+|took) (?:[\w-]+ ){1,3}?(?:steps?|strides?))\b"
    r"|continu\w+ (?:its|his|her) (?:path|way|movement|motion|journey)|(?:speed\w*|sped) up|[a-z]+\b"
)
_CAMERA_STILL = re.compile(rf"(?:(?:stay|remain|hold|keep)\w* (?:\w+ly )?)?(?:static|fixed(?! on))\b|{_STILL}")
_CAMERA_ZOOM = re.compile(r"zoom\w* (?:\w+ly |back )?(in|out)\b(?! and (?:in|out)\b)")
_CAMERA_MOVE = re.compile(
    rf"(?:pan|tilt|mov|track|shift|swing|sweep|drift|slid|turn|follow)\w*(?: (?:it|him|her|{_GROUND}))?(?![\w'-])"
)
_VALUES = {"upper": "up", "top": "up", "lower": "down", "bottom": "down"}


def mentions(text: str, predicate: Predicate) -> list[Mention]:
    lead = _BEFORE_VERB.match(text, predicate.verb_start)
    assert lead is not None  # The pattern matches the empty string.
    position = lead.end()
    if predicate.actor == "other" or position >= predicate.end:
        return []
    read = _camera if predicate.actor == "camera" else _entity
    found = list(read(text, position, predicate))
    return [
        replace(each, slight=bool(_SLIGHT.search(text, predicate.start, max(predicate.end, each.end))))
        for each in found
    ]


def _camera(text: str, position: int, predicate: Predicate) -> Iterator[Mention]:
    if match := _CAMERA_STILL.match(text, position):
        yield Mention("camera", "still", *match.span(), predicate, in_verb=True)
    elif match := _CAMERA_ZOOM.match(text, position):
        yield Mention("camera", f"zoom_{match[1]}", *match.span(), predicate, in_verb=True)
    elif match := _CAMERA_MOVE.match(text, position):
        for mention in _directions(text, match.end(), predicate, match[0], camera=True):
            if mention.attribute in {"horizontal", "vertical"}:
                yield replace(mention, attribute="camera")


def _entity(text: str, position: int, predicate: Predicate) -> Iterator[Mention]:
    if match := re.compile(_STILL).match(text, position):
        for axis in ("horizontal", "vertical", "depth"):
            yield Mention(axis, "none", *match.span(), predicate, match[0], in_verb=True)
        return
    if match := _DOORWAY.match(text, position):
        yield Mention("enters" if match["enters"] else "leaves", match["side"], *match.span(), predicate, in_verb=True)
        return
    for pattern, attribute, value in _WHOLE:
        if match := pattern.match(text, position):
            yield Mention(attribute, value, *match.span(), predicate, in_verb=True)
            yield from _directions(text, match.end(), predicate, match[0])
            return
    match = _VERB.match(text, position)
    if not match or not (" " in match[0] or match[0] in known.TRAVEL | known.SHORT_TRAVEL):
        return
    verb, end = match[0], match.end()
    if verb in known.CARRIED_BY and (carried := re.compile(rf" (?:{_GROUND}|(?:his|her) {_NOUN})").match(text, end)):
        end = carried.end()
    short = bool(match["steps"]) or verb in known.SHORT_TRAVEL
    found = [replace(each, short=short) for each in _directions(text, end, predicate, verb)]
    if verb in known.RISING | known.FALLING:
        # A body also rises and falls on the spot, and "falls behind" or "drops the ball" is no descent.
        said = next((each for each in found if each.attribute == "vertical"), None)
        found = [each for each in found if each is not said]
        if said or found or re.compile(_ENDS_BARE).match(text, end):
            value = "up" if verb in known.RISING else "down"
            span = (position, said.end if said else end)
            found.insert(0, Mention("vertical", value, *span, predicate, verb, in_verb=True, short=True))
    if not predicate.after_part or (verb not in {"moving", "going", "shifting"} | known.RISING | known.FALLING):
        yield from found


def _directions(text: str, position: int, predicate: Predicate, verb: str, camera: bool = False) -> Iterator[Mention]:
    """The run of directions after a verb, which may cross a comma or an "and": "up and to the left"."""
    while link := _LINK.match(text, position):
        position = link.end()
        to_and_fro = _TO_AND_FRO.match(text, position)
        if to_and_fro and len({word in "leftright" for word in re.findall("left|right|up|down", to_and_fro[0])}) == 1:
            return
        match = next(filter(None, (pattern.match(text, position) for pattern in _DIRECTIONS)), None)
        if camera and not match:
            match = re.compile(r"(?P<side>right)\b|(?P<row>up|down)\b").match(text, position)
        if match:
            in_picture = bool(
                re.compile(rf"\b{_PICTURE}\b").search(text, predicate.verb_start, max(predicate.end, match.end()))
            )
            for attribute, value in _values(match):
                yield Mention(attribute, value, *match.span(), predicate, verb, in_picture=in_picture)
        elif not (match := _FILLER.match(text, position)):
            return
        position = match.end()


def _values(match: re.Match[str]) -> Iterator[tuple[str, str]]:
    groups = {name: value for name, value in match.groupdict().items() if value}
    side = groups.get("side") or groups.get("side2")
    # "From the top left to the bottom left" travels along one axis only.
    origin = re.split(rf"\b{_TO} ", match[0])[0] if match[0].startswith("from ") and " to" in match[0] else ""
    if side and side not in origin:
        yield "horizontal", side
    if "row" in groups:
        value = _VALUES.get(groups["row"], groups["row"])
        if not any(_VALUES[word] == value for word in re.findall("upper|top|lower|bottom", origin)):
            yield "vertical", value
    for name in groups.keys() & {"nearer", "farther"}:
        yield "depth", name
    for name in groups.keys() & {"faster", "slower", "steady"}:
        yield "speed", name
