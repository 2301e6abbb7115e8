"""What the completion service reads from its environment."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class CompletionSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FORAGE_COMPLETION_", env_ignore_empty=True, frozen=True)

    # How many different visitors must finish a live query before it is offered.
    visitors: int = Field(3, ge=2)
    # A query is finished when its visitor has not edited it for this long.
    settle_seconds: float = Field(10, gt=0, le=60)
    half_life_days: float = Field(30, ge=1)
    # Of one index. Each costs one run of the picture model's text tower.
    vectors: int = Field(4000, ge=0)

    def faded(self, seconds: float) -> float:
        """What a count of 1 is worth at this age."""
        return float(0.5 ** (max(seconds, 0) / (self.half_life_days * 24 * 3600)))
