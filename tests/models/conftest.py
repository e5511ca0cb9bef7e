import io

import pytest
from PIL import Image

from motionatlas_dagster.media.picture import Picture
from motionatlas_dagster.models.gateway import Models
from motionatlas_dagster.models.settings import BudgetSettings, ModelSettings
from motionatlas_dagster.store.blobs import FolderStore
from tests.server import Server


def open_models(home, budget=None, prices=None, **settings):
    settings = ModelSettings(**{"retry_seconds": 0.001, "batch_poll_seconds": 0.01, **settings})
    return Models(settings, BudgetSettings(**budget or {}), prices or {}, FolderStore(home), home)


def picture(shade=0, label="Frame 1:", side=32):
    buffer = io.BytesIO()
    Image.new("RGB", (side, side), (shade, 0, 0)).save(buffer, "JPEG")
    return Picture(buffer.getvalue(), label)


def in_turn(*answers):
    """Gives each answer once, and the last for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def stored_replies(home):
    return list(FolderStore(home).keys("replies"))


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
def server():
    with Server(lambda request: f"About {request.prompt}") as server:
        yield server
