"""The few clauses of a caption that could answer a question, so that an entailment model need not read the rest.

Word lists here only find what a clause is about. Which value it states is left to the model.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from motionatlas_dagster.bench.checklist import Mcq
from motionatlas_dagster.engine.claims import subject_of
from motionatlas_dagster.engine.sentences import split_sentences

SUBJECT = "the object"
"""Stands for the entity in premises and hypotheses, so two names for it agree and equal clauses share a cached reply."""
MOST_PASSAGES = 4

_LATER = (
    r"then|next|after(?:wards?| (?:that|this|which|a (?:while|moment|pause)))|(?:a (?:\w+ )?)?later(?: on)?|subsequently"
    r"|thereafter|soon|following (?:that|this)|from there|finally|eventually|last(?:ly)?(?: of all)?|ultimately|at last"
    r"|(?:in|at|by|towards?|near) the (?:very )?(?:end|close|finish)|to (?:finish|end|close|conclude)(?: with| off)?"
    r"|(?:in|for|during) the (?:last|final|second|next|closing) \w+"
)
_EARLY = (
    r"(?:at )?first(?: of all)?|initially|early on|to (?:begin|start)(?: with| off)?"
    r"|(?:in|at) the (?:very )?(?:start|beginning|outset)|(?:in|for|during) the (?:first|opening) \w+"
)
_PRONOUN = r"it|he|she|they"
_CUT = re.compile(
    rf"\s*;\s*|(?:,? (?:and|but) |, )(?=(?:{_LATER})\b)|(?<!\bit) (?=before \w+ing\b)|,? (?:while|whilst|as|and) (?=the camera)",
    re.IGNORECASE,
)
_OPENER = re.compile(
    rf"^(?:(?:and|but) )?(?:(?P<later>{_LATER}|before(?= \w+ing))|(?P<early>{_EARLY})|meanwhile|throughout|in all)\b"
    r"(?! (?:to|the (?:clip|video|scene)|of)\b),?\s*",
    re.IGNORECASE,
)
_AFTER_SUBJECT = re.compile(rf"(?<={SUBJECT} )(?:(?P<later>then|next|later|finally|eventually)|first|initially) ")
_HAS_SUBJECT = re.compile(rf"(?:the|an?|its|his|her|their|there|one|both|{_PRONOUN})\b", re.IGNORECASE)
_TOPICS = {
    name: re.compile(rf"\b(?:{words})\b")
    for name, words in {
        "side": r"left\w*|right\w*|sideways|across|horizontal\w*|lateral\w*|east\w*|west\w*|middle|cent(?:re|er|ral)\w*",
        "height": r"(?<!speeds )(?<!ends )(?<!picks )(?<!speeding )(?<!winds )up|(?<!slows )(?<!slowing )down|(?:up|down|sky)wards?"
        r"|ris(?:e|es|ing)|rose|f[ae]ll\w*|climb\w*|[ad]e?scen[dt]\w*|sink\w*|sank|drop\w*|lift\w*|high\w*r|lower\w*|top"
        r"|bottom|height|altitude|vertical\w*|soar\w*|plung\w*|div(?:es|ing)|dip\w*",
        "distance": r"clos(?:er|es in)|near(?:er|s|ing)|f[au]rther|away|approach\w*|reced\w*|retreat\w*|distan\w+|viewer"
        r"|(?:towards?|from) (?:the camera|us)|larger|bigger|smaller|shrink\w*|grow\w*|loom\w*|foreground|withdraw\w*",
        "speed": r"speed\w*|sped|pace|fast\w*|slow\w*|quick\w*|[ad]e?c+elerat\w+|stead\w+|constant\w*|velocity|rate|tempo"
        r"|momentum|brak\w+|rapid\w*|uniform\w*|evenly",
        "rest": r"still|stationary|motionless|static|immobile|unmoving|in place|rests?|resting|stays? put|spot|wait\w*|idle\w*"
        r"|(?:not|never|without) (?:mov|budg|stir)\w+|standstill|stop\w*|halt\w*|paus\w+|freez\w+|fixed|where it is",
        "stop": r"stop\w*|halt\w*|paus\w+|standstill|to (?:a )?rest",
        "turn": r"revers\w+|turn\w*|doubl\w+ back|back and forth|chang\w+ (?:of )?(?:direction|course)|about-\w+|u-turns?",
        "count": r"once|twice|thrice|times|never|occasions?|single|(?:one|two|three|four|five) (?:time|stop|halt|pause|rever|turn)\w*",
        "cover": r"hid\w+|behind|obscur\w+|occlu\w+|conceal\w*|cover\w*|block\w*|(?:out of|from) sight|plain view|visible",
        "enter": r"enter\w*|entr\w+|(?:comes?|coming|came) in\w*|into (?:the )?(?:view|sight|shot|frame|picture)|appears? (?:at|on|from)"
        r"|arriv\w+ from|emerg\w+",
        "exit": r"exit\w*|leav(?:es|ing)|depart\w*|out of (?:the )?(?:view|sight|shot|frame|picture)|off-?screen|disappear\w*|vanish\w*",
        "start": r"(?:start|begin|beg[au]n)\w*(?! (?:to|by|\w+ing)\b)|sets? (?:out|off)|outset|initial|open(?:s|ing)",
        "end": r"(?:ends?|ended|ending|finish\w*)(?! (?:by|up \w+ing)\b)|winds up|final|last seen",
        "camera": r"(?<!wards the )(?<!ward the )(?<!from the )(?<!to the )(?<!ches the )(?<!ching the )(?<!ars the )(?:camera\w*|lens)"
        r"|pan(?:s|ned|ning)?|zoom\w*|viewpoint|framing|tripod|^the (?:view|shot|frame)",
    }.items()
}  # fmt: skip
# "It starts on the left" names a side, yet says nothing of which way it travels.
_PLACES = frozenset({"enter", "exit", "start", "end"})
_TRAVELS = re.compile(
    r"\b(?:mov|travel|head|go|walk|run|driv|roll|slid|glid|drift|fl[yi])(?:e|s|es|ing|ed)?\b|wards?\b"
)
_DESCRIBES = re.compile(r"\b(?:is|are|was|were|has|have|looks?|seems?|can be|appears to be)\b(?! \w+ing\b)")
_COMMON = frozenset(
    "the a an of to in on at it its is are and or for with from by as his her their object this that all while".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Passage:
    text: str
    phase: int
    """How many words like "then" came before it."""
    timed: bool
    """It is said of one stretch of the clip."""
    topics: frozenset[str]
    words: frozenset[str]


def topics_of(text: str) -> frozenset[str]:
    return frozenset(name for name, pattern in _TOPICS.items() if pattern.search(text.lower()))


def with_plain_subject(text: str, *names: str) -> str:
    for name in filter(None, names):
        bare = re.sub(r"^(?:the|an?) ", "", name, flags=re.IGNORECASE)
        text = re.sub(rf"\b(?:the|an?|this) {re.escape(bare)}\b", SUBJECT, text, flags=re.IGNORECASE)
    text = re.sub(rf"^(?:{_PRONOUN})\b(?!')", SUBJECT, text, flags=re.IGNORECASE)
    return text[:1].upper() + text[1:]


def passages_for(caption: str, mcq: Mcq, statements: list[str]) -> list[Passage]:
    """Likeliest first: those on the question's topic, nearest to its moment, then other clauses that tell of an action."""
    passages = _passages(caption, mcq.subject)
    each = [topics_of(statement) for statement in statements]
    asked, shared = frozenset().union(*each), frozenset.intersection(*each)
    words = frozenset().union(*map(_words, statements))
    last_phase = passages[-1].phase if passages else 0
    moment = None if mcq.event_id is None or (mcq.event_count or 0) < 2 else mcq.event_id / ((mcq.event_count or 0) - 1)
    ranked = []
    for position, passage in enumerate(passages):
        topics = passage.topics
        if ("camera" in topics) != ("camera" in asked) and ("camera" not in asked or "camera" in shared):
            continue
        if topics & _PLACES and not topics & _PLACES & asked and not _TRAVELS.search(passage.text) and asked & {"side"}:
            continue
        match = 2 * len(topics & shared) + len(topics & asked) + len(passage.words & words) / 4
        if not match and (topics or _DESCRIBES.search(passage.text)):
            continue
        distance = 0.0 if moment is None else abs(passage.phase - moment * last_phase)
        if last_phase and distance == last_phase and "camera" not in topics and moment:
            continue
        aside = len(topics & (_PLACES | {"count", "cover"}) - asked)
        late = -position if moment and moment > 0.5 and not last_phase else position
        rank = (bool(aside), distance, match < 1, 0 if moment is not None else -match, late)
        ranked.append((rank, passage))
    return [passage for _, passage in sorted(ranked, key=lambda pair: pair[0])[:MOST_PASSAGES]]


