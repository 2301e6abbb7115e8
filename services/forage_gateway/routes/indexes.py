"""Indexes and their settings."""

from typing import Annotated

from fastapi import Body

from forage.catalog import Definition, Index, IndexSettings
from forage.errors import Code, ForageError
from forage.trained.shared_store import model_store
from forage.trained.store import SpaceName
from forage_gateway.backends import Backends
from forage_gateway.routes.parameters import Admin, IndexName, Using, router

routes = router("indexes")

# What is stored was made under these.
_FIXED_BY_DOCUMENTS = ("id_field", "text_fields", "image_field", "text_model", "language")

Settings = Annotated[IndexSettings, Body(default_factory=IndexSettings)]


class IndexView(IndexSettings):
    name: str
    uid: str
    picture_model: str
    documents: int

    @classmethod
    def of(cls, index: Index) -> "IndexView":
        definition = index.definition.model_dump(include={"name", "uid", "picture_model"})
        return cls(**definition, **index.settings.model_dump(), documents=index.contents.documents)


def find_or_create(name: str, settings: IndexSettings, using: Backends) -> Index:
    pictures = using.settings.picture_model
    return using.catalog.find(name) or using.catalog.create(
        Definition(name=name, settings=_checked(settings, pictures, using), picture_model=pictures)
    )


@routes.get("/indexes")
def list_indexes(_: Admin, using: Using) -> list[IndexView]:
    return [IndexView.of(index) for index in using.catalog.all()]


@routes.get("/indexes/{index}")
def get_index(_: Admin, index: IndexName, using: Using) -> IndexView:
    return IndexView.of(using.catalog.get(index))


@routes.put("/indexes/{index}")
def put_index(_: Admin, index: IndexName, settings: Settings, using: Using) -> IndexView:
    """Create the index, or replace its settings. What is left out takes its default."""
    find_or_create(index, settings, using)
    return IndexView.of(using.catalog.update(index, lambda old: _changed(old, settings, using)))


@routes.patch("/indexes/{index}")
def patch_index(_: Admin, index: IndexName, settings: Settings, using: Using) -> IndexView:
    """Change only the settings that are sent."""

    def merged(old: Index) -> IndexSettings:
        sent = settings.model_dump(exclude_unset=True) | {"models": old.settings.models | settings.models}
        return _changed(old, old.settings.model_copy(update=sent), using)

    return IndexView.of(using.catalog.update(index, merged))


@routes.delete("/indexes/{index}")
def delete_index(_: Admin, index: IndexName, using: Using) -> IndexView:
    """The index is gone when this returns, and its waiting tasks are canceled."""
    found = using.catalog.get(index)
    using.catalog.drop(found)
    return IndexView.of(found)


def _changed(old: Index, new: IndexSettings, using: Backends) -> IndexSettings:
    if old.contents.documents and not new.text_model:
        new = new.model_copy(update={"text_model": old.settings.text_model})
    new = _checked(new, old.definition.picture_model, using, known_model=old.settings.text_model)
    fixed = [name for name in _FIXED_BY_DOCUMENTS if getattr(new, name) != getattr(old.settings, name)]
    # The queue first: a write that leaves it has been counted by then.
    if fixed and (old.uid in using.queue.backlog() or using.catalog.get(old.name).contents.documents):
        raise ForageError(
            Code.INDEX_CONFLICT,
            f"`{fixed[0]}` is {getattr(old.settings, fixed[0])!r} and cannot change while `{old.name}` holds "
            "documents. Create another index with the new settings and add the documents to it.",
        )
    return new


def _checked(
    settings: IndexSettings, picture_model: str, using: Backends, known_model: str | None = None
) -> IndexSettings:
    if settings.id_field == settings.image_field:
        raise ForageError(
            Code.INVALID_REQUEST, f"`id_field` and `image_field` are both `{settings.id_field}`."
        )
    text_model = settings.text_model or using.settings.text_model
    if text_model not in (known_model, using.settings.text_model):
        using.encoder.describe(text_model)
    models = {role: id for role, id in settings.models.items() if id is not None}
    for role, model_id in models.items():
        _check_model(role, model_id, {"text": text_model, "picture": picture_model}, using)
    return settings.model_copy(update={"text_model": text_model, "models": models})


def _check_model(role: str, model_id: str, encoders: dict[SpaceName, str], using: Backends) -> None:
    sent = f"`models.{role[:80]}` is `{model_id[:80]}`"
    manifest = model_store(using.settings, using.redis).find(model_id)
    if not manifest:
        message = f"{sent}, and no trained model has that id. GET /models lists them."
        raise ForageError(Code.INVALID_MODEL, message)
    if manifest.role != role:
        raise ForageError(Code.INVALID_MODEL, f"{sent}, whose role is `{manifest.role}`.")
    for space in manifest.encoders:
        manifest.require_encoder(space, encoders[space], using.encoder.describe(encoders[space]).fingerprint)
