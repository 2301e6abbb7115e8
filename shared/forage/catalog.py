"""The list of indexes, in the durable Redis: what the admin set, and what retrieval found inside."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self, cast

from pydantic import BaseModel, ConfigDict, Field, field_validator
from redis import Redis
from redis.client import Pipeline

from forage.errors import Code, ForageError
from forage.stored import Stored
from forage.text.languages import LANGUAGES
from forage.v1.common_pb2 import Scope
from forage.v1.encoder_pb2 import Model

INDEX_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}"
# Searches that began on a store have this long to end before it is erased.
GRACE_SECONDS = 5
DEFINITIONS = "forage:indexes"
_CONTENTS = "forage:contents"
_DROPPED = "forage:dropped"
_RETIRED = "forage:retired-stores"
_ROLLBACKS = 10
# Nearly every call begins with this, so it takes one round trip.
_FIND = """
local definition = redis.call('HGET', KEYS[1], ARGV[1])
if not definition then return end
local fields = cjson.decode(definition)
local store = type(fields.rebuilt_in) == 'string' and fields.rebuilt_in or fields.uid
return {definition, redis.call('HGET', KEYS[2], store or '')}
"""

FieldName = Annotated[str, Field(min_length=1, max_length=256)]


class IndexSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    id_field: FieldName = "id"
    text_fields: list[FieldName] | None = Field(
        None, max_length=1000, description="The fields to search; `null` for every string field."
    )
    image_field: FieldName = "image"
    displayed_fields: list[FieldName] | None = Field(
        None, max_length=1000, description="The fields that hits and search keys show; `null` for all."
    )
    text_model: str | None = Field(
        None, min_length=1, description="A Hugging Face name or a folder; `null` for the server's default."
    )
    language: str = Field("en", description="An ISO 639-1 code. It chooses the stemmer and the stop words.")
    models: dict[str, str | None] = Field({}, description="Trained models by role; `null` for the default.")

    @field_validator("language")
    @classmethod
    def _known(cls, language: str) -> str:
        if language not in LANGUAGES:
            raise ValueError(f"it should be one of {', '.join(sorted(LANGUAGES))}")
        return language


def new_uid() -> str:
    return secrets.token_hex(8)


class Definition(Stored):
    name: str
    # Tells an index from an earlier one of the same name, and names its queue, its logs and its first store.
    uid: str = Field(default_factory=new_uid)
    # The store that its last rebuild filled.
    rebuilt_in: str | None = None
    settings: IndexSettings
    picture_model: str
    # By role, the models that were active before, the latest last. `None` is the default.
    earlier_models: dict[str, list[str | None]] = Field(default_factory=dict)
    # Of a restored index, the uid with which it was created.
    first_uid: str | None = None
    # A restored index goes on telling its visitors apart as the server did where it began.
    visitor_salt: str | None = Field(None, pattern="^[0-9a-f]{64}$")

    @property
    def store_id(self) -> str:
        return self.rebuilt_in or self.uid

    def with_settings(self, settings: IndexSettings) -> Self:
        old, new, earlier = self.settings.models, settings.models, dict(self.earlier_models)
        for role in old.keys() | new.keys():
            if old.get(role) != new.get(role):
                earlier[role] = [*earlier.get(role, []), old.get(role)][-_ROLLBACKS:]
        return self.model_copy(update={"settings": settings, "earlier_models": earlier})

    def with_model(self, role: str, model_id: str | None) -> Self:
        models = {name: id for name, id in (self.settings.models | {role: model_id}).items() if id}
        return self.with_settings(self.settings.model_copy(update={"models": models}))


class Space(BaseModel):
    """The weights that made one kind of an index's vectors."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    model: str
    fingerprint: str
    width: int

    def served_by(self) -> Model:
        return Model(name=self.model, fingerprint=self.fingerprint)


class TextSpace(Space):
    # The model's usual cosine between a query and a passage that has nothing, or much, to do with it.
    unrelated: float
    related: float
    # A packed unit vector: what very short texts have in common, whatever they say.
    brevity: bytes = b""
    # The cosine that one in twenty unrelated pairs reaches, once `brevity` is taken out of the query.
    chance: float | None = None


class PictureSpace(Space):
    # Packed vectors: what any phrase has in common with any other, and the index's mean picture.
    background: bytes
    mean: bytes


class Contents(Stored):
    documents: int = 0
    has_text: bool = False
    has_pictures: bool = False
    text_space: TextSpace | None = None
    picture_space: PictureSpace | None = None
    # The mean number of terms that the stored BM25 weights assume.
    mean_length: float | None = None
    # Grows whenever the spaces are chosen anew, by a rebuild or by an index that was emptied.
    era: int = 0
    # Grows with every write.
    revision: int = 0
    # Documents written or deleted since the store was last optimised.
    changes: int = 0


