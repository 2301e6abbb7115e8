"""Gets the cross-encoder ready to load."""

from collections.abc import Callable

from forage.models.cache import Built, ModelCache
from forage.models.devices import chosen_device
from forage.models.sessions import usable_cores
from forage.settings import Settings

_PART = "pairs"


def prepare(settings: Settings, report: Callable[[str], None]) -> Built:
    """Download and build it unless it is cached, telling `report` first."""
    cache, name = ModelCache(settings.model_cache, chosen_device(settings)), settings.rerank_model
    if built := cache.find(name, _PART):
        return built
    # Imported here: what assembles a graph is large, and a cached model never needs it.
    from forage_rerank.building import build

    report(f"Building {name} for re-ranking")
    threads = settings.threads or usable_cores()
    return cache.ensure(name, _PART, lambda folder: build(name, folder, threads, cache.device))
