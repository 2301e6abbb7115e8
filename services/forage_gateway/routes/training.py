"""Training, and the models that it makes."""

from importlib.util import find_spec
from typing import Any

from pydantic import Field

from forage.catalog import Definition, Index
from forage.disk import require_room
from forage.errors import Code, ForageError
from forage.tasks import new_task_id
from forage.trained.jobs import Job, Jobs
from forage.trained.request import MAX_EXAMPLES, Plan, Role
from forage.trained.shared_store import model_store
from forage.trained.store import Manifest, ModelStore
from forage_gateway.backends import Backends
from forage_gateway.routes.indexes import IndexView
from forage_gateway.routes.parameters import Accepted, Admin, IndexName, Using, router

routes = router("training")

_TRAIN_EXTRA = ("torch", "onnxscript", "gensim")


class Training(Plan):
    examples: list[Any] | None = Field(
        None,
        max_length=MAX_EXAMPLES,
        description='Each like `{"turns": ["a dog"], "object_id": "7"}`, with `relevance`, `like`, `box` and '
        "`label` if known. A malformed one fails the task. By default, the index's events and queries.",
    )


class ModelView(Manifest):
    used_by: list[str] = Field(description="The indexes on which it is active.")

    @classmethod
    def of(cls, manifest: Manifest, indexes: list[Index]) -> "ModelView":
        users = [index.name for index in indexes if manifest.model_id in index.settings.models.values()]
        return cls(**dict(manifest), used_by=users)


@routes.post("/indexes/{index}/train", status_code=202)
def train(_: Admin, index: IndexName, body: Training, using: Using) -> Accepted:
    """Train a model on the index. It becomes active there if it beats the active one on held-out examples."""
    found = using.catalog.get(index)
    require_room(using.settings.data)
    if not using.settings.trainer_job:
        require_the_extra()
    job = Job(
        task_id=new_task_id(),
        index=index,
        uid=found.uid,
        version=f"{found.edition}.{found.contents.revision}",
        plan=Plan(**body.model_dump(exclude={"examples"})),
    )
    Jobs(using.redis).submit(job, body.examples)
    return Accepted(task_id=job.task_id)


@routes.delete("/indexes/{index}/train")
def cancel_training(_: Admin, index: IndexName, using: Using) -> list[Accepted]:
    """Cancel the index's trainings, waiting or under way, and list their tasks."""
    uid, jobs = using.catalog.get(index).uid, Jobs(using.redis)
    canceled = [job for job in jobs.waiting() if job.uid == uid]
    for job in canceled:
        jobs.cancel(job)
    return [Accepted(task_id=job.task_id) for job in canceled]


@routes.post("/indexes/{index}/models/{role}/rollback")
def roll_back(_: Admin, index: IndexName, role: Role, using: Using) -> IndexView:
    """Go back to the model that was active before. Each call goes one further, past deleted models."""

    def rolled_back(old: Index) -> Definition:
        history = old.definition.earlier_models
        earlier = [id for id in history.get(role, []) if id is None or _store(using).find(id)]
        if not earlier:
            raise ForageError(Code.INVALID_REQUEST, f"`{index}` has no earlier {role} to go back to.")
        definition = old.definition.with_model(role, earlier.pop())
        return definition.model_copy(update={"earlier_models": history | {role: earlier}})

    return IndexView.of(using.catalog.redefine(index, rolled_back))


@routes.get("/models")
def list_models(_: Admin, using: Using) -> list[ModelView]:
    """The newest first. Each can serve any index that has its `encoders`."""
    indexes = using.catalog.all()
    return [ModelView.of(manifest, indexes) for manifest in _store(using).all()]


@routes.get("/models/{model_id}")
def get_model(_: Admin, model_id: str, using: Using) -> ModelView:
    return ModelView.of(_store(using).get(model_id), using.catalog.all())


@routes.delete("/models/{model_id}")
def delete_model(_: Admin, model_id: str, using: Using) -> ModelView:
    model = ModelView.of(_store(using).get(model_id), using.catalog.all())
    if model.used_by:
        raise ForageError(
            Code.MODEL_IN_USE,
            f"`{model_id}` is active on `{model.used_by[0]}`. Set `models.{model.role}` there first.",
        )
    _store(using).remove(model)
    return model


def require_the_extra() -> None:
    if missing := [package for package in _TRAIN_EXTRA if not find_spec(package)]:
        raise ForageError(
            Code.TRAINER_MISSING,
            f"Training needs {', '.join(missing)}. In the server's clone of Forage: pip install '.[train]'",
        )


def _store(using: Backends) -> ModelStore:
    return model_store(using.settings, using.redis)
