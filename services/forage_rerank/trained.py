"""The trained ranker that each index has chosen, loaded when it is first asked for."""

import threading

from cachetools import LRUCache, cached
from redis import Redis

from forage.catalog import Index
from forage.models.sessions import usable_cores
from forage.settings import Settings
from forage.trained.ranker import Ranker
from forage.trained.request import Role
from forage.trained.shared_store import model_store

_KEPT_LOADED = 4

Scorer = Ranker


class TrainedRankers:
    def __init__(self, settings: Settings, redis: Redis) -> None:
        self._store = model_store(settings, redis)
        self._threads = settings.threads or usable_cores()
        # A model never changes, so its id is all the key. Searches that want one at once load it once.
        self._loaded = cached(LRUCache(_KEPT_LOADED), condition=threading.Condition())(self._load)

    def scorer(self, index: Index) -> Scorer | None:
        model_id = index.settings.models.get(Role.RANKER)
        return self._loaded(model_id) if model_id else None

    def _load(self, model_id: str) -> Scorer:
        manifest = self._store.get(model_id)
        weight, reads_openings = manifest.facts["weight"], manifest.plan.passage == "opening"
        return Ranker(self._store.folder(model_id), weight, reads_openings, self._threads)
