"""An index as one caller may see it."""

from collections.abc import Iterable
from dataclasses import dataclass

from forage import filters
from forage.catalog import Index
from forage.documents import is_displayed
from forage.errors import Code, ForageError
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2 import Include, SortKey
from forage_retrieval.features.fields import FIELDS, meant_by, spelt_out
from forage_retrieval.store.conditions import Among, Where
from forage_retrieval.store.records import Record, key_of
from forage_retrieval.store.stores import Store


@dataclass(frozen=True)
class View:
    index: Index
    store: Store
    where: Where
    displayed_only: bool

    @classmethod
    def of(cls, scope: Scope, index: Index, store: Store) -> "View":
        asked = [filters.parse(source) for source in scope.filters]
        bound = [filters.parse(scope.key_filter)] if scope.key_filter else []
        where = [spelt_out(f, store.documents, index.settings.image_field) for f in (*bound, *asked)]
        view = cls(index, store, where, scope.displayed_only)
        view.check_fields("filter", (field for parsed in asked for field in filters.fields_of(parsed)))
        return view

    def check_fields(self, purpose: str, fields: Iterable[str]) -> None:
        """Filtering, counting or sorting by a field would tell its values."""
        for field in fields:
            is_feature = meant_by(field, self.store.documents) in FIELDS.values()
            if self.displayed_only and not (is_feature or is_displayed(field, self.index.settings)):
                raise ForageError(
                    Code.FORBIDDEN,
                    f"`{purpose}` names `{field[:80]}`, which is not among the index's `displayed_fields`.",
                )

    def sort_keys(self, asked: Iterable[SortKey]) -> list[SortKey]:
        keys = [
            SortKey(field=meant_by(k.field, self.store.documents), descending=k.descending) for k in asked
        ]
        self.check_fields("sort", (key.field for key in keys))
        return keys

    def records(self, ids: Iterable[str], include: Include | None = None) -> list[Record]:
        """In the order given, without those that are unknown or that the filters hide."""
        keys = {id: key_of(id) for id in ids}
        visible = list(keys.values())
        if self.where and keys:
            visible = self.store.documents.keys([*self.where, Among(visible)], len(keys))
        found = self.records_at(visible, include or Include())
        return [found[key] for id, key in keys.items() if key in found and found[key].id == id]

    def records_at(self, keys: Iterable[int], include: Include) -> dict[int, Record]:
        """Of keys that are known to be visible, with no more vectors than `include` needs."""
        vectors_of = self.index.contents if include.vectors or include.passages else None
        return self.store.documents.records(keys, vectors_of, passage_vectors=include.passages)
