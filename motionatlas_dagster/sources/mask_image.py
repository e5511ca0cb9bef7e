"""One frame's mask: a picture whose pixel values tell the entities apart."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.clip import check_limits
from motionatlas_dagster.media.track import Size
from motionatlas_dagster.sources import notes

VOID = 255
COLOUR = 1 << 24
"""Added to a packed colour, to tell it from a plain value."""


@dataclass(frozen=True)
class MaskImage:
    """A picture as runs of equal values, down the columns as in an RLE."""

    size: Size
    edges: NDArray[np.int64]
    values: NDArray[np.int64]
    palette: bool = False

    @classmethod
    def of(cls, pixels: NDArray[np.generic], palette: bool = False) -> Self:
        flat = pixels.T.ravel()
        edges = np.concatenate(([0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]))
        return cls((pixels.shape[1], pixels.shape[0]), edges, flat[edges[:-1]].astype(np.int64), palette)

    def ids(self, background: int = 0) -> list[int]:
        unused = (background, VOID) if self.palette else (background,)
        return [int(value) for value in np.unique(self.values) if value not in unused]

    def runs(self, value: int | None = None, background: int = 0) -> list[int]:
        """The RLE of one value, or of all that is not background."""
        inside = self.values != background if value is None else self.values == value
        turns = self.edges[:-1][np.diff(inside, prepend=False)]
        return list(np.diff(turns, prepend=0, append=self.edges[-1]).tolist())

    def border(self) -> Counter[int]:
        """How many of the outermost pixels have each value."""
        (width, height), starts = self.size, np.arange(self.size[0]) * self.size[1]
        rows = np.arange(height)
        places = np.concatenate((rows, rows + (width - 1) * height, starts, starts + height - 1))
        return Counter(self.values[np.searchsorted(self.edges, places, "right") - 1].tolist())

    def thin(self) -> NDArray[np.bool_]:
        """For each value, whether it is mostly only a pixel or two thick."""
        _, which = np.unique(self.values, return_inverse=True)
        return np.bincount(which, np.diff(self.edges)) / np.bincount(which) < 2.5

    def is_soft(self) -> bool:
        """Blurring and lossy coding leave many thin values."""
        thin = self.thin()
        return bool(thin.sum() >= 3 and thin.mean() >= 0.5)


def read_mask(file: Path) -> MaskImage:
    try:
        with Image.open(file) as image:
            check_limits(file, image.size, 1)
            mask = MaskImage.of(_values(image), image.mode == "P")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: unreadable mask: {error}") from error
    if not mask.palette and mask.is_soft():
        raise InputError(f"{file}: has soft edges or is no mask; save it with one exact value for each entity")
    return mask


def packed(pixels: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Grey values as they are, and a colour as one number."""
    red, green, blue = np.moveaxis(pixels[..., :3].astype(np.int32), -1, 0)
    return np.where((red == green) & (green == blue), red, COLOUR + (red << 16) + (green << 8) + blue)


def name_of(value: int) -> str:
    return f"{value - COLOUR:06x}" if value >= COLOUR else str(value)


def background_of(samples: Iterable[MaskImage], origin: Path) -> int:
    """0, unless another value surrounds the picture throughout: a colour map's purple, or white around black."""
    border: Counter[int] = Counter()
    has_zero = False
    for mask in samples:
        border += mask.border()
        if border[0] > border.total() / 2:
            return 0
        has_zero = has_zero or 0 in mask.values
    if not border:
        return 0
    value, pixels = border.most_common(1)[0]
    # Without a 0, a plain number may still be an entity, such as the sky; a colour map's background never is.
    if pixels < border.total() * (0.5 if value >= COLOUR and not has_zero else 0.75):
        return 0
    notes.decided(f"the masks' background is {'the colour' if value >= COLOUR else 'the value'} {name_of(value)}")
    if has_zero:
        notes.doubt("inverted", f"{origin}: {name_of(value)} surrounds the picture, so 0 was taken for an entity")
    return value


def _values(image: Image.Image) -> NDArray[np.integer]:
    """Palette indices or grey values as they are; a colour as one number; transparent pixels as background."""
    if len(image.getbands()) == 1:
        return np.asarray(image.convert("L") if image.mode == "1" else image)
    pixels = np.asarray(image.convert("RGBA"))
    values, alpha = packed(pixels), pixels[..., 3]
    return np.where(alpha == 0, 0, values) if values.any() or alpha.all() else alpha
