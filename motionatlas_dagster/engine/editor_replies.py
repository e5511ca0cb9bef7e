"""The forms of a chat editor's replies. Class names are sent, so they are part of every stored reply's key."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, model_validator

from motionatlas_dagster.engine.replies import ReplySchema, Text
from motionatlas_dagster.facts import ATTRIBUTES
from motionatlas_dagster.facts.attribute import Aspect
from motionatlas_dagster.facts.claim import CLAIMABLE, Claim
from motionatlas_dagster.facts.relation import TOUCHES

if TYPE_CHECKING:
    AttributeName = str
    NamedAttribute = str
else:
    AttributeName = Literal[tuple(CLAIMABLE)]
    NamedAttribute = Literal[(*CLAIMABLE, "relation")]


class Undisputed(ReplySchema):
    text: Text
    aspect: Aspect
    said_by: Literal["both", "first", "second"]


class Conflict(ReplySchema):
    aspect: Aspect
    question: Text = Field(description="Asks about the disputed detail without hinting at an answer.")
    first: Text = Field(description="The first caption's claim.")
    second: Text = Field(description="The second caption's claim.")
    distractor: Text = Field(description="A third answer of the same form, which neither caption gives.")
    after_statement: int = Field(description="How many of the statements come before it in time.")


class Comparison(ReplySchema):
    # Asked for but not required: a server that fills the schema with the least it allows still gives a usable reply.
    statements: list[Undisputed] = Field(json_schema_extra={"minItems": 1})
    conflicts: list[Conflict]


class Clause(ReplySchema):
    facts: list[int] = Field(description="The numbers of the facts that it is written from.")
    text: Text


class Sentence(Clause):
    starts_paragraph: bool


class Narrative(ReplySchema):
    sentences: list[Sentence] = Field(min_length=1)


# The forms above are the paper preset's. Those below add to them, and what they add may be left out of a reply.


class TypedClaim(ReplySchema):
    whose: Literal["other", "subject", "camera"] = Field(description="Whose movement it is.")
    part: str = Field(description="The limb or part that moves. Empty for the whole subject, and for the camera.")
    attribute: AttributeName
    value: str = Field(description="One of that attribute's values.")
    other: str = Field("", description="The other thing, for an attribute that relates two. Otherwise empty.")
    against: Literal["scene", "picture"] = Field(
        description='"picture" only where it tells how the subject shifts within the frame ("drifts up the frame"), '
        "which the camera alone could cause. A side of the frame that just names a direction of travel is scene."
    )
    span: Literal["moment", "event"] = Field(
        description='"moment" where it is a slight move or one step, or the captions tie it to a part of the time '
        '("at the top of its jump", "at first"). Otherwise "event".'
    )


class NamedClaim(TypedClaim):
    attribute: NamedAttribute
    actor: str = Field("", description="The name of the one that it is about.")


def claims_of(typed: Sequence[TypedClaim]) -> tuple[Claim, ...]:
    """A value that the attribute does not have claims nothing."""
    claims = (
        Claim(
            each.attribute,
            each.value.strip().lower(),
            whose=each.whose,
            part=each.part.strip(),
            other=each.other.strip(),
            against=each.against,
            span=each.span,
            actor=each.actor.strip() if isinstance(each, NamedClaim) else "",
        )
        for each in typed
    )
    return tuple(
        claim
        for claim in claims
        if ATTRIBUTES[claim.attribute].allows(claim.value) or (claim.attribute, claim.value) == ("relation", TOUCHES)
    )


class TypedStatement(Undisputed):
    claims: Sequence[TypedClaim] = Field(default_factory=list, description="Of travel or the camera. Mostly empty.")


class TypedConflict(Conflict):
    first_claims: Sequence[TypedClaim] = Field(default_factory=list)
    second_claims: Sequence[TypedClaim] = Field(default_factory=list)


class TypedComparison(ReplySchema, title="Comparison"):
    statements: Sequence[TypedStatement] = Field(json_schema_extra={"minItems": 1})
    conflicts: Sequence[TypedConflict]
    decoys: list[str] = Field(default_factory=list, description="Sentences that both captions rule out.")


# Where the entities of a video have names, the same forms with claims that name their actor.


class NamedStatement(TypedStatement):
    claims: Sequence[NamedClaim] = Field(default_factory=list, description="Of travel, a relation or the camera.")


class NamedConflict(TypedConflict):
    first_claims: Sequence[NamedClaim] = Field(default_factory=list)
    second_claims: Sequence[NamedClaim] = Field(default_factory=list)


class NamedComparison(TypedComparison, title="Comparison"):
    statements: Sequence[NamedStatement] = Field(json_schema_extra={"minItems": 1})
    conflicts: Sequence[NamedConflict]


class CitedSentence(ReplySchema):
    clauses: list[Clause] = Field(min_length=1)
    starts_paragraph: bool

    @model_validator(mode="before")
    @classmethod
    def _whole_as_one_clause(cls, given: Any) -> Any:
        """A user's own template may ask for whole sentences, of a server that does not enforce the schema."""
        return {"clauses": [given], **given} if isinstance(given, dict) else given


class CitedNarrative(ReplySchema, title="Narrative"):
    sentences: list[CitedSentence] = Field(min_length=1)
