"""Settings from the `FORAGE_*` variables and the command's options."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from forage.settings import Settings
from forage_cli.failure import CommandError


def load_settings(**options: Any) -> Settings:
    """An option that was given wins over its variable."""
    try:
        settings = Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise CommandError(" ".join(map(_explain, error.errors()))) from None
    return settings.model_copy(update={"data": settings.data.expanduser().absolute()})


def variable(setting: str) -> str:
    return f"FORAGE_{setting.upper()}"


def _explain(fault: ErrorDetails) -> str:
    name = variable(str(fault["loc"][0]))
    is_secret = name.endswith(("_KEY", "_URL"))
    return f"{name} is {'not valid' if is_secret else repr(fault['input'])}: {fault['msg']}."
