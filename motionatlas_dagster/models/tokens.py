"""How many tokens a request takes, judged before it is sent."""

import json
from collections.abc import Sequence
from math import ceil

from motionatlas_dagster.media.picture import Picture
from motionatlas_dagster.models.protocol import Request

BYTES_PER_TOKEN = 4
# Gemini bills this for a picture of any size.
FLAT_PICTURE_TOKENS = 1120
# Chat markup, and the instructions that a provider adds for a schema.
FRAMING_TOKENS = 512


def picture_tokens(provider: str, width: int, height: int) -> int:
    if provider == "anthropic":
        return ceil(width / 28) * ceil(height / 28)
    return ceil(ceil(width / 32) * ceil(height / 32) * 1.2)


def likely_picture_tokens(provider: str, pictures: Sequence[Picture]) -> int:
    """The pictures of one question are frames of one clip or crop, so the first gives the size of all."""
    return picture_tokens(provider, *pictures[0].image().size) * len(pictures) if pictures else 0


def likely_input_tokens(provider: str, request: Request) -> int:
    return ceil(_text_bytes(request) / BYTES_PER_TOKEN) + likely_picture_tokens(provider, request.question.pictures)


def most_input_tokens(request: Request) -> int:
    """An upper bound: no token is shorter than a byte, and each picture is taken at the dearest provider's rate."""
    sizes = [picture.image().size for picture in request.question.pictures]
    pictures = sum(
        max(FLAT_PICTURE_TOKENS, picture_tokens("anthropic", *size), picture_tokens("openai", *size)) for size in sizes
    )
    return FRAMING_TOKENS + _text_bytes(request) + pictures


def _text_bytes(request: Request) -> int:
    labels = (picture.label for picture in request.question.pictures)
    texts = (request.question.prompt, json.dumps(request.schema) if request.schema else "", *labels)
    return sum(len(text.encode(errors="replace")) for text in texts)
