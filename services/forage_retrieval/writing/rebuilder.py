"""Fills a second store under an index's new settings, a step at a time, and then swaps the two.

Steps run between the index's writes, in the thread that applies those. So nothing changes during a step, and
the last one leaves the new store with exactly the old one's documents. Each may be repeated after a crash.
"""

from collections.abc import Sequence
from dataclasses import replace

from forage.catalog import Contents, Index
from forage.errors import ForageError
from forage.lease import Lease
from forage.rebuilds import Rebuild, Rebuilds
from forage.trained.store import ModelStore
from forage_retrieval.store.collection import Fence
from forage_retrieval.store.records import Record, key_of
from forage_retrieval.store.stores import Store, Stores
from forage_retrieval.writing.drafts import Draft, Picture
from forage_retrieval.writing.indexer import Indexer, Tools

# Documents. A write waits for at most one step.
_STEP = 128


class Rebuilder:
    def __init__(self, rebuilds: Rebuilds, stores: Stores, models: ModelStore, tools: Tools) -> None:
        self.rebuilds, self._stores, self._models, self._tools = rebuilds, stores, models, tools

    def step(self, index: Index, rebuild: Rebuild, lease: Lease) -> None:
        old, revision = self._stores.of(index), index.contents.revision
        copier = self._copier(index, rebuild, lease)
        # One revision more, for a write that failed halfway has changed documents too.
        changed = self._tools.changes.between(index.uid, rebuild.revision, revision + 1)
        start = rebuild.next_key
        if changed is None:
            copier.clear()
            changed, start = set(), 0
        keys = old.documents.keys((), _STEP + 1, start)
        wanted = sorted({*map(key_of, changed), *keys[:_STEP]})
        for at in range(0, len(wanted), _STEP):
            copier.copy(wanted[at : at + _STEP], old, index.contents)
        if len(keys) > _STEP:
            advanced = rebuild.model_copy(update={"next_key": keys[_STEP], "revision": revision})
            self.rebuilds.advance(advanced, _STEP, lease)
        else:
            built = copier.finish()
            self.rebuilds.swap(rebuild, index.name, built, lambda id: self._fits(id, built), lease)

    def _copier(self, index: Index, rebuild: Rebuild, lease: Lease) -> "_Copier":
        own = {"rebuilt_in": rebuild.store_id, "settings": rebuild.applied_to(index.settings)}
        new = self._tools.catalog.with_contents(index.definition.model_copy(update=own))
        # Revisions grow with the writes, and stay far below the queue's positions, which follow the swap.
        store = self._stores.of(new, Fence(index.contents.revision, lease.renew))
        return _Copier(new, store, self._tools, lease)

    def _fits(self, model_id: str, built: Contents) -> bool:
        manifest = self._models.find(model_id)
        if not manifest or not (learnt_on := manifest.encoders.get("text")):
            return True
        return bool(built.text_space and built.text_space.fingerprint == learnt_on.fingerprint)


class _Copier(Indexer):
    """Writes to the new store what the old one holds. It encodes only texts that the change touches."""

    def copy(self, keys: Sequence[int], old: Store, held: Contents) -> None:
        """Those that the old store lacks leave the new one."""
        records = old.documents.records(keys, held)
        present = self._store.documents.records(keys)
        self._delete([key for key in present if key not in records])
        self._store.pictures.delete(k for k in present if k in records and not records[k].picture_size)
        if held.picture_space and held.picture_space != self._contents.picture_space:
            self._add_space(picture_space=held.picture_space)
        pictures = old.pictures.whole([key for key, record in records.items() if record.picture_size])
        self._store.pictures.put({records[key].id: parts for key, parts in pictures.items()})
        self._save([self._redrafted(record, held) for record in records.values()], {})
        self._store.documents.flush()

    def clear(self) -> None:
        for keys in self._store.documents.batches((), 10_000):
            self._delete(keys)

    def finish(self) -> Contents:
        self._follow_mean_length()
        self._publish_totals(self._store.documents.size())
        return self._contents

    def _announce(self, ids: Sequence[str]) -> None:
        """Nobody reads this store yet."""

    def _redrafted(self, record: Record, held: Contents) -> Draft:
        old, new = held.text_space, self._contents.text_space
        same_model = old and new and old.fingerprint == new.fingerprint
        # Features follow the language too, and cost little.
        kept = replace(record, features={}, text_digest=record.text_digest if same_model else "")
        picture = Picture(record.picture_digest) if record.picture_digest else None
        try:
            return Draft(record.id, record.fields, picture, kept, self._index.settings)
        except ForageError as error:
            raise ForageError(error.code, f"Document `{record.id[:200]}`: {error}") from None
