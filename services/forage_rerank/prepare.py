"""Gets the cross-encoder ready to load. The imports are light, as every start passes through here."""

from collections.abc import Callable

from forage.models.cache import Built, ModelCache
from forage.settings import Settings

_PART = "pairs"


def prepare(settings: Settings, report: Callable[[str], None]) -> Built:
    """Download and build it unless it is cached, telling `report` first."""
    cache, name = ModelCache(settings.model_cache), settings.rerank_model
    if built := cache.find(name, _PART):
        return built
    from forage.models.sessions import usable_cores
    from forage_rerank.building import build

    report(f"Building {name} for re-ranking")
    return cache.ensure(name, _PART, lambda folder: build(name, folder, settings.threads or usable_cores()))
