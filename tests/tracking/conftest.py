import cv2
import numpy as np
import pytest

from motionatlas_dagster.media.track import Region, Track


@pytest.fixture
def tracker(monkeypatch):
    """Stands in for the model: it finds each seed's patch again by template matching. Lists the passes that it made."""
    passes = []

    def follow(pictures, seeds, settings):
        passes.append(len(seeds))
        patches = []
        for pixels in pictures:
            size = pixels.shape[1], pixels.shape[0]
            for seed in seeds[len(patches) :]:
                x, y = seed.mark if isinstance(seed.mark, tuple) else (0, 0)
                mark = seed.mark if isinstance(seed.mark, Region) else Region((x - 12, y - 12, x + 12, y + 12), 1)
                x1, y1, x2, y2 = map(round, Track(seed.size, {0: mark}).box(0, size))
                patches.append(pixels[y1:y2, x1:x2])
            masks = np.zeros((len(seeds), *pixels.shape[:2]), bool)
            for mask, patch in zip(masks, patches, strict=True):
                x, y = cv2.minMaxLoc(cv2.matchTemplate(pixels, patch, cv2.TM_SQDIFF))[2]
                mask[y : y + patch.shape[0], x : x + patch.shape[1]] = True
            yield masks

    monkeypatch.setattr("motionatlas_dagster.tracking.sam.follow", follow)
    return passes
