"""What can be trained, and how a caller asks for it."""

from enum import StrEnum
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from forage.documents import MAX_ID_CHARACTERS

MAX_EXAMPLES = 200_000


class Role(StrEnum):
    """A job in a search that a trained model can take over. An index has at most one model in each."""

    RANKER = "ranker"
    COMPOSER = "composer"
    SESSION = "session"
    COMPLETER = "completer"
    PATCHES = "patches"
    SUGGESTER = "suggester"


_WordRanker = Literal["drmm", "matchpyramid", "duet", "knrm", "pacrr", "conv-knrm", "mz-conv-knrm", "complex"]
ModelName = Literal[_WordRanker, "bert", "composer", "session", "completer", "patches", "suggester"]

# What `without` can leave out of each model, to see what it adds.
PARTS: dict[ModelName, tuple[str, ...]] = {
    "composer": ("rotation", "symmetry", "guidance", "mapping", "reconstruction", "comparisons"),
    "session": ("habits",),
    "patches": ("context", "bernoulli", "refinement"),
}


def role_of(model: ModelName) -> Role:
    """A model that is not named for its role is one of the rankers."""
    return Role(model) if model in list(Role) else Role.RANKER


# A CSV file gives numbers for ids and queries that look like them, and one turn without a list.
_Text = Annotated[str, BeforeValidator(lambda text: str(text) if type(text) is int else text)]
_Id = Annotated[_Text, Field(min_length=1, max_length=MAX_ID_CHARACTERS)]
_Turns = Annotated[
    list[Annotated[_Text, Field(max_length=10_000, pattern=r"\S")]],
    Field(min_length=1, max_length=32),
    BeforeValidator(lambda turns: [turns] if isinstance(turns, str | int) else turns),
]
_Fraction = Annotated[float, Field(ge=0, le=1)]


class Example(BaseModel):
    """Somebody asked for this and wanted that."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    turns: _Turns
    object_id: _Id
    like: _Id | None = None
    relevance: float = Field(1, allow_inf_nan=False, description="0 or less says that it was not wanted.")
    box: tuple[_Fraction, _Fraction, _Fraction, _Fraction] | None = None
    label: _Text | None = Field(None, max_length=256)

    @field_validator("box")
    @classmethod
    def _has_an_inside(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box and not (box[0] < box[2] and box[1] < box[3]):
            raise ValueError("it should be [x0, y0, x1, y1], with x0 < x1 and y0 < y1")
        return box


class _Of:
    """Marks an option that only these models take."""

    def __init__(self, *models: ModelName) -> None:
        self.models = models


_OF_WORD_RANKERS = _Of(*get_args(_WordRanker))


class Plan(BaseModel):
    """A request for training, apart from its examples."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: ModelName
    seconds: float = Field(900, gt=0, le=86_400, description="The time for learning, once all is prepared.")
    epochs: int = Field(20, ge=0, le=1000, description="At most; 0 keeps the untrained start, to compare.")
    promote: bool = Field(True, description="Use the model on this index if it beats the active one.")
    seed: int = Field(0, ge=0, lt=2**32)
    without: tuple[str, ...] = Field((), max_length=16, description="Parts of the model to leave out.")

    passage: Annotated[Literal["best", "opening"], _Of("bert", *_OF_WORD_RANKERS.models)] = Field(
        "best", description="What a ranker reads of a long text."
    )
    vectors: Annotated[str | None, _OF_WORD_RANKERS] = Field(
        None,
        min_length=1,
        max_length=4096,
        description="Where word vectors start: `text-model`, `index`, or a word2vec or fastText file on the "
        "server. By default the text model, if it can read the queries.",
    )
    halve: Annotated[bool, _OF_WORD_RANKERS] = Field(
        False, description="Halve the width of the word vectors."
    )

    checkpoint: Annotated[str | None, _Of("bert")] = Field(
        None,
        min_length=1,
        max_length=4096,
        description="The BERT to tune: a Hugging Face name or a folder. By default the re-ranking model.",
    )
    layers: Annotated[int, _Of("bert")] = Field(
        6, ge=1, le=48, description="How many of BERT's first layers to keep."
    )
    tuned_layers: Annotated[int, _Of("bert")] = Field(
        2, ge=1, le=48, description="How many of the last of those to tune."
    )

    loss: Annotated[Literal["softmax", "triplet"], _Of("composer")] = "softmax"
    state_vectors: Annotated[int, _Of("session")] = Field(
        5, ge=1, le=8, description="How many vectors the session model keeps a need in."
    )

    @model_validator(mode="after")
    def _options_fit_the_model(self) -> Self:
        for name, option in Plan.model_fields.items():
            foreign = any(isinstance(mark, _Of) and self.model not in mark.models for mark in option.metadata)
            if foreign and getattr(self, name) != option.default:
                raise ValueError(f"`{name}` is not an option of `{self.model}`")
        parts = PARTS.get(self.model, ())
        if unknown := [part for part in self.without if part not in parts]:
            known = ", ".join(parts) or "nothing"
            raise ValueError(f"`without` names `{unknown[0][:80]}`, and `{self.model}` can leave out {known}")
        return self
