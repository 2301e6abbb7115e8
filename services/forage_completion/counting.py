"""Turns the searches that the gateway reports into votes, once it is clear that they were finished."""

import time
from collections import defaultdict

from redis import Redis
from redis.lock import Lock

from forage.catalog import Catalog
from forage.queries.typed import TypedQueries, TypedQuery
from forage.text.dictionary import dictionary
from forage.text.mining import Miner
from forage.text.wording import lookup_key, shown
from forage_completion.corpora import Corpora
from forage_completion.finishing import ends_whole, left_standing
from forage_completion.votes import Vote, Votes, audience_of

_LOCK_SECONDS = 30
_CORPUS_SECONDS = 1


class Counter:
    def __init__(
        self, session_redis: Redis, catalog: Catalog, corpora: Corpora, votes: Votes, settle_seconds: float
    ) -> None:
        self._session_redis, self._typed = session_redis, TypedQueries(session_redis)
        self._catalog, self._corpora, self._votes = catalog, corpora, votes
        self._settle_seconds = settle_seconds

    def count(self) -> None:
        """Every replica calls this, and one at a time counts."""
        until, entries = time.time() - self._settle_seconds, self._typed.entries()
        for name, key_filter in {(entry.query.index_name, entry.query.key_filter) for entry in entries}:
            # Where people search, a typo will come soon.
            if index := self._catalog.find(name):
                self._corpora.prepare(index, key_filter)
        if not entries or entries[0].typed_at > until:
            return
        searches: dict[tuple[str, str, str], list[TypedQuery]] = defaultdict(list)
        settled = [entry for entry in entries if entry.typed_at <= until]
        for query in left_standing(entries, until, self._settle_seconds):
            if query.worth_offering:
                searches[query.index_name, query.uid, query.key_filter].append(query)
        votes = [(uid, self._votes_of(name, uid, key, qs)) for (name, uid, key), qs in searches.items()]
        with self._lock():
            # Another replica, or an erasure, may have taken some meanwhile.
            present = {entry.query.visitor for entry in self._typed.remove(settled)}
            for uid, cast in votes:
                self._votes.cast(uid, [vote for vote in cast if vote.visitor in present])

    def forget(self, uid: str, visitor: str) -> None:
        with self._lock():
            entries = self._typed.entries()
            self._typed.remove([e for e in entries if (e.query.uid, e.query.visitor) == (uid, visitor)])
            self._votes.forget(uid, visitor)

    def _votes_of(self, name: str, uid: str, key_filter: str, queries: list[TypedQuery]) -> list[Vote]:
        index = self._catalog.find(name)
        if not index or index.uid != uid:
            return []
        if not (corpus := self._corpora.current(index, key_filter, _CORPUS_SECONDS)):
            return []
        language, votes = index.settings.language, []
        miner = Miner(language)
        for query in queries:
            text = shown(query.q)
            if ends_whole(text, language, dictionary(language), corpus.words):
                held = sorted(key for key in map(lookup_key, miner.words(text)) if key in corpus.words)
                votes.append(Vote(query.visitor, audience_of(key_filter), text, held))
        return votes

    def _lock(self) -> Lock:
        lock: Lock = self._session_redis.lock("forage:counting", _LOCK_SECONDS, sleep=0.01)
        return lock
