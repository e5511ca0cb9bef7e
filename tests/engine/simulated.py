"""A simulated model for the engine. It sees nothing, and plants one conflict and one wrong direction in every event.

Every answer is a function of the request and its cache key, so a rerun gets the same ones.
"""

import re

DISTRACTOR = "It holds up a blank card."
AGREED = "It wobbles gently."
OWN_SIDE = "It raises its left arm."
WRONG_WAY = "It travels to the left."
"""Wrong for the entities of `clips.write_source`, which travel right."""


def answer(seen):
    return ANSWERS[seen.schema_name](seen)


def timeline(seen):
    measured = re.search(r"pace at: (.*)", seen.prompt)
    starts = [0, *map(float, re.findall(r"[\d.]+(?= s)", measured[1]) if measured else ())]
    return {"events": [{"motion": "moves", "starts_at": start} for start in starts]}


def event_caption(seen):
    card = f"It holds up card {int(seen.key[:8], 16)}."
    return {"subject": "the toy", "caption": f"{AGREED} {card} {WRONG_WAY} {OWN_SIDE}"}


def comparison(seen):
    first, second = (
        re.findall(r"\S[^.]*\.", re.search(rf"<{name}>(.*)</{name}>", seen.prompt, re.DOTALL)[1])
        for name in ("first", "second")
    )
    pairs = list(zip(first, second, strict=True))
    conflict = {"aspect": "parts", "question": "Which card?", "distractor": DISTRACTOR, "after_statement": 1}
    return {
        "statements": [{"text": a, "aspect": "state", "said_by": "both"} for a, b in pairs if a == b],
        "conflicts": [conflict | {"first": a, "second": b} for a, b in pairs if a != b],
    }


def options_of(seen):
    return {text: letter for letter, text in re.findall(r"^([ABC])\. (.*)$", seen.prompt, re.MULTILINE)}


def choice(seen):
    """The claim that sorts first, and never the distractor."""
    options = options_of(seen)
    return {"seen": "A card.", "choice": options[min(text for text in options if text != DISTRACTOR)]}


def narrative(seen):
    facts = re.findall(r"^\[(\d+)\] (.*?)(?: \(measured\))?$", seen.prompt, re.MULTILINE)
    sentences = [{"facts": [], "text": "A toy is on a patterned floor.", "starts_paragraph": True}]
    for number, text in facts:
        sentences.append(
            {"facts": [int(number)], "text": f"Then {text[0].lower()}{text[1:]}", "starts_paragraph": False}
        )
    return {"sentences": sentences}


ANSWERS = {
    "Timeline": timeline,
    "EventCaption": event_caption,
    "GlobalCaption": lambda seen: {"caption": "A toy crosses a patterned floor."},
    "Comparison": comparison,
    "Choice": choice,
    "Narrative": narrative,
}
