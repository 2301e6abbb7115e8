"""The trained model that each index has chosen for a role, loaded when it is first asked for."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from cachetools import LRUCache, cached
from redis import Redis

from forage.catalog import Index
from forage.models.sessions import usable_cores
from forage.settings import Settings
from forage.trained.request import Role
from forage.trained.shared_store import model_store
from forage.trained.store import Manifest, space_of

Model = TypeVar("Model")

_KEPT_LOADED = 4


class Chosen(Generic[Model]):
    def __init__(
        self, settings: Settings, redis: Redis, role: Role, load: Callable[[Path, Manifest, int], Model]
    ) -> None:
        """`load` gets a model's folder, its manifest and the threads that it may use."""
        store, threads = model_store(settings, redis), settings.threads or usable_cores()

        # A model never changes, so its id is all the key. Searches that want one at once load it once.
        @cached(LRUCache(_KEPT_LOADED), condition=threading.Condition())
        def loaded(model_id: str) -> tuple[Manifest, Model]:
            manifest = store.get(model_id)
            return manifest, load(store.folder(model_id), manifest, threads)

        self._role, self._loaded = role, loaded

    def of(self, index: Index) -> Model | None:
        """`None` stands for the default."""
        if not (model_id := index.settings.models.get(self._role)):
            return None
        manifest, model = self._loaded(model_id)
        # An index that was emptied may have taken other encoders since it chose.
        for name in manifest.encoders:
            if space := space_of(index, name):
                manifest.require_encoder(name, space.model, space.fingerprint)
        return model
