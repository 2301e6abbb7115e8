"""One way for every model: examples, a split, learning, judgement, export, a manifest, promotion."""

from datetime import UTC, datetime
from importlib import import_module
from typing import Any

from forage.catalog import Definition, Index
from forage.trained.request import Role, role_of
from forage.trained.shared_store import model_store
from forage.trained.store import Encoder, Manifest, ModelStore
from forage_trainer.examples import examples_of, split
from forage_trainer.workshop import LEARNT, PREPARED, Workshop

# Each has `examples.SOURCING`, and `lesson.prepare(workshop, split, device) -> Lesson`.
_PACKAGES = {
    Role.RANKER: "forage_trainer.rankers",
    Role.COMPOSER: "forage_trainer.composer",
    Role.SESSION: "forage_trainer.session",
    Role.COMPLETER: "forage_trainer.completer",
    Role.PATCHES: "forage_trainer.patches",
    Role.SUGGESTER: "forage_trainer.suggester",
}


def train(workshop: Workshop) -> dict[str, Any]:
    """The task's result. Each step finds what an interrupted run left, so this can be called again."""
    workshop.report(0)
    store = model_store(workshop.settings, workshop.redis)
    manifest = store.find(workshop.job.model_id) or _make(workshop, store)
    promoted = workshop.plan.promote and manifest.after > manifest.before and _promote(manifest, workshop)
    return manifest.model_dump(include={"model_id", "metric", "before", "after"}) | {"promoted": promoted}


def _make(workshop: Workshop, store: ModelStore) -> Manifest:
    plan, role = workshop.plan, role_of(workshop.plan.model)
    sourcing = import_module(f"{_PACKAGES[role]}.examples").SOURCING
    examples = split(examples_of(workshop, sourcing), sourcing)

    # Imported here, so that bad examples are refused without the seconds that torch takes to load.
    from forage_trainer.fitting import Fitting, set_up_torch

    device = set_up_torch(workshop.threads, plan.seed)
    lesson = import_module(f"{_PACKAGES[role]}.lesson").prepare(workshop, examples, device)
    fitting = Fitting(lesson, plan, workshop.folder, workshop.checkpoint_seconds)
    progress = fitting.run(lambda share: workshop.report(PREPARED + share * (LEARNT - PREPARED)))
    workshop.report(LEARNT)

    rival = workshop.catalog.get(workshop.job.index).settings.models.get(role)
    verdict = lesson.judge(rival)
    draft = workshop.fresh_folder("model")
    lesson.export(draft)
    manifest = Manifest(
        model_id=workshop.job.model_id,
        role=role,
        index=workshop.job.index,
        created=datetime.now(UTC),
        plan=plan,
        encoders={name: Encoder(**dict(workshop.space(name))) for name in lesson.spaces},
        trained_on=len(lesson.training),
        held_out=len(lesson.held_out),
        seconds=round(progress.seconds, 1),
        losses=progress.checks,
        rival=rival,
        **vars(verdict),
    )
    store.add(draft, manifest)
    return manifest


def _promote(manifest: Manifest, workshop: Workshop) -> bool:
    def in_the_rivals_place(index: Index) -> Definition:
        # An admin may have chosen another model meanwhile, which this one has not met.
        if not workshop.job.is_for(index) or index.settings.models.get(manifest.role) != manifest.rival:
            return index.definition
        return index.definition.with_model(manifest.role, manifest.model_id)

    index = workshop.catalog.redefine(manifest.index, in_the_rivals_place)
    return index.settings.models.get(manifest.role) == manifest.model_id