@lru_cache(maxsize=256)
def _passages(caption: str, subject: str) -> list[Passage]:
    names, phase = (subject, subject_of(caption)), 0
    passages: dict[tuple[str, int], Passage] = {}
    for sentence in split_sentences(caption):
        doer = SUBJECT
        for number, clause in enumerate(filter(None, _CUT.split(sentence))):
            opener = _OPENER.match(clause)
            text = clause[opener.end() :] if opener else clause
            if number and not _HAS_SUBJECT.match(text):
                text = f"{doer} {'is ' * bool(re.match(r'[a-z]+ing ', text))}{text}"
            text = with_plain_subject(text, *names).rstrip(".,") + "."
            doer = "the camera" if text.startswith("The camera") else SUBJECT
            inner = _AFTER_SUBJECT.search(text[:1].lower() + text[1:])
            if inner:
                text = text[: inner.start()] + text[inner.end() :]
            phase += bool(passages) and any(found and found["later"] for found in (opener, inner))
            timed = bool(inner or (opener and (opener["later"] or opener["early"])))
            topics = topics_of(text)
            # "At first it is on the left" and "it starts on the left" say the same.
            if opener and timed and _DESCRIBES.search(text) and "side" in topics and not _TRAVELS.search(text):
                text, topics = (
                    f"{opener[0]}{text[0].lower()}{text[1:]}",
                    topics | {"end" if opener["later"] else "start"},
                )
            passages.setdefault((text, phase), Passage(text, phase, timed, topics, _words(text)))
    return list(passages.values())


def _words(text: str) -> frozenset[str]:
    return frozenset(
        re.sub(r"(?:ing|ed|es|s|e)$", "", word) for word in re.findall(r"\w+", text.lower()) if word not in _COMMON
    )
