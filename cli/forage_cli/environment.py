"""Settings from the `FORAGE_*` variables and the command's options."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from forage.settings import Settings
from forage_cli.failure import CommandError
from forage_cli.runtime import DEMO_FOLDER, read_runtime


def load_settings(**options: Any) -> Settings:
    """An option that was given wins over its variable."""
    try:
        settings = Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise CommandError(" ".join(map(_explain, error.errors()))) from None
    return settings.model_copy(update={"data": settings.data.expanduser().absolute()})


def or_running_demo(settings: Settings) -> Settings:
    """The demo's settings while it alone runs, so that trying it takes no options."""
    demo = settings.data / DEMO_FOLDER
    only_demo_runs = read_runtime(demo) and not read_runtime(settings.data)
    return settings.model_copy(update={"data": demo}) if only_demo_runs else settings


def variable(setting: str) -> str:
    return f"FORAGE_{setting.upper()}"


def _explain(fault: ErrorDetails) -> str:
    name = variable(str(fault["loc"][0]))
    is_secret = name.endswith(("_KEY", "_PASSWORD", "_TOKEN", "_URL"))
    return f"{name} is {'not valid' if is_secret else repr(fault['input'])}: {fault['msg']}."
