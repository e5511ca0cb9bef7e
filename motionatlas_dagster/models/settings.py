"""Which models do the work, how hard they are driven, and what may be spent."""

from collections.abc import Mapping
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field, JsonValue, field_validator

from motionatlas_dagster.config.section import Section
from motionatlas_dagster.models.local_settings import LocalSettings
from motionatlas_dagster.models.names import ModelName, parse_name
from motionatlas_dagster.models.protocol import Reply

LOCAL_VISION = "local:HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
LOCAL_ENTAILMENT = "local:facebook/bart-large-mnli"
LOCAL_VERIFIER = "local:google/siglip-base-patch16-224"
ROLES = ("captioner", "referee", "editor", "judge")
"""Those that a remote model can take."""
BATCH_SHARE = 0.5
CACHE_WRITE_SHARE = 1.25
T = TypeVar("T")


def _well_formed(name: str) -> str:
    parse_name(name)
    return name.strip()


Name = Annotated[str, AfterValidator(_well_formed)]


class RemoteOptions(Section):
    """What one remote model needs that others do not."""

    key_variable: str | None = Field(
        default=None,
        pattern=r"^[A-Z_][A-Z0-9_]*$",
        description="The environment variable that holds its key. Unset: OPENAI_API_KEY or ANTHROPIC_API_KEY, "
        "unless that may be another server's.",
    )
    parameters: dict[str, JsonValue] = Field(
        default_factory=dict, description="Further fields for every request, such as `reasoning_effort`."
    )
    send_temperature: bool | None = Field(
        default=None,
        description="Unset: sent, except to OpenAI's and Anthropic's models, and to Gemini 3 and later for prose.",
    )
    key_by_url: bool = Field(
        default=True,
        description="False: the name means the same weights at any URL, so stored replies outlive an address.",
    )

    @field_validator("parameters")
    @classmethod
    def _leave_ours_alone(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        ours = {"model", "messages", "stream", "n", "response_format", "max_tokens", "max_completion_tokens"}
        if taken := sorted(ours & parameters.keys()):
            raise ValueError(f"{', '.join(taken)} cannot be set here")
        return parameters


class ModelSettings(Section):
    captioner: Name = LOCAL_VISION
    """Sees frames, and writes captions."""
    referee: Name = LOCAL_VISION
    """Sees frames, and settles conflicts."""
    editor: Name = LOCAL_ENTAILMENT
    """Reads text: compares captions and writes narratives."""
    judge: Name = LOCAL_ENTAILMENT
    """Reads text: answers a checklist from a caption."""
    verifier: Name = LOCAL_VERIFIER
    """Ranks a small local captioner's words among decoys. It is not used with any other captioner."""
    concurrency: int = Field(
        default=16,
        ge=1,
        le=1024,
        description="Calls in flight to each remote model, at most. It falls while the provider answers 429.",
    )
    requests_per_minute: float | None = Field(default=None, gt=0)
    """A rate limit, for each model in each process."""
    tokens_per_minute: float | None = Field(
        default=None, gt=0, description="A rate limit on input plus output, for each model in each process."
    )
    max_output_tokens: int = Field(
        default=8192,
        ge=1,
        description="Most tokens in a remote reply, reasoning included. Raising it keeps every stored reply.",
    )
    timeout_seconds: float = Field(default=300, gt=0)
    """For one attempt at a remote call."""
    attempts: int = Field(default=6, ge=1, description="Tries for a call that meets a timeout or a server error.")
    reply_attempts: int = Field(
        default=3, ge=1, description="Tries for a call whose reply is unusable. Each is paid for."
    )
    retry_seconds: float = Field(
        default=0.5, ge=0, description="The wait before the first retry. It doubles with each."
    )
    outage_seconds: float = Field(
        default=30,
        gt=0,
        description="The run stops when all of a model's calls have failed for this long (four times as long for 429).",
    )
    prefix_cache: bool = Field(
        default=True, description="Ask the provider to cache frames that several questions share."
    )
    batch: bool = Field(
        default=False,
        description="Send remote calls through the provider's batch API: half the price, up to a day for each round.",
    )
    batch_size: int = Field(default=10_000, ge=1, le=50_000)
    """Requests in one batch, at most."""
    batch_poll_seconds: float = Field(default=60, gt=0, description="The longest wait between two polls of a batch.")
    remote: dict[str, RemoteOptions] = Field(
        default_factory=dict, description="Options for one remote model, by its name."
    )
    local: LocalSettings = LocalSettings.model_validate({})


class BudgetSettings(Section):
    """Limits on all that the workspace has ever sent to remote models, by any run."""

    max_calls: int | None = Field(default=None, ge=0)
    """Remote calls that the workspace may ever send."""
    max_usd: float | None = Field(default=None, ge=0)
    """Dollars that the workspace may ever spend. It needs `prices`."""


class Price(Section):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, description="Dollars for a million input tokens.")
    output: float = Field(ge=0, description="Dollars for a million output tokens.")
    cache_read: float | None = Field(
        default=None, ge=0, description="Unset: as `input`, so that a cost is never understated."
    )
    cache_write: float | None = Field(default=None, ge=0, description="Unset: 1.25 times `input`.")

    def of(self, reply: Reply, batch: bool = False) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input * CACHE_WRITE_SHARE if self.cache_write is None else self.cache_write
        plain = max(0, reply.input_tokens - reply.cache_read_tokens - reply.cache_write_tokens)
        total = plain * self.input + reply.cache_read_tokens * read + reply.cache_write_tokens * write
        return (total + reply.output_tokens * self.output) / 1e6 * (BATCH_SHARE if batch else 1)


def entry_for(name: ModelName, table: Mapping[str, T]) -> T | None:
    return next((table[spelling] for spelling in name.spellings() if spelling in table), None)