@dataclass(frozen=True)
class Index:
    definition: Definition
    contents: Contents

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def uid(self) -> str:
        return self.definition.uid

    @property
    def store_id(self) -> str:
        return self.definition.store_id

    @property
    def lineage(self) -> str:
        """Like `uid`, but the same after a restore."""
        return self.definition.first_uid or self.uid

    @property
    def edition(self) -> str:
        """Vectors from two editions may not be compared."""
        return f"{self.uid}.{self.contents.era}"

    def pinned(self, scope: Scope) -> Scope:
        """A copy that the services refuse once the index has another edition."""
        pinned = Scope(edition=self.edition)
        pinned.MergeFrom(scope)
        return pinned

    @property
    def settings(self) -> IndexSettings:
        return self.definition.settings

    @property
    def text_model(self) -> Model:
        space = self.contents.text_space
        return space.served_by() if space else Model(name=self.settings.text_model or "")

    @property
    def picture_model(self) -> Model:
        space = self.contents.picture_space
        return space.served_by() if space else Model(name=self.definition.picture_model)


class Catalog:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def find(self, name: str) -> Index | None:
        stored = self._redis.eval_ro(_FIND, 2, DEFINITIONS, _CONTENTS, name)
        return _parsed(*stored) if stored else None

    def get(self, name: str) -> Index:
        if index := self.find(name):
            return index
        raise ForageError(
            Code.INDEX_NOT_FOUND, f"There is no index `{name}`. Add documents to it to create it."
        )

    def of(self, scope: Scope) -> Index:
        """Unless the scope is pinned to an edition that has passed."""
        index = self.get(scope.index)
        if scope.edition not in ("", index.edition):
            raise ForageError(Code.UNAVAILABLE, f"`{index.name}` has just been rebuilt. Try again.")
        return index

    def all(self) -> list[Index]:
        definitions = map(Definition.load, self._redis.hvals(DEFINITIONS))
        return sorted(map(self.with_contents, definitions), key=lambda index: index.name)

    def create(self, definition: Definition) -> Index:
        """Add the index unless one of that name exists; give whichever stands."""
        self._redis.hsetnx(DEFINITIONS, definition.name, definition.model_dump_json())
        return self.get(definition.name)

    def update(self, name: str, change: Callable[[Index], IndexSettings]) -> Index:
        return self.redefine(name, lambda index: index.definition.with_settings(change(index)))

    def redefine(self, name: str, change: Callable[[Index], Definition]) -> Index:
        def attempt(pipe: Pipeline) -> None:
            definition = change(self.get(name))
            pipe.multi()
            pipe.hset(DEFINITIONS, name, definition.model_dump_json())

        self._redis.transaction(attempt, DEFINITIONS)
        return self.get(name)

    def drop(self, name: str) -> Index:
        def attempt(pipe: Pipeline) -> Any:
            index = self.get(name)
            pipe.multi()
            Catalog(pipe).remove(index)
            return index

        return cast(Index, self._redis.transaction(attempt, DEFINITIONS, value_from_callable=True))

    def save(self, index: Index) -> None:
        """Like `remove`, for a transaction that watches `DEFINITIONS`."""
        self._redis.hset(DEFINITIONS, index.name, index.definition.model_dump_json())
        self.save_contents(index.store_id, index.contents)
        self._redis.zrem(_RETIRED, f"{index.uid} {index.store_id}")

    def remove(self, index: Index) -> None:
        self._redis.hdel(DEFINITIONS, index.name)
        self._redis.sadd(_DROPPED, index.uid)
        if index.store_id != index.uid:
            self.retire(index.uid, index.store_id, 0)

    def dropped(self) -> list[str]:
        """The uids whose data is to be erased. An index that is merely absent is never erased."""
        uids: set[Any] = self._redis.smembers(_DROPPED)
        return [uid.decode() for uid in uids]

    def forget(self, uid: str) -> None:
        self._redis.hdel(_CONTENTS, uid)
        self._redis.srem(_DROPPED, uid)

    def retire(self, uid: str, store_id: str, seconds: float = GRACE_SECONDS) -> None:
        """Have a store that no index uses erased after that time."""
        self._redis.zadd(_RETIRED, {f"{uid} {store_id}": time.time() + seconds})

    def retired(self) -> dict[str, list[str]]:
        """The stores whose time has come, by their index's uid."""
        due: Any = self._redis.zrangebyscore(_RETIRED, 0, time.time())
        stores = defaultdict(list)
        for uid, store_id in (member.decode().split() for member in due):
            stores[uid].append(store_id)
        return stores

    def forget_store(self, uid: str, store_id: str) -> None:
        self._redis.hdel(_CONTENTS, store_id)
        self._redis.zrem(_RETIRED, f"{uid} {store_id}")

    def save_contents(self, store_id: str, contents: Contents) -> None:
        self._redis.hset(_CONTENTS, store_id, contents.model_dump_json())

    def with_contents(self, definition: Definition) -> Index:
        """They are kept by store, so a swap cannot pair one store with another's."""
        return Index(definition, _contents(self._redis.hget(_CONTENTS, definition.store_id)))


@lru_cache(64)
def _parsed(definition: bytes, contents: bytes | None) -> Index:
    return Index(Definition.load(definition), _contents(contents))


def _contents(stored: bytes | str | None) -> Contents:
    return Contents.load(stored) if stored else Contents()
