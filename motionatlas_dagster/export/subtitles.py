"""One video's captions as WebVTT, each entity a voice."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise

from motionatlas_dagster.export.samples import Sample

SUBTITLES = "subtitles"
LEAST_SECONDS = 1.5
"""Clauses that begin closer together share a cue, so that there is time to read it."""
DOTS = "…"
ENDS = re.compile(r"[.!?。\uff01\uff1f][\"'”\u2019)\]\s]*$")


@dataclass(frozen=True)
class Cue:
    start_time: float
    end_time: float
    text: str


def cues_of(sample: Sample) -> list[Cue]:
    """What holds for the whole track is one cue. The other clauses follow one another, each from when it begins."""
    parts, throughout = _parts(sample)
    runs: list[list[int]] = []
    for number in sorted((n for n in range(len(parts)) if n not in throughout), key=lambda n: parts[n].start_time):
        if not runs or parts[number].start_time - parts[runs[-1][0]].start_time >= LEAST_SECONDS:
            runs.append([])
        runs[-1].append(number)
    by_span = defaultdict(list, {(sample.start_time, sample.end_time): throughout})
    starts = [parts[run[0]].start_time for run in runs] + [sample.end_time]
    for run, (start, following) in zip(runs, pairwise(starts), strict=True):
        by_span[start, min(following, max(parts[n].end_time for n in run))] += run
    texts = [part.text for part in parts]
    return [Cue(*span, _said(texts, own)) for span, own in sorted(by_span.items()) if own]


def _said(clauses: Sequence[str], own: Sequence[int]) -> str:
    """Dots join a sentence that runs over two cues, so its first part comes last in its own."""

    def goes_on(number: int) -> bool:
        return 0 <= number < len(clauses) - 1 and not ENDS.search(clauses[number])

    pieces: list[list[str]] = []
    for number in sorted(own):
        if not (goes_on(number - 1) and number - 1 in own):
            pieces.append([DOTS] * goes_on(number - 1))
        cut = goes_on(number) and number + 1 not in own
        pieces[-1] += [*clauses[number].removesuffix(",").split(), DOTS] if cut else clauses[number].split()
    return " ".join(word for piece in sorted(pieces, key=lambda piece: piece[-1:] == [DOTS]) for word in piece)


def _parts(sample: Sample) -> tuple[list[Cue], list[int]]:
    """Each clause, never before the one that it goes on from; and the numbers of those in a whole track's sentence."""
    parts, throughout = list[Cue](), list[int]()
    for sentence in sample.sentences:
        clauses, start = sentence.clauses or [sentence], sample.start_time
        if all((each.start_time, each.end_time) == (start, sample.end_time) for each in clauses):
            throughout += range(len(parts), len(parts) + len(clauses))
        for each in clauses:
            start = max(start, min(each.start_time, sample.end_time - LEAST_SECONDS))
            parts.append(Cue(start, max(each.end_time, min(start + LEAST_SECONDS, sample.end_time)), each.text))
    return parts, throughout


def attributed(name: str, text: str) -> str:
    """With the name in front, unless it starts with it."""
    starts = re.match(rf"(the )?{re.escape(name.removeprefix('the '))}\b", text, re.IGNORECASE)
    return text if starts else f"{name}: {text}"


def webvtt(samples: Sequence[Sample]) -> str:
    voiced = [(cue, " ".join(sample.name.split())) for sample in samples for cue in cues_of(sample)]
    voiced.sort(key=lambda pair: (pair[0].start_time, pair[0].end_time))
    # Players do not show the voice, and "it" could be any of several entities.
    named = [(cue, name, attributed(name, cue.text) if samples[1:] else cue.text) for cue, name in voiced]
    cues = (
        f"{_stamp(cue.start_time)} --> {_stamp(cue.end_time)}\n<v {escape(name, False)}>{escape(text, False)}\n"
        for cue, name, text in named
    )
    return "\n".join(["WEBVTT\n", *cues])


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
