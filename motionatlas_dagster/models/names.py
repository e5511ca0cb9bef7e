"""A model's name: `local:HUB_ID_OR_FOLDER`, `openai:MODEL[@BASE_URL]` or `anthropic:MODEL[@BASE_URL]`."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from motionatlas_dagster.errors import InputError

FORMS = "local:HUB_ID_OR_FOLDER, openai:MODEL[@BASE_URL] or anthropic:MODEL[@BASE_URL]"


@dataclass(frozen=True)
class ModelName:
    provider: str
    model: str
    base_url: str | None = None

    def spellings(self) -> tuple[str, ...]:
        """The keys under which a table of settings may list this model, most specific first."""
        short = (f"{self.provider}:{self.model}", self.model)
        return (*(f"{short[0]}@{self.base_url}{end}" for end in ("", "/", "/v1") if self.base_url), *short)


def parse_name(name: str) -> ModelName:
    # Whatever follows an @ may hold a key, so no message repeats it.
    shown = re.sub(r"(@|://).*", r"\1...", name, flags=re.DOTALL)
    provider, _, rest = name.strip().partition(":")
    if provider not in ("local", "openai", "anthropic") or not rest:
        raise InputError(f"model {shown!r}: a model is named {FORMS}")
    if provider == "local":
        return ModelName(provider, rest)
    parts = re.fullmatch(r"(.+?)@(https?://.*)", rest)
    if "://" in (parts[1] if parts else rest) or (not parts and "@" in rest):
        raise InputError(f"model {shown!r}: expected {provider}:MODEL@BASE_URL, the URL starting http:// or https://")
    if not parts:
        return ModelName(provider, rest)
    url = checked_url(parts[2], f"model {shown!r}")
    # Anthropic's SDK adds the version itself, where OpenAI's expects it in the URL.
    return ModelName(provider, parts[1], url.removesuffix("/v1") if provider == "anthropic" else url)


def checked_url(url: str, place: str) -> str:
    """Names and URLs are written to settings, logs and tables, so one that could hold a key is refused."""
    if re.search("[@?#]", url):
        raise InputError(
            f"{place}: a base URL cannot hold a user, a password or a query, since it is written to logs and tables. "
            "Put the key in the environment."
        )
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"{place}: the base URL is not of the form http[s]://HOST[:PORT][/PATH]")
    return url.rstrip("/")
