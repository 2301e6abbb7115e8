"""The default ranker, which reads a query and a passage together."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from itertools import repeat

import numpy as np

from forage.errors import Code, ForageError
from forage.metrics import CacheMetrics
from forage.models.cache import Built
from forage.models.scripts import mostly_in
from forage.models.sessions import open_session, usable_cores
from forage.settings import Settings
from forage.text.segmenter import segments
from forage.vectors import Floats
from forage_rerank.pairs import GRAPH, PairReader
from forage_rerank.prepare import prepare

log = logging.getLogger(__name__)

# Further pages of a search ask for the same pairs again.
_REMEMBERED_PAIRS = 4096
_CACHE = CacheMetrics("reranked_pairs")
_LOADING_SECONDS = 5
# Models of this kind learn from web searches of about this many words.
_FAMILIAR_WORDS = 5


class CrossEncoder:
    weight = 1.2
    depth = 20
    reads_openings = False

    def __init__(self, built: Built, threads: int) -> None:
        self._scripts = built.facts["scripts"]
        self._reader = PairReader(built.folder, built.facts)
        # A pair on each core needs no padding, and is quicker than all cores on one pair.
        self._session = open_session(built.folder / GRAPH, threads=1, device=built.device)
        self._cores = ThreadPoolExecutor(threads)
        self._remembered = lru_cache(_REMEMBERED_PAIRS)(self._score_pair)

    def reads(self, text: str) -> bool:
        """Its scores are noise in a script that it was not trained on."""
        return mostly_in(self._scripts, text)

    def weight_for(self, query: str) -> float:
        """It does worse than the first stage on a lone keyword, and ever less well on longer queries."""
        words = sum(query[start].isalnum() for start, _ in segments(query))
        return self.weight * min(1, (_FAMILIAR_WORDS / words) ** 2) if words > 1 and self.reads(query) else 0

    def score(self, query: str, passages: Sequence[str]) -> Floats:
        """Logits of relevance."""
        _CACHE.lookups.inc(len(passages))
        return np.fromiter(self._cores.map(self._remembered, repeat(query), passages), np.float32)

    def _score_pair(self, query: str, passage: str) -> float:
        _CACHE.misses.inc()
        [scores] = self._session.run(None, self._reader.feed(query, passage))
        return float(scores[0])


class LazyCrossEncoder:
    """Loaded when first wanted, so that a server that never re-ranks does not hold it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._loading: Future[CrossEncoder] | None = None

    def get(self) -> CrossEncoder:
        with self._lock:
            if not self._loading or (self._loading.done() and self._loading.exception()):
                self._loading = Future()
                # It outlives a call that gives up, but does not hold up a shutdown.
                threading.Thread(target=self._load, args=(self._loading,), daemon=True).start()
            loading = self._loading
        if not wait([loading], _LOADING_SECONDS).done:
            raise ForageError(Code.UNAVAILABLE, "The re-ranking model is still loading. Try again shortly.")
        return loading.result()

    def _load(self, loading: Future[CrossEncoder]) -> None:
        try:
            built = prepare(self._settings, log.info)
            loading.set_result(CrossEncoder(built, self._settings.threads or usable_cores()))
        except Exception as error:
            log.warning("Could not load %r: %s", self._settings.rerank_model, str(error))
            loading.set_exception(error)
