"""Scent and strength, as answers show them."""

from pydantic import BaseModel, ConfigDict, Field


class _FromMessage(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Cue(_FromMessage):
    label: str
    scent: float = Field(description="How much it is associated with the likes.")


class HitScent(_FromMessage):
    id: str
    scent: float = Field(description="The sum over its cues.")
    cues: list[Cue] = Field(description="The strongest few.")


class Strength(_FromMessage):
    id: str
    strength: float
