"""What a caption calls its entity."""

import re

from motionatlas_dagster.engine.tables import EntityRow

UNNAMED = "the subject"
MOST_WORDS = 4
ENDS_A_NAME = re.compile(
    r"[.,;:!?(\n]|\b(?:in|on|at|with|of|by|near|next|under|over|from|to|that|which|who|is|are|has|was|dressed|parked)\b"
    r"|(?<=\w )(?!racing|building|ring|string|swing|wing|king)\w+ing\b"
)
PICTURE_OF = re.compile(r"^.*?\b(?:picture|photo|photograph|image|close-up|shot|view|video) of (?:an? |the )?")


def named(entity: EntityRow) -> str:
    """From the dataset's own label; empty where it has none."""
    label = " ".join(re.sub(r"\(.*?\)", "", entity.label.replace("_", " ")).split())
    return label and "the " + re.sub(r"^(?:the|an?) ", "", label, flags=re.IGNORECASE)


def noun_phrase(reply: str) -> str:
    """The name at the start of a small model's answer: "silver car parked on a road" gives "the silver car"."""
    words = ENDS_A_NAME.split(PICTURE_OF.sub("", reply.strip().lower()), maxsplit=1)[0].split()
    return f"the {' '.join(words)}" if 0 < len(words) <= MOST_WORDS and words[-1] != "and" else UNNAMED


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]


def again(subject: str) -> str:
    """What to call it once it has been named."""
    noun = subject.rpartition(" ")[2].lower()
    return f"the {noun}" if len(subject.split()) <= MOST_WORDS + 1 and not ENDS_A_NAME.search(subject) else subject
