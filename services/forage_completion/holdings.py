"""What a replica holds in memory of each index. All of it is derived from Redis and retrieval."""

import threading
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from forage.catalog import Index
from forage.errors import Code, ForageError
from forage.queries.blocked import BlockedPhrases
from forage.queries.imported import ImportedQueries
from forage.queries.versions import Versions
from forage.text.dictionary import dictionary
from forage_completion.bank import Bank
from forage_completion.bank_builder import BankBuilder
from forage_completion.blocklist import Blocklist
from forage_completion.candidates import Source, Sources
from forage_completion.corpora import Corpora
from forage_completion.corpus import Corpus
from forage_completion.log import QueryLog
from forage_completion.refreshed import Refreshed
from forage_completion.settings import CompletionSettings
from forage_completion.votes import LiveQueries, Votes, audience_of

# How long a keystroke waits: for something that it has never had, and for a newer form of it.
_FIRST_SECONDS, _NEWER_SECONDS = 5, 0.05
# Past the first, an answer comes without the documents' phrases, and never with stale ones.
_CORPUS_SECONDS, _CORPUS_FOR_A_BANK_SECONDS = 3, 600
# The stock phrases are encoded once for each picture model, and there is nothing to suggest without them.
_STOCK_SECONDS = 20
# Votes fade even when no new ones come.
_TALLY_SECONDS = 3600
# A word from the middle of a logged query seldom ends one.
_WORD_AS_ENDING = 0.05


@dataclass(frozen=True)
class Stores:
    settings: CompletionSettings
    imported: ImportedQueries
    blocked: BlockedPhrases
    votes: Votes
    corpora: Corpora
    banks: BankBuilder


class Holding:
    def __init__(self, uid: str, stores: Stores) -> None:
        self._uid, self._stores = uid, stores
        self._log, self._log_version, self._log_lock = QueryLog(), (0, 0), threading.Lock()
        self._blocklist = 0, Blocklist()
        self._live = Refreshed[dict[str, LiveQueries]]({})
        self._bank, self._bank_log_version = Refreshed[Bank | None](None), (0, 0)
        self._bank_asked_at: float | None = None
        self._stock = Refreshed[Bank | None](None)

    def sources(
        self, index: Index, versions: Versions, key_filter: str, log: QueryLog | None = None
    ) -> Sources:
        """`log` stands in for the index's own."""
        corpus = self._stores.corpora.current(index, key_filter, _CORPUS_SECONDS) or Corpus()
        queries = list(map(Source, corpus.offers))
        endings, vocabularies = list(queries), [corpus.words]
        model = None
        blocklist, live = self.blocklist(versions), self.live(versions, key_filter)
        if live:
            queries.append(Source(live.table, keeps=lambda text: live.still_stands(text, corpus)))
        if not key_filter and versions.imports:
            log = log or self.log(versions)
            queries.append(Source(log.queries, log.worth(self._stores.settings.faded)))
            words, log_endings, model = log.statistics
            endings += [] if model else [Source(log_endings), Source(words, _WORD_AS_ENDING)]
            vocabularies.append(words)
        return Sources(queries, endings, vocabularies, dictionary(index.settings.language), blocklist, model)

    def log(self, versions: Versions) -> QueryLog:
        """With every import up to `versions`."""
        wanted = versions.log_era, versions.imports
        if self._log_version < wanted:
            with self._log_lock:
                if self._log_version < wanted:
                    log = self._log if self._log_version[0] == versions.log_era else QueryLog()
                    batches = self._stores.imported.batches(self._uid, skip=log.batches)
                    self._log, self._log_version = log.extended(batches, self._stores.settings.faded), wanted
        return self._log

    def blocklist(self, versions: Versions) -> Blocklist:
        version, blocklist = self._blocklist
        if version < versions.blocked:
            blocklist = Blocklist(self._stores.blocked.get(self._uid))
            self._blocklist = versions.blocked, blocklist
        return blocklist

    def live(self, versions: Versions, key_filter: str, urgent: bool = False) -> LiveQueries | None:
        if not versions.votes:
            return None
        seconds = _FIRST_SECONDS if urgent or self._live.version is None else _NEWER_SECONDS
        version = versions.votes, time.time() // _TALLY_SECONDS
        tally = self._live.get(version, lambda: self._stores.votes.tally(self._uid), seconds, urgent)
        return tally.get(audience_of(key_filter))

    def bank(self, index: Index, versions: Versions, wait: bool) -> Bank | None:
        """The first callers wait a little for a first bank. Nobody waits for thousands of new vectors."""
        self._bank_asked_at = self._bank_asked_at or time.monotonic()
        patience = max(self._bank_asked_at + _FIRST_SECONDS - time.monotonic(), _NEWER_SECONDS)
        seconds = patience if wait and not self._bank.value else 0
        return self._bank_at(index, versions, seconds)

    def stock(self, index: Index) -> Bank | None:
        seconds = 0 if self._stock.value else _STOCK_SECONDS
        return self._stock.get(index.contents.revision, lambda: self._stores.banks.stock(index), seconds)

    def has_taken_in(self, index: Index, versions: Versions) -> bool:
        """Whether the imports up to `versions` are in full effect. It sets about whatever is missing."""
        wanted = versions.log_era, versions.imports
        _ = self.log(versions).statistics
        if index.contents.has_pictures and self._bank_log_version < wanted:
            self._bank_at(index, versions, _NEWER_SECONDS)
            return self._bank_log_version >= wanted
        return True

    def without(
        self, index: Index, versions: Versions, ids: Collection[str], queries: Iterable[str]
    ) -> tuple[Sources, Bank | None]:
        """As if no logged search had wanted these documents, and each query had been asked once less."""
        batches = (
            batch._replace(rows=[row for row in batch.rows if row.object_id not in ids])
            for batch in self._stores.imported.batches(self._uid)
        )
        log = QueryLog().extended(batches, self._stores.settings.faded)
        log = replace(log, queries=log.queries.plus(dict.fromkeys(queries, -1)))
        bank = self._stores.banks.build(index, log, self._beside_log(index, versions), lasting=False)
        return self.sources(index, versions, "", log), bank

    def _beside_log(self, index: Index, versions: Versions) -> list[Source]:
        if not (corpus := self._stores.corpora.current(index, "", _CORPUS_FOR_A_BANK_SECONDS)):
            raise ForageError(Code.UNAVAILABLE, f"The documents of `{index.name}` cannot be read.")
        live = self.live(versions, "")
        return list(map(Source, [*corpus.offers, *([live.table] if live else [])]))

    def _bank_at(self, index: Index, versions: Versions, seconds: float) -> Bank | None:
        log_version = versions.log_era, versions.imports

        def make() -> Bank | None:
            bank = self._stores.banks.build(index, self.log(versions), self._beside_log(index, versions))
            # Before the version, which tells the import's task that it may end.
            self._bank.value, self._bank_log_version = bank, log_version
            return bank

        version = log_version, versions.votes, index.contents.revision
        return self._bank.get(version, make, seconds, urgent=self._bank_log_version < log_version)


class Holdings:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._held: dict[str, Holding] = {}

    def of(self, uid: str) -> Holding:
        return self._held.get(uid) or self._held.setdefault(uid, Holding(uid, self._stores))

    def keep_only(self, uids: set[str]) -> None:
        for uid in set(self._held) - uids:
            del self._held[uid]
        self._stores.corpora.keep_only(uids)
