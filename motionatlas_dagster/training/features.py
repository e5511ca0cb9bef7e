"""Encoded pictures on disk, so that a frozen vision tower sees each picture once over all epochs and recipes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save

from motionatlas_dagster.media.picture import Picture
from motionatlas_dagster.models.local_layout import Encoded, Layout
from motionatlas_dagster.store.blobs import write_atomically


@dataclass(frozen=True)
class FeatureCache:
    folder: Path
    """Of one model, picture size and precision."""

    @torch.no_grad()
    def fill(self, layout: Layout, model: Any, pictures: Iterable[Picture]) -> None:
        for picture in pictures:
            if not (file := self._file(picture)).is_file():
                encoded = layout.encode(model, picture)
                tensors = {"layers": encoded.layers} | ({} if encoded.grid is None else {"grid": encoded.grid})
                write_atomically(file, save(tensors, {"placeholder": encoded.placeholder}))

    def read(self, picture: Picture) -> Encoded:
        with safe_open(self._file(picture), "pt") as file:
            names = file.keys()
            return Encoded(file.metadata()["placeholder"], **{name: file.get_tensor(name) for name in names})

    def _file(self, picture: Picture) -> Path:
        return self.folder / picture.digest[:2] / f"{picture.digest}.safetensors"
