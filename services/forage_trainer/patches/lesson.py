"""How the patch model learns: an aim from any example, classes from labels, and a finder from boxes."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from forage.errors import Code, ForageError
from forage.regions.layout import Layout
from forage.trained.patch_model import AIM, BOXES, CLASSES, PatchModel, box_feed
from forage.trained.shared_store import model_store
from forage_trainer.examples import FEWEST_NEEDS, Split
from forage_trainer.export import export
from forage_trainer.lesson import Verdict
from forage_trainer.patches.aim import Aim, aim_loss
from forage_trainer.patches.averaged import Averaged
from forage_trainer.patches.cases import Case, boxed, cases_of
from forage_trainer.patches.classes import PatchClasses
from forage_trainer.patches.finder import Finder
from forage_trainer.patches.from_boxes import box_loss, fit_bernoulli
from forage_trainer.patches.judging import box_figures, class_f1, presence_auc
from forage_trainer.patches.mentions import Mention, labels_of, mentions, phrases_of
from forage_trainer.patches.principal import Principal
from forage_trainer.workshop import Workshop

_SAMPLED_PICTURES, _CELL_STRIDE = 1000, 9
_RATE, _DECAY = 4e-3, 0.05


def prepare(workshop: Workshop, split: Split, device: torch.device) -> "PatchLesson":
    training, held_out = mentions(workshop, split.training), mentions(workshop, split.held_out)
    if not _suffice(training, held_out):
        raise ForageError(
            Code.INVALID_EXAMPLES,
            f"A patch model learns from phrases without `like` whose document has a picture. Only "
            f"{len(training)} such are left to learn from and {len(held_out)} held out; it needs "
            f"{FEWEST_NEEDS // 2} and 1.",
        )
    lesson = PatchLesson(training, held_out, workshop)
    lesson.network.to(device)
    return lesson


class Parts(nn.Module):
    def __init__(self, aim: Aim, classes: PatchClasses | None, finder: Finder | None) -> None:
        super().__init__()
        self.aim, self.classes, self.finder = aim, classes, finder

    def chances(self, phrases: Tensor) -> Tensor:
        """The finder reads the classes, and does not teach them."""
        return self.classes(phrases).detach() if self.classes else phrases.new_ones(len(phrases), 1)


class PatchLesson:
    spaces = ("picture",)

    def __init__(self, training: Sequence[Mention], held_out: Sequence[Mention], workshop: Workshop) -> None:
        self._workshop, self._labels, self._judged = workshop, labels_of(training), held_out
        self._graphs = workshop.fresh_folder("graphs")
        phrases, cells = Principal(torch.from_numpy(phrases_of(training))), Principal(_some_cells(training))
        self.training, self.held_out = cases_of(training, cells), cases_of(held_out, cells)
        # With few examples, an epoch must still hold enough steps to be judged by.
        self.cases_a_step = min(max(len(training) // 16, 4), 32)
        classes = PatchClasses(phrases, self._labels) if self._labels else None
        finder = None
        if _suffice(boxed(self.training), boxed(self.held_out)):
            bernoulli = fit_bernoulli([self.training[n] for n in boxed(self.training)], self._labels)
            finder = Finder(cells, phrases, bernoulli, workshop.plan.without)
        self.network = Averaged(Parts(Aim(phrases, cells), classes, finder))

    def optimisers(self) -> list[Optimizer]:
        weights = self.network.learner.parameters()
        return [self.network.following(AdamW(weights, _RATE, (0.9, 0.98), weight_decay=_DECAY, fused=True))]

    def loss(self, cases: Sequence[Case], random: Generator) -> Tensor:
        parts, said = self.network.current, [case.mention for case in cases]
        phrases = torch.from_numpy(phrases_of(said)).to(next(parts.parameters()))
        loss = aim_loss(parts.aim, cases, phrases)
        if parts.classes:
            loss = loss + parts.classes.loss(phrases, said)
        if parts.finder and (rows := boxed(cases)):
            found = box_loss(
                parts.finder, [cases[n] for n in rows], phrases[rows], parts.chances(phrases[rows])
            )
            loss = loss + found * len(rows) / len(cases)
        return loss

    def judge(self, rival: str | None) -> Verdict:
        store, judged = model_store(self._workshop.settings, self._workshop.redis), self._judged
        active = PatchModel.load(store.folder(rival), store.get(rival), 1) if rival else None
        self._write(self._graphs)
        labels = self._labels
        if active and (active.folder / BOXES).exists() and not self.network.average.finder:
            # Clicks must not undo what boxes have taught. The finder reads the classes, so they come too.
            (self._graphs / CLASSES).unlink(missing_ok=True)
            for graph in (*active.folder.glob(f"{BOXES}*"), *active.folder.glob(f"{CLASSES}*")):
                shutil.copy(graph, self._graphs)
            labels = list(active.labels)
        model = PatchModel(self._graphs, labels)
        facts = {"labels": labels, **class_f1(model, judged)}
        auc_before, auc_after = presence_auc(active, judged), presence_auc(model, judged)
        if not self.network.average.finder:
            return Verdict("presence AUC", auc_before, auc_after, facts)
        before, after = box_figures(active, judged), box_figures(model, judged)
        facts |= {"point": [before["point"], after["point"]], "presence_auc": [auc_before, auc_after]}
        return Verdict("IoU >= 0.5", before["box"], after["box"], facts)

    def export(self, folder: Path) -> None:
        shutil.copytree(self._graphs, folder, dirs_exist_ok=True)

    @torch.no_grad()
    def _write(self, folder: Path) -> None:
        parts = self.network.average.cpu().eval()
        said = [case.mention for case in self.training[:3]]
        batches = [torch.from_numpy(phrases_of(said[:count])) for count in (2, 3, 1)]
        of_phrases = [{"phrases": phrases} for phrases in batches]
        if parts.classes:
            export(parts.classes, folder / CLASSES, of_phrases, [0])
        export(parts.aim, folder / AIM, of_phrases, [0])
        if not parts.finder:
            return
        picture = said[0].picture.patch_map, Layout.of(said[0].picture.thumbnail)
        feeds = [box_feed(some.numpy(), parts.chances(some).numpy(), *picture) for some in batches]
        tensors = [{name: torch.from_numpy(array) for name, array in feed.items()} for feed in feeds]
        free = {name: [0] for name in ("phrases", "classes", "matches", "untrained")}
        export(parts.finder, folder / BOXES, tensors, free)


def _suffice(training: Sequence[object], held_out: Sequence[object]) -> bool:
    return len(training) >= FEWEST_NEEDS // 2 and bool(held_out)


def _some_cells(mentions: Sequence[Mention]) -> Tensor:
    pictures = list(dict.fromkeys(mention.picture for mention in mentions))[:_SAMPLED_PICTURES]
    # A copy, or each would keep all of its picture's cells alive.
    some = [picture.patch_map.vectors()[::_CELL_STRIDE].copy() for picture in pictures]
    return torch.from_numpy(np.concatenate(some))
