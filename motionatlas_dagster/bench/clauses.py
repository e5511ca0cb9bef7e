"""A caption as short clauses in time order, each of which can be read alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce

from motionatlas_dagster.bench.topics import topics_of
from motionatlas_dagster.facts.attribute import times
from motionatlas_dagster.language.claims import subject_of
from motionatlas_dagster.language.claims.words import ONE_MOVE, TRAVEL
from motionatlas_dagster.language.sentences import split_sentences
from motionatlas_dagster.language.subject import opening

SUBJECT = "the object"
"""Stands for the entity everywhere, so that two names for it agree and equal clauses share a cached reply."""

_CLIP = r"the (?:clip|video|scene|shot|sequence)"
_OF_CLIP = rf"(?: (?:of|in) {_CLIP})?"
_LATER = (
    r"then|next(?! to)|after(?:wards?| (?:that|this|which|a (?:while|moment|pause)))|(?:a (?:\w+ )?|\w+ )?later(?: on)?"
    r"|subsequently|thereafter|(?:soon|shortly)(?: after\w*)?|following (?:that|this)|from (?:there|then on)|now"
    r"|having done \w+|finally|eventually|last(?:ly| of all|(?=,| it))|ultimately|at last"
    rf"|(?:in|at|by|towards?|near) the (?:very )?(?:end|close|finish){_OF_CLIP}"
    r"|to (?:finish|end|close|conclude)(?: with| off)?|in (?:closing|conclusion)"
    rf"|(?:in|for|during|as) (?:the|its|a) (?:last|final|second|next|closing|remaining) \w+{_OF_CLIP}"
    rf"|for the (?:rest|remainder)(?: of the \w+)?|(?:as|when|before|by the time) {_CLIP} (?:ends|closes|finishes)"
    rf"|{_CLIP} (?:ends|closes|finishes) (?:as|with|when|while)|late{_OF_CLIP}"
)
_EARLY = (
    rf"(?:at )?first(?:ly| of all)?|initially|early(?: on)?{_OF_CLIP}|to (?:begin|start)(?: with| off)?"
    rf"|(?:in|at) the (?:very )?(?:start|beginning|outset){_OF_CLIP}"
    rf"|(?:in|for|during) the (?:first|opening) \w+{_OF_CLIP}|(?:as|when) {_CLIP} (?:opens|begins|starts)"
    rf"|{_CLIP} (?:opens|begins|starts) (?:as|with|when|while)"
)
_ALWAYS = (
    r"meanwhile|in all|overall|altogether|(?:throughout|during|over|for)(?: the (?:whole |entire )?\w+)?(?=,| the| it)"
    r"|(?:the whole|all the) (?:time|way|while)|all along|from (?:start|beginning|first) to (?:finish|end|last)"
)
_PRONOUN = r"it|he|she|they"
_CUT = re.compile(
    rf"\s*;\s*|(?:,? (?:and|but) |, )(?=(?:{_LATER})\b)|,? (?=before \w+ing\b)|,? (?:while|as|and) (?=the camera)",
    re.IGNORECASE,
)
_OPENER = re.compile(
    rf"^(?:(?:and|but) )?(?:(?P<later>{_LATER}|before(?= \w+ing))|(?P<early>{_EARLY})|{_ALWAYS})\b,?\s*", re.IGNORECASE
)
_AFTER_SUBJECT = re.compile(
    rf"(?<={SUBJECT} )(?:(?P<later>then|next|later|finally|eventually|subsequently)|first|initially) ", re.IGNORECASE
)
_HAS_SUBJECT = re.compile(rf"(?:the|an?|its|his|her|their|there|one|both|{_PRONOUN})\b", re.IGNORECASE)
_LIES = re.compile(r"\b(?:is|was|sits|stands|lies|hangs)(?: \w+(?<!ing))? (?:on|at|in|near) the\b")
_PATH = re.compile(r"\bfrom (?:the )?(left|right)(?:-hand)?(?: side| edge)? (?:\w+ )?to (?:the )?(?!\1)(left|right)\b")
_NEXT_VERB = re.compile(
    rf"(?:,? and |, )(?=(?:{TRAVEL}|{ONE_MOVE})(?<=s)"
    r"|(?:turns|stops|sets off|stays|ends up|speeds up|slows|is hidden)\b)"
    r"|,? while (?=(?:coming|getting|moving|travelling) )"
)
_BREAKS = re.compile(r"\b(?:turns (?:back|a?round)|stops|to a (?:stop|halt)|sets off)\b")
"""In a row of verbs, what comes after one of these comes later. Other verbs may hold at once."""
_PLAINER = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"\b(?:comes|gets|draws|is (?:coming|getting)) (?:closer|nearer)\b(?! to)", "moves toward the camera"),
        (r"\b(?:gets|is getting) f[au]rther away\b(?! from)", "moves away from the camera"),
        (r"\bsets off(?=(?: \w+ly)? (?:to|towards?|up|down)\b)", "moves"),
        (r"\bis hidden(?= for|\.)", "is hidden behind something"),
        (r"(?<=^The camera )closes in\b", "zooms in"),
        (r"(?<=^The camera )widens its view", "zooms out"),
    )
]
"""Common phrases from which the model does not infer the plain one."""
_COMMON = re.compile(
    r"the|an?|of|to|[io]n|at|its?|is|are|and|f?or|with|from|by|as|his|her|their|object|s|does|do|how|wh\w+|he|she|th(?:is|at)|all"
)


@dataclass(frozen=True)
class Clause:
    text: str
    phase: int
    """How many words like "then" came before it."""
    timed: bool
    """It is said of one stretch of the clip."""
    topics: frozenset[str]
    stems: frozenset[str]


@lru_cache(maxsize=256)
def clauses_of(caption: str, subject: str) -> tuple[Clause, ...]:
    """A caption that never uses the question's name for the entity is taken to mean it by its own first subject."""
    is_named = with_plain_subject(caption, subject) != with_plain_subject(caption, "")
    name = subject if is_named else subject_of(caption)
    clauses: dict[tuple[str, int], Clause] = {}
    phase = 0
    for sentence in split_sentences(caption):
        doer = SUBJECT
        for number, part in enumerate(filter(None, _CUT.split(sentence))):
            opener = _OPENER.match(part)
            text = part[opener.end() :] if opener else part
            if number and not _HAS_SUBJECT.match(text):
                text = f"{doer} {'is ' if re.match('[a-z]+ing ', text) else ''}{text}"
            text = _PATH.sub(r"to the \2", with_plain_subject(text, name)).rstrip(".,") + "."
            doer = "the camera" if text.startswith("The camera") else SUBJECT
            if inner := _AFTER_SUBJECT.search(text):
                text = text[: inner.start()] + text[inner.end() :]
            later = any(found and found["later"] for found in (opener, inner))
            timed = later or bool(inner or (opener and opener["early"]))
            if timed and "side" in topics_of(text):
                # "At first it is on the left" says where it starts, and nothing of its travel.
                text = _LIES.sub(f"{'ends up' if later else 'starts'} on the", text)
            phase += later and bool(clauses)
            for each, follows in _predicates(text):
                phase, timed = phase + follows, timed or follows
                clauses.setdefault((each, phase), Clause(each, phase, timed, topics_of(each), stems_of(each)))
    return tuple(clauses.values())


