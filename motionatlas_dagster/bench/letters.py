"""Which option a reply picks. A reply that picks none, or several, is no answer; nothing is guessed."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

_THOUGHT = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|\A.*</think(?:ing)?>", re.DOTALL | re.IGNORECASE)
_FIELD = re.compile(r"""["'](?:answer|choice)["']\s*:\s*(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_ALONE = re.compile(r"(?:option\s+)?[(\[]?([a-z])[)\].:]*", re.IGNORECASE | re.ASCII)
_LEADING = re.compile(r"(?:[Oo]ption\s+)?[(\[]?([A-Z])(?:[)\]:]|\.(?=\s)| [-\u2013] |\n)")
_DECLARED = re.compile(
    r"(?i:\b(?:(?:answer|choice|(?:best|correct|right) option)(?: is| would be| must be|\s*[:=\uff1a])"
    r"|I(?: would|'d| will|'ll)? (?:choose|pick|select|go with))[\s:]*(?:option\s+)?)"
    r"[(\[]?(?:([A-Z])\b(?!['\u2019-])|([a-z])(?=[)\].]|\s*\Z))"
    r"|\b([A-Z])\)? is (?:the )?(?:correct|right|best|answer)\b"
)
_ALTERNATIVE = re.compile(
    r"[)\].]?\s*(?:,|/|,? ?(?:or|and)(?: maybe| perhaps| possibly)?)\s*(?:option )?\(?[A-Z]\b(?! [a-z])"
)
_LISTED = re.compile(r"^[(\[]?[A-Z][)\].:] ", re.MULTILINE)
# "A" and "I" are also words.
_WORD_GOES_ON = re.compile(r" (?!because|since|as\b|which)[a-z]")


def lettered(options: Sequence[str]) -> list[tuple[str, str]]:
    return list(zip(ascii_uppercase, options, strict=False))


def read_choice(reply: str, options: Sequence[str]) -> int | None:
    """The position of the option picked, by its letter or by its whole text."""
    text = re.sub(r"```\w*|[*`$]|\\boxed", "", _THOUGHT.sub("", reply)).strip()
    if fields := _FIELD.findall(text):
        picks = {read_choice(double or single, options) for double, single in fields}
        return picks.pop() if len(picks) == 1 else None
    text = text.strip("{}\"' ")
    if letter := _ALONE.fullmatch(text):
        return _position(letter[1], options)
    same = [index for index, option in enumerate(options) if _plain(option) == _plain(text)]
    if text and len(same) == 1:
        return same[0]
    letter = _letter_in_prose(text)
    return _position(letter[letter.lastindex or 1], options) if letter else None


def _letter_in_prose(text: str) -> re.Match[str] | None:
    declared = [
        found
        for found in _DECLARED.finditer(text)
        if not (found[1] in ("A", "I") and _WORD_GOES_ON.match(text, found.end()))
        and not (found[3] and re.search(r"\b(?:or|nor|if|whether) (?:option )?\(?$", text[: found.start()][-20:]))
    ]
    # A reply that corrects itself means its last answer.
    found = declared[-1] if declared else _LEADING.match(text) if len(_LISTED.findall(text)) < 2 else None
    return None if found is None or _ALTERNATIVE.match(text, found.end()) else found


def _position(letter: str, options: Sequence[str]) -> int | None:
    position = ascii_uppercase.find(letter.upper())
    return position if 0 <= position < len(options) else None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")
