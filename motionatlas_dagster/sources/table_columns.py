"""What each column of a table of boxes means: from its heading, or from the user's `columns`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.options import Convention

SPELLINGS = {
    "video": ["video videopath videofile videoname videoid clip"],
    "track": ["track trackid objectid instanceid entityid", "trackerid trackingid", "object entity"],
    "id": ["id", "objid tid personid targetid playerid vehicleid trackno tracknumber trackidx trackletid identity"],
    "frame": ["frame frameidx frameindex frameid framenumber", "frameno framenum framenr"],
    "x1": ["left bbleft x1 xmin xtl", "x", "bboxleft bboxx boxx bboxx1 bboxxmin minx"],
    "y1": ["top bbtop y1 ymin ytl", "y", "bboxtop bboxy boxy bboxy1 bboxymin miny"],
    "x2": ["x2 xmax right xbr", "bboxright bboxx2 bboxxmax maxx"],
    "y2": ["y2 ymax bottom ybr", "bboxbottom bboxy2 bboxymax maxy"],
    "cx": ["cx xc xcenter xcentre centerx centrex"],
    "cy": ["cy yc ycenter ycentre centery centrey"],
    "w": ["w bbwidth", "bboxw bboxwidth boxw boxwidth", "width"],
    "h": ["h bbheight", "bboxh bboxheight boxh boxheight", "height"],
    "label": ["classname", "label", "class", "category"],
    "expression": ["expression description"],
    "fps": ["fps"],
    "outside": ["outside lost absent"],
}
"""For each meaning, groups of headings. An earlier group is preferred; two headings of one group are ambiguous."""
MEANING = {word: meaning for meaning, groups in SPELLINGS.items() for group in groups for word in group.split()}
BOXES: dict[Convention, tuple[str, ...]] = {
    "xyxy": ("x1", "y1", "x2", "y2"),
    "xywh": ("x1", "y1", "w", "h"),
    "cxcywh": ("cx", "cy", "w", "h"),
}
CLASS_NUMBERS = ("classid", "cls", "categoryid", "labelid")
CLASS_NAMES = ("name", "labelname", "categoryname", "clsname")
"""These are taken for the label only beside a class's number: alone, `name` can be anyone's."""


@dataclass(frozen=True)
class Columns:
    headings: tuple[str, ...]
    places: dict[str, int]
    """By meaning."""
    class_names: tuple[int, ...] = ()
    """Where to look for the label when its own column holds a number."""
    twice: str = ""
    """A meaning that two headings claim."""

    @property
    def convention(self) -> Convention | None:
        return next((name for name, box in BOXES.items() if set(box) <= self.places.keys()), None)

    @property
    def track(self) -> str | None:
        """The meaning of the column that holds the track ids."""
        return next((meaning for meaning in ("track", "id") if meaning in self.places), None)

    @property
    def complete(self) -> bool:
        return "frame" in self.places and self.convention is not None

    @property
    def used(self) -> dict[str, int]:
        spare = {part for box in BOXES.values() for part in box} - set(BOXES[self.convention or "xyxy"])
        spare |= {"id"} if "track" in self.places else set()
        return {meaning: place for meaning, place in self.places.items() if meaning not in spare}

    @property
    def ignored(self) -> list[int]:
        taken = {*self.used.values(), *self.class_names}
        return [place for place, heading in enumerate(self.headings) if heading and place not in taken]

    def described(self) -> str:
        used, name = self.used, self.headings.__getitem__
        box = [name(used.pop(part)) for part in BOXES[self.convention or "xyxy"]]
        labels = [name(place) for place in (used.pop("label", None), *self.class_names) if place is not None]
        parts = [f"{'track' if meaning == 'id' else meaning} = {name(place)}" for meaning, place in used.items()]
        return "; ".join([*parts, f"box = {', '.join(box)}", *([f"label = {' or '.join(labels)}"] if labels else [])])


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def in_order(given: str) -> Columns | None:
    """For a `columns` that lists every column, as a table without a header needs. `-` skips one."""
    if "=" in given:
        return None
    words = [word.strip() for word in given.split(",")]
    for word in words:
        if plain(word) and plain(word) not in (*MEANING, "x0", "y0", "conf", "confidence", "score", *CLASS_NUMBERS):
            _meaning(word)
    columns = from_headings(words)
    if not columns.complete:
        raise InputError(f"--columns {given}: must name a frame and a box, as in frame,track,x,y,w,h")
    headings = tuple(f"column {place}" for place in range(1, len(words) + 1))
    return Columns(headings, columns.places, twice=columns.twice)


def from_headings(headings: Sequence[str], given: str | None = None) -> Columns:
    """`given` is as `track=who,frame=n`. It outranks the headings' own meanings."""
    words = [plain(heading) for heading in headings]
    chosen = named(given)
    places = {meaning: words.index(word) for meaning, word in chosen.items() if word and word in words}
    if len(places) < len(list(filter(None, chosen.values()))):
        return Columns(tuple(headings), {})
    words = ["" if place in places.values() else word for place, word in enumerate(words)]
    if {"x0", "y0"} <= set(words) and "x2" not in words:
        words = [{"x0": "x1", "y0": "y1", "x1": "x2", "y1": "y2"}.get(word, word) for word in words]
    # Half a box from the user and another whole one from the headings must not mix.
    wanted = next((box for box in BOXES.values() if chosen.keys() & _BOX_PARTS <= set(box)), ())
    twice = ""
    for meaning, groups in SPELLINGS.items():
        if meaning in chosen or (meaning in _BOX_PARTS and chosen.keys() & _SIZE_PARTS and meaning not in wanted):
            continue
        found = ([place for place, word in enumerate(words) if word in group.split()] for group in groups)
        if claims := next(filter(None, found), None):
            places[meaning] = claims[0]
            twice = twice or (meaning if len(claims) > 1 and meaning not in ("cx", "cy", "outside") else "")
    if "track" in chosen or ("track" in places and "id" in places and words[places["id"]] != "id"):
        places.pop("id", None)
    if {"x1", "y1"} <= places.keys():
        places = {meaning: place for meaning, place in places.items() if meaning not in ("cx", "cy")}
    return Columns(tuple(headings), places, () if "label" in chosen else _class_names(words, places), twice)


def named(given: str | None) -> dict[str, str]:
    """Headings by meaning. An empty heading says that the table has no such column."""
    pairs = [pair.partition("=") for pair in (given or "").split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"--columns {given}: expected MEANING=HEADING pairs, or every column's meaning in order")
    return {"track" if (meaning := _meaning(word)) == "id" else meaning: plain(heading) for word, _, heading in pairs}


_BOX_PARTS = {part for box in BOXES.values() for part in box}
_SIZE_PARTS = _BOX_PARTS - {"x1", "y1"}


def _meaning(word: str) -> str:
    if not (meaning := MEANING.get(plain(word))):
        raise InputError(f"--columns: {word.strip()!r} is not a known column. There are: x, y, {', '.join(SPELLINGS)}")
    return meaning


def _class_names(words: list[str], places: dict[str, int]) -> tuple[int, ...]:
    if "label" not in places and not set(CLASS_NUMBERS) & set(words):
        return ()
    others = (place for place, word in enumerate(words) if word in CLASS_NAMES or MEANING.get(word) == "label")
    return tuple(place for place in others if place != places.get("label"))
