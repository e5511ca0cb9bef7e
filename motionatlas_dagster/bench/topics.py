"""What a clause is about. These word lists name the matter only; which value a clause states is left to a model."""

import re

_WORDS = {
    "side": (
        r"left\w*|right\w*|sideways|across|horizontal\w*|lateral\w*|east\w*|west\w*|mid(?:dle|way)?|cent(?:re|er|ral)\w*"
    ),
    "height": (
        r"(?<!speeds )(?<!ends )(?<!picks )(?<!speeding )(?<!winds )(?<!takes )up|(?<!slows )(?<!slowing )down"
        r"|(?:up|down|sky)wards?|ris(?:e|es|ing)|rose|f[ae]ll\w*|climb\w*|[ad]e?scen[dt]\w*|sink\w*|sank|drop\w*"
        r"|lift\w*|higher|lower\w*|top|bottom|height|altitude|vertical\w*|soar\w*|plung\w*|div(?:es|ing)|dip\w*"
    ),
    "distance": (
        r"clos(?:er|es in)|near(?:er|s|ing)|(?:draws?|drawing|comes?) (?:near|close)|f[au]rther|away|approach\w*"
        r"|reced\w*|retreat\w*|distan\w+|viewer|(?:towards?|from|on|at|for|to) (?:the (?:camera|lens)|us)|larger"
        r"|bigger|smaller|shrink\w*|grow\w*|loom\w*|foreground|withdraw\w*"
    ),
    "speed": (
        r"speed\w*|sped|pace|fast\w*|slow\w*|quick\w*|[ad]e?c+elerat\w+|stead\w+|constant\w*|velocity|rate|tempo"
        r"|momentum|brak\w+|rapid\w*|uniform\w*|evenly|eas(?:es|ing)|hurr\w+|hasten\w*"
    ),
    "rest": (
        r"still|stationary|motionless|static|immobile|unmoving|in place|rests?(?! of)|resting|stays? put|spot|wait\w*"
        r"|idle\w*|(?:not|never|without|no) (?:\w+ )?(?:mov|budg|stir|motion)\w*|standstill|stop\w*|halt\w*|paus\w+"
        r"|freez\w+|fixed|locked|where it is|(?:hold|keep)\w* (?:its |his |her )?(?:position|place|ground)"
    ),
    "stop": r"stop\w*|halt\w*|paus\w+|standstill|to (?:a )?rest",
    "turn": r"revers\w+|turn\w*|doubl\w+ back|back and forth|direction|course|about-\w+|u-turns?",
    "count": r"once|twice|thrice|times|never|occasions?|single|(?:one|two|three|four|five) (?:time|stop|halt|pause)s?",
    "cover": (
        r"hid\w+|behind|obscur\w+|occlu\w+|conceal\w*|cover\w*|block\w* (?:it|the)|(?:out of|from) sight|plain view"
        r"|from view|visible"
    ),
    "enter": (
        r"enter\w*|entr\w+|(?:comes?|coming|came) in|into (?:the )?(?:view|sight|shot|frame|picture|scene)"
        r"|appears? (?:at|on|from)|arriv\w+|(?<!re-)emerg\w+|shows? up"
    ),
    "exit": (
        r"exit\w*|leav(?:es|ing)|depart\w*|out of (?:the )?(?:view|sight|shot|frame|picture|scene)|off-?screen"
        r"|disappear\w*|vanish\w*"
    ),
    "start": (
        r"(?:start|begin|beg[au]n)\w*(?! (?:to|by|\w+ing)\b)|sets? (?:out|off)|outset|initial|opening"
        r"|first (?:seen|see|find|found|appears)"
    ),
    "end": r"(?:ends?|ended|ending|finish\w*)(?! (?:by|up \w+ing)\b)|winds up|final|last (?:seen|see)|comes to lie",
}
_PATTERNS = {name: re.compile(rf"\b(?:{words})\b") for name, words in _WORDS.items()}
_CAMERA = re.compile(
    r"\b(?:camera\w*|lens|pan(?:s|ned|ning)?|zoom\w*|viewpoint|framing|tripod|point of view)\b"
    r"|^(?:the|our) (?:view|shot|frame|perspective)\b|^the picture (?!is|has|looks)"
)
# In "it approaches the camera", the camera is a landmark.
_LANDMARK = re.compile(
    r"\b(?:towards?|from|to|on|at|for|past|of|approach\w+|near\w*|fac\w+|closer) the (?:camera|lens)"
)

_PARTS = {
    "arm": r"(?:arm|hand|palm|finger|fist|wrist|elbow|shoulder|wing)s?",
    "leg": r"(?:leg|knee|paw|toe|heel|ankle|foreleg)s?|foot|feet|hoof|hooves",
    "head": r"head|face|chin|neck|nose|gaze|eyes|mouth|ears?",
    "tail": r"tail",
}
PART = "|".join(_PARTS.values())
_NAMED_PART = re.compile(rf"\b(?:its|his|her|their|both|one|an?|the|s|left|right) (?:\w+ ){{0,2}}?({PART})\b")

PLACES = frozenset({"enter", "exit", "start", "end"})


def topics_of(text: str) -> frozenset[str]:
    text = text.lower()
    camera = {"camera"} if _CAMERA.search(_LANDMARK.sub("", text)) else set()
    return frozenset(camera | {name for name, pattern in _PATTERNS.items() if pattern.search(text)})


def parts_of(text: str) -> frozenset[str]:
    """The groups of body parts that a text names. Only after a word like "its", since one also heads and faces."""
    named = _NAMED_PART.findall(text.lower())
    return frozenset(group for group, words in _PARTS.items() if any(re.fullmatch(words, word) for word in named))
