"""What a caption calls its entity."""

import re

UNNAMED = "the subject"
MOST_WORDS = 4
ENDS_A_NAME = re.compile(
    r"[.,;:!?(\n]|\b(?:in|on|at|with|of|by|near|next|under|over|from|to|that|which|who|is|are|has|was|dressed|parked)\b"
    r"|(?<=\w )(?!racing|building|ring|string|swing|wing|king)\w+ing\b"
)
COLOUR = "black|white|gr[ae]y|silver|brown|red|orange|yellow|gold|green|blue|purple|pink"
PERSON = re.compile(
    r"(?:\w*m[ae]n|\w*person|people|\w*boy|\w*girl|child(?:ren)?|kid|baby|toddler|teen(?:ager)?|adult|lady|guy|couple|pedestrian"
    r"|athlete|player|runner|sprinter|jogger|walker|hiker|climber|jumper|swimmer|diver|\w*surfer|skier|skater|\w+boarder"
    r"|rower|kayaker|rider|biker|driver|jockey|gymnast|acrobat|\w*dancer|ballerina|golfer|wrestler|fencer"
    r"|goalkeeper|referee|worker|farmer|soldier|officer|chef|waiter|doctor|nurse|teacher|student|singer|musician"
    r"|performer|actor|actress|\w{3,}ist|passenger|shopper|spectator|\w*mother|\w*father|bride|groom)s?"
    r"(?<!caiman)(?<!ottoman)"
)
FLOURISHES = ("bustling", "serene", "cozy", "vibrant", "mystical", "futuristic", "beautiful", "peaceful")
PICTURE_OF = re.compile(r"^.*?\b(?:picture|photo|photograph|image|close-up|shot|view|video) of (?:an? |the )?")


def named(label: str) -> str:
    """From the dataset's own label; empty where it has none."""
    label = " ".join(re.sub(r"\(.*?\)", "", label.replace("_", " ")).split())
    return label and "the " + re.sub(r"^(?:the|an?) ", "", label, flags=re.IGNORECASE)


def noun_phrase(reply: str) -> str:
    """The name at the start of a small model's answer: "silver car parked on a road" gives "the silver car"."""
    words = ENDS_A_NAME.split(PICTURE_OF.sub("", reply.strip().lower()), maxsplit=1)[0].split()
    return f"the {' '.join(words)}" if 0 < len(words) <= MOST_WORDS and words[-1] != "and" else UNNAMED


def place_named(reply: str) -> list[str]:
    """The words of a place's name, where the reply holds all of it and no more: " bustling city street." gives two."""
    found = re.match(r"(?:n )?([a-z' -]+)\.", reply.strip().lower())
    words = [word for word in found[1].split() if word not in FLOURISHES] if found else []
    return words if len(words) < MOST_WORDS else []


def noun_of(subject: str) -> str:
    """The word for what it is: "the black dog on the left" gives "dog"."""
    return (ENDS_A_NAME.split(subject.lower(), maxsplit=1)[0].split() or [""])[-1]


def is_person(subject: str) -> bool:
    """Whether the subject's noun names a person or people: "the skier", but not "the scooter"."""
    return bool(PERSON.fullmatch(noun_of(subject)))


def takes_a_colour(subject: str) -> bool:
    """A plain noun for a thing or an animal. A colour before a word for a person would be read as their skin's."""
    return subject != UNNAMED and len(subject.split()) == 2 and not is_person(subject)


def colour_named(reply: str) -> str:
    found = re.match(rf"\s*((?:{COLOUR})(?: and (?:{COLOUR}))?)\b", reply.lower())
    return found[1] if found else ""


def without_colour(name: str) -> str:
    """A last word is the noun, as in "orange"."""
    return re.sub(rf"\b(?:(?:{COLOUR})(?: and)? )+", "", name)


def with_article(words: str) -> str:
    return f"a{'n' * words.startswith(tuple('aeiou'))} {words}"


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]


def again(subject: str) -> str:
    """What to call it once it has been named."""
    noun = subject.rpartition(" ")[2].lower()
    return f"the {noun}" if len(subject.split()) <= MOST_WORDS + 1 and not ENDS_A_NAME.search(subject) else subject
