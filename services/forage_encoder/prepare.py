"""Gets a model ready to load. What only a build needs is imported in its own process."""

import json
import subprocess
import sys
from collections.abc import Callable

from forage.errors import Code, ForageError
from forage.models.cache import Built, ModelCache
from forage.models.devices import Device, chosen_device
from forage.settings import Settings
from forage_encoder.parts import Part


def prepare(settings: Settings, name: str, report: Callable[[str], None]) -> None:
    """Download the model and build whichever of its graphs are not cached, telling `report` of each step."""
    if not _cache(settings, Part.DESCRIPTION).find(name, Part.DESCRIPTION):
        report(f"Downloading {name}")
    for part in map(Part, ensure_part(settings, name, Part.DESCRIPTION).facts["parts"]):
        if not _cache(settings, part).find(name, part):
            report(f"Building {name} for {part}")
            ensure_part(settings, name, part)


def ensure_part(settings: Settings, name: str, part: Part) -> Built:
    cache = _cache(settings, part)
    if built := cache.find(name, part):
        return built
    job = {
        "cache": str(cache.root),
        "device": cache.device,
        "name": name,
        "part": part,
        "threads": settings.threads,
    }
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


def _cache(settings: Settings, part: Part) -> ModelCache:
    # Devices share the description, which pins the revision, so that their vectors can share an index.
    device = Device.CPU if part is Part.DESCRIPTION else chosen_device(settings)
    return ModelCache(settings.model_cache, device)
