"""Indexes and their settings."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Body, Response
from pydantic import Field

from forage.catalog import Definition, Index, IndexSettings
from forage.errors import Code, ForageError
from forage.rebuilds import Rebuilds, rebuilt_for
from forage.trained.shared_store import model_store
from forage.trained.store import SpaceName
from forage_gateway.backends import Backends
from forage_gateway.routes.parameters import Admin, IndexName, Using, router

routes = router("indexes")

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


class Changed(IndexView):
    task_id: str | None = Field(description="Of the rebuild. Until it has succeeded, the old settings show.")


_REBUILDS: dict[int | str, dict[str, Any]] = {
    202: {"model": Changed, "description": "The index is being rebuilt."}
}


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


@routes.put("/indexes/{index}", responses=_REBUILDS)
def put_index(_: Admin, index: IndexName, settings: Settings, response: Response, using: Using) -> Changed:
    """Create the index, or replace its settings. What is left out takes its default."""
    find_or_create(index, settings, using)
    return _change(index, settings, lambda _: settings, response, using)


@routes.patch("/indexes/{index}", responses=_REBUILDS)
def patch_index(_: Admin, index: IndexName, settings: Settings, response: Response, using: Using) -> Changed:
    """Change only the settings that are sent."""

    def merged(old: IndexSettings) -> IndexSettings:
        sent = settings.model_dump(exclude_unset=True) | {"models": old.models | settings.models}
        return old.model_copy(update=sent)

    return _change(index, settings, merged, response, using)


@routes.delete("/indexes/{index}")
def delete_index(_: Admin, index: IndexName, using: Using) -> IndexView:
    """The index is gone when this returns, and its waiting tasks are canceled."""
    return IndexView.of(using.catalog.drop(index))


def _change(
    name: str,
    sent: IndexSettings,
    change: Callable[[IndexSettings], IndexSettings],
    response: Response,
    using: Backends,
) -> Changed:
    """What shaped the stored documents waits for a rebuild. The rest is in effect at once."""
    rebuilds, wanted = Rebuilds(using.redis), None

    def at_once(old: Index) -> IndexSettings:
        nonlocal wanted
        wanted, running = None, rebuilds.find(old.uid)
        coming = running.applied_to(old.settings) if running else old.settings
        new, pictures, known = change(coming), old.definition.picture_model, old.settings.text_model
        # The queue first: a write that leaves it has been counted by then.
        if old.uid in using.queue.backlog() or using.catalog.get(name).contents.documents:
            _keep_fields(old, new)
        elif not running:
            return _checked(new, pictures, using, known)
        if new.text_model and new.text_model != coming.text_model:
            using.encoder.describe(new.text_model)
        wanted = rebuilt_for(new) | {"text_model": new.text_model or coming.text_model}
        return _checked(new.model_copy(update=rebuilt_for(old.settings)), pictures, using, known)

    index = using.catalog.update(name, at_once)
    task_id = rebuilds.ask(name, wanted, _has_new_weights(index, sent, using)) if wanted else None
    response.status_code = 202 if task_id else 200
    return Changed(**dict(IndexView.of(index)), task_id=task_id)


def _keep_fields(old: Index, new: IndexSettings) -> None:
    for name in ("id_field", "image_field"):
        if getattr(new, name) != getattr(old.settings, name):
            raise ForageError(
                Code.INDEX_CONFLICT,
                f"`{name}` is {getattr(old.settings, name)!r} and cannot change while `{old.name}` holds "
                "documents. Create another index with the new settings and add the documents to it.",
            )


def _has_new_weights(index: Index, sent: IndexSettings, using: Backends) -> bool:
    """Whether the index's own model was named, and other weights are now served under that name."""
    space = index.contents.text_space
    if not space or space.model != sent.text_model:
        return False
    return using.encoder.describe(space.model).fingerprint != space.fingerprint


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
