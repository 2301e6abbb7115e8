"""The base of every JSON record that outlives a process."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from forage.errors import Code, ForageError

FORMAT = 1


def check_format(found: int, what: str) -> None:
    if found > FORMAT:
        raise ForageError(
            Code.UNSUPPORTED_FORMAT,
            f"{what} has format {found}, and this Forage reads up to {FORMAT}. Upgrade Forage.",
        )


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT

    @classmethod
    def load(cls, data: bytes | str) -> Self:
        record = cls.model_validate_json(data)
        check_format(record.format, f"A stored {cls.__name__}")
        return record
