"""One name for each entity that tells it from the others, and where a text uses those names."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from motionatlas_dagster.language.subject import COLOUR, UNNAMED, again, is_person, noun_of
from motionatlas_dagster.language.vocabulary import KIND_OF, PERSON

AT_ONCE_SECONDS = 0.3
"""Those that appear within this time of the first one are there from the start."""
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_GOES_ON = r"(?! (?:in|with|who|that|wearing)\b)"


@dataclass(frozen=True)
class Looks:
    name: str
    """What it would be called on its own, such as "the dog"."""
    start_time: float = 0.0
    start_x: float = 0.5
    colours: Sequence[str] = ("",)
    """The one by which it could be called, which may be empty, and then its others."""
    top_colours: Sequence[str] = ("",)
    """Of a person's top."""
    starts_at_edge: bool = True
    """A track that begins elsewhere may be of something that was in view all along."""


@dataclass(frozen=True)
class Mention:
    entity_id: str
    start: int
    end: int


def at_edge(box: Sequence[float]) -> bool:
    """The box is xyxy, in shares of the picture's width and height."""
    return bool(min(box[0], box[1], 1 - box[2], 1 - box[3]) < 0.02)


def told_apart(looks: Mapping[str, Looks]) -> dict[str, str]:
    """By entity id. Namesakes are told apart by a colour that only one has, or else by where or when they start."""
    names: dict[str, str] = {}
    kin: dict[str, dict[str, Looks]] = defaultdict(dict)
    for entity_id, each in looks.items():
        # "The dog" could be "the black dog" too, but not the other way round.
        for name in {each.name, _head(each.name), *_wider(each.name)}:
            kin[name][entity_id] = each
    for name, alike in kin.items():
        by_start = _by_start(name, alike)
        for entity_id in (key for key, each in alike.items() if each.name == name):
            others = [other for key, other in alike.items() if key != entity_id]
            longer = _by_colour(alike[entity_id], others) or by_start[entity_id]
            names[entity_id] = longer if others else name
    return {entity_id: names[entity_id] for entity_id in looks}


def _wider(name: str) -> list[str]:
    """The words for a whole kind, which are left to an entity that was not recognised: "the person" of "the boy"."""
    kind = PERSON if is_person(name) else KIND_OF.get(noun_of(name))
    return [UNNAMED, *([f"the {kind.word}"] if kind else [])]


def _head(name: str) -> str:
    """Gives "the dog" of "the black dog" and of "the dog with a ball"."""
    return again(re.sub(r" (?:in|on|with|who|that|wearing)\b.*", "", name))


def _by_colour(own: Looks, others: Sequence[Looks]) -> str:
    person = is_person(own.name)
    colour = (own.top_colours if person else own.colours)[0]
    taken = any(
        colour in (other.top_colours if person else other.colours) or re.search(rf"\b{colour}\b", other.name)
        for other in others
    )
    if not colour or taken or re.search(rf"\b(?:{COLOUR}|in|with)\b", own.name):
        return ""
    return f"{own.name} in {colour}" if person else own.name.replace("the ", f"the {colour} ", 1)


def _by_start(name: str, looks: Mapping[str, Looks]) -> dict[str, str]:
    first = min(each.start_time for each in looks.values())
    ordered = sorted(looks, key=lambda key: (looks[key].start_time, looks[key].start_x, key))
    early = [key for key in ordered if looks[key].start_time <= first + AT_ONCE_SECONDS]
    early.sort(key=lambda key: looks[key].start_x)
    late = ordered[len(early) :]
    places = {key: f"starts {_ordinal(at)} from the left" for at, key in enumerate(early)}
    if len(early) == 3:
        places[early[1]] = "starts in the middle"
    places |= {early[0]: "starts on the left", early[-1]: "starts on the right"}
    if len(early) == 1:
        places[early[0]] = "appears first"
    arrivals = [f"arrives {_ordinal(at)}" for at in range(len(late))] if len(late) > 1 else ["appears later"]
    if len(early) == 1 < len(late):
        arrivals = [f"appears {_ordinal(at + 1)}" for at in range(len(late))]
    places |= dict(zip(late, arrivals, strict=False))
    names = {key: f"{name} {'who' if is_person(name) else 'that'} {place}" for key, place in places.items()}
    if all(looks[key].starts_at_edge for key in late):
        return names
    numbered = {key: f"the {_ordinal(at)} {name.removeprefix('the ')}" for at, key in enumerate(early + late)}
    return numbered | {key: names[key] for key in early if len(early) > 1}


def _ordinal(at: int) -> str:
    ending = "th" if (at + 1) % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get((at + 1) % 10, "th")
    return ORDINALS[at] if at < len(ORDINALS) else f"{at + 1}{ending}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def mentions(text: str, names: Mapping[str, str]) -> list[Mention]:
    """In order: each whole name, and its bare noun ("the dog") where no other name has that. Pronouns are not read."""
    heads = [_head(name) for name in names.values()]
    forms = [(head, _GOES_ON, key) for key, head in zip(names, heads, strict=True) if heads.count(head) == 1]
    forms = sorted([*((name, "", key) for key, name in names.items() if name), *forms], key=lambda form: -len(form[0]))
    pattern = "|".join(rf"({re.escape(words)}(?![\w-]){unless})" for words, unless, _ in forms if words)
    found = re.finditer(rf"\b(?:{pattern})", text, re.IGNORECASE) if pattern else ()
    return [Mention(forms[(match.lastindex or 1) - 1][2], *match.span()) for match in found]
