"""The models that are loaded: a bounded number, each loaded once however many calls want it."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from cachetools import LRUCache

from forage.errors import Code, ForageError
from forage.models.cache import Facts
from forage.models.sessions import usable_cores
from forage.models.source import stamp
from forage.settings import Settings
from forage_encoder.parts import Part
from forage_encoder.picture_model import PictureModel
from forage_encoder.prepare import ensure_part
from forage_encoder.text_models import CaptionTokenizer, SentenceTokenizer, TextModel

log = logging.getLogger(__name__)

_LOADED_GRAPHS = 6
_DESCRIPTIONS = 256
_LOADS_AT_ONCE = 8
# So many calls may wait out a download or a build. The rest give up soon, which leaves the server's workers
# free for the models that are loaded.
_PATIENT_CALLS = 6
_IMPATIENT_SECONDS = 2
_POLL_SECONDS = 0.2

# Says whether the caller is still waiting.
Wanted = Callable[[], bool]
_Key = tuple[str, str, Part]


def steps_at_once(threads: int) -> int:
    """Of indexing. Steps side by side fill the cores that one leaves idle, as when it decodes a picture."""
    return min(threads, 4)


class Shelf:
    def __init__(self, settings: Settings, capacity: int = _LOADED_GRAPHS) -> None:
        self.threads = settings.threads or usable_cores()
        self._settings = settings
        self._lock = threading.Lock()
        self._descriptions: LRUCache[_Key, Any] = LRUCache(_DESCRIPTIONS)
        self._graphs: LRUCache[_Key, Any] = LRUCache(capacity)
        self._loading: dict[_Key, Future[Any]] = {}
        self._patient_calls = threading.Semaphore(_PATIENT_CALLS)

    def description(self, name: str, wanted: Wanted) -> Facts:
        if not name or len(name) > 1000:
            message = f"The model's name has {len(name)} characters. Give a Hugging Face name or a folder."
            raise ForageError(Code.INVALID_MODEL, message)
        facts: Facts = self._get(name, Part.DESCRIPTION, wanted)
        return facts

    def text_model(self, name: str, wanted: Wanted) -> TextModel:
        captions = Part.CAPTIONS in self.description(name, wanted)["parts"]
        model: TextModel = self._get(name, Part.CAPTIONS if captions else Part.SENTENCES, wanted)
        return model

    def picture_model(self, name: str, wanted: Wanted) -> PictureModel:
        if Part.PICTURES not in self.description(name, wanted)["parts"]:
            message = f"The model {name!r} reads text only. Pictures need a SigLIP 2 model."
            raise ForageError(Code.INVALID_MODEL, message)
        model: PictureModel = self._get(name, Part.PICTURES, wanted)
        return model

    def _get(self, name: str, part: Part, wanted: Wanted) -> Any:
        key = (name, stamp(name), part)
        loaded = self._descriptions if part is Part.DESCRIPTION else self._graphs
        with self._lock:
            if key in loaded:
                return loaded[key]
            if key not in self._loading:
                if len(self._loading) >= _LOADS_AT_ONCE:
                    raise ForageError(Code.UNAVAILABLE, "Too many models are loading. Try again shortly.")
                self._loading[key] = Future()
                # It outlives a call that gives up, but does not hold up a shutdown.
                threading.Thread(target=self._shelve, args=(key, loaded), daemon=True).start()
            loading = self._loading[key]
        if not self._wait_for(loading, wanted):
            raise ForageError(Code.UNAVAILABLE, f"The model {name!r} is still loading. Try again shortly.")
        return loading.result()

    def _wait_for(self, loading: Future[Any], wanted: Wanted) -> bool:
        if not self._patient_calls.acquire(blocking=False):
            return bool(wait([loading], _IMPATIENT_SECONDS).done)
        try:
            while wanted() and not loading.done():
                wait([loading], _POLL_SECONDS)
            return loading.done()
        finally:
            self._patient_calls.release()

    def _shelve(self, key: _Key, loaded: LRUCache[_Key, Any]) -> None:
        name, _, part = key
        started = time.perf_counter()
        try:
            model = self._load(name, part)
        except Exception as error:
            log.warning("Could not load the %s of %r: %s", part, name, str(error))
            with self._lock:
                self._loading.pop(key).set_exception(error)
        else:
            log.info("Loaded the %s of %r in %.1f s", part, name, time.perf_counter() - started)
            with self._lock:
                loaded[key] = model
                self._loading.pop(key).set_result(model)

    def _load(self, name: str, part: Part) -> Facts | TextModel | PictureModel:
        built = ensure_part(self._settings, name, part)
        match part:
            case Part.DESCRIPTION:
                return built.facts
            case Part.SENTENCES:
                # Its operators are so short that sharing one out costs more than it saves.
                threads = self.threads // steps_at_once(self.threads)
                return TextModel(built, SentenceTokenizer(built.folder, built.facts), threads)
            case Part.CAPTIONS:
                return TextModel(built, CaptionTokenizer(built.folder, built.facts), self.threads)
            case Part.PICTURES:
                return PictureModel(built, self.threads)
