"""Which frames are looked at: a bounded number a second, on annotated frames where there are any."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from motionatlas_dagster.media.clip import Clip
from motionatlas_dagster.media.track import Track


def sample_frames(clip: Clip, tracks: Sequence[Track], per_second: float) -> list[int]:
    """Each track's first and last frame, and in each slot of time the fewest frames that show every track."""
    showing: dict[int, set[int]] = defaultdict(set)
    spanned = np.zeros(clip.frame_count, np.bool_)
    for number, track in enumerate(tracks):
        spanned[slice(*track.span)] = True
        for frame in track.frames:
            showing[frame].add(number)
    chosen = {frame for track in tracks for frame in (track.frames[0], track.frames[-1])}
    frames = np.flatnonzero(spanned)
    slots = np.floor(clip.times[frames] * per_second + 1e-3)
    for slot in np.split(frames, np.flatnonzero(np.diff(slots)) + 1):
        candidates = {frame: showing.get(frame, set()) for frame in slot.tolist()}
        if not any(candidates.values()):
            chosen.add(int(slot[0]))
        while any(candidates.values()):
            best = max(candidates, key=lambda frame: len(candidates[frame]))
            chosen.add(best)
            shown = candidates[best]
            candidates = {frame: numbers - shown for frame, numbers in candidates.items()}
    return sorted(chosen)