def _predicates(text: str) -> Iterator[tuple[str, bool]]:
    """A sentence for each verb of the entity, with whether it comes after the one before."""
    doer = opening(SUBJECT)
    first, *others = _NEXT_VERB.split(text.removesuffix(".")) if text.startswith(f"{doer} ") else [text[:-1]]
    said = [first, *(f"{doer} {'is ' * bool(re.match('[a-z]+ing ', other))}{other}" for other in others)]
    for before, each in zip(["", *said], said, strict=False):
        follows = bool(before and _BREAKS.search(f"{before} {each}")) and not topics_of(each) & {"end", "exit"}
        yield reduce(lambda words, plainer: plainer[0].sub(plainer[1], words), _PLAINER, f"{each}."), follows


def counted(clauses: tuple[Clause, ...]) -> tuple[Clause, ...]:
    """For a question of how often: "it stops" and "it stops again" become "it stops twice"."""
    for topic, verb in (("stop", "stops"), ("turn", "turns back")):
        own = [clause for clause in clauses if topic in clause.topics and clause.text.startswith(opening(SUBJECT))]
        again = sum(clause.text.endswith(" again.") for clause in own)
        if again and not any("count" in clause.topics for clause in own):
            text = f"{opening(SUBJECT)} {verb} {times(str(again + 1))}."
            clauses = (Clause(text, 0, False, topics_of(text), stems_of(text)), *(c for c in clauses if c not in own))
    return clauses


def with_plain_subject(text: str, name: str) -> str:
    """For "the brown dog", also "a brown dog" and "the dog"; but "a dog" and "the white dog" may be another."""
    if bare := re.sub(r"^(?:the|an?) ", "", name.strip(), flags=re.IGNORECASE):
        whole = re.sub(r"\b(?:the|an?)\b", "(?:the|an?)", re.escape(bare))
        head = re.escape(re.split(r" (?:in|with|on|at|wearing) ", bare)[0].split()[-1])
        text = re.sub(rf"\b(?:(?:the|an?|this) {whole}|the (?:{head}|subject))\b", SUBJECT, text, flags=re.IGNORECASE)
    text = re.sub(rf"^(?:{_PRONOUN})\b(?!')", SUBJECT, text, flags=re.IGNORECASE)
    return text[:1].upper() + text[1:]


def stems_of(text: str) -> frozenset[str]:
    words = (word for word in re.findall(r"\w+", text.lower()) if not _COMMON.fullmatch(word))
    return frozenset(re.sub(r"(\w)\1?(?:ing|ed|es|s|e)?$", r"\1", word) for word in words)
