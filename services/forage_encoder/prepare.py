"""Gets a model ready to load. The imports are light, as every start passes through here."""

import json
import subprocess
import sys
from collections.abc import Callable

from forage.errors import Code, ForageError
from forage.models.cache import Built, ModelCache
from forage.settings import Settings
from forage_encoder.parts import Part


def prepare(settings: Settings, name: str, report: Callable[[str], None]) -> None:
    """Download the model and build whichever of its graphs are not cached, telling `report` of each step."""
    cache = ModelCache(settings.model_cache)
    if not cache.find(name, Part.DESCRIPTION):
        report(f"Downloading {name}")
    for part in ensure_part(settings, name, Part.DESCRIPTION).facts["parts"]:
        if not cache.find(name, part):
            report(f"Building {name} for {part}")
            ensure_part(settings, name, Part(part))


def ensure_part(settings: Settings, name: str, part: Part) -> Built:
    cache = ModelCache(settings.model_cache)
    if built := cache.find(name, part):
        return built
    job = {"cache": str(cache.root), "name": name, "part": part, "threads": settings.threads}
    command = [sys.executable, "-P", "-m", "forage_encoder.building", json.dumps(job)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as builder:
        assert builder.stdout
        failure = builder.stdout.read()
        builder.wait()
    if built := cache.find(name, part):
        return built
    if failure:
        code, message = json.loads(failure)
        raise ForageError(Code[code], message)
    raise ForageError(
        Code.INTERNAL,
        f"Building the model {name!r} ended with status {builder.returncode}. The log has the cause, "
        "unless the system stopped it for lack of memory.",
    )
