"""The LSTM learns to spell each query with its picture in view, and now and then without."""

import math
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.optim import AdamW, Optimizer

from forage.trained.character_model import ADAPTER, ALPHABET, STEP, STEP_INPUTS, Alphabet, CharacterModel
from forage.trained.completer import JUDGED, Blend, TrainedCompleter
from forage.trained.shared_store import model_store
from forage.trained.store import SpaceName
from forage.vectors import Floats, unit
from forage_trainer.completer.network import HIDDEN, AdaptedLstm
from forage_trainer.completer.queries import Query, queries_of
from forage_trainer.completer.rehearsal import Rehearsal
from forage_trainer.completer.words import lexicon, word_evidence
from forage_trainer.examples import Split
from forage_trainer.export import export
from forage_trainer.lesson import Verdict
from forage_trainer.workshop import Workshop

_MOST_CHARACTERS = 3000
_BLIND_SHARE = 0.2


def prepare(workshop: Workshop, split: Split, device: torch.device) -> "CompleterLesson":
    return CompleterLesson(
        queries_of(split.training, workshop), queries_of(split.held_out, workshop), workshop, device
    )


class CompleterLesson:
    cases_a_step = 128

    def __init__(
        self, training: Sequence[Query], held_out: Sequence[Query], workshop: Workshop, device: torch.device
    ) -> None:
        self.training, self.held_out, self._workshop, self._device = training, held_out, workshop, device
        counts = Counter(character for query in training for character in query.text)
        self._alphabet = Alphabet(characters="".join(c for c, _ in counts.most_common(_MOST_CHARACTERS)))
        pictures = {query.id: query.picture for query in training}
        self._pictures = torch.from_numpy(np.array(list(pictures.values())))
        self.spaces: Sequence[SpaceName] = ["picture"] if self._pictures.shape[1] > 1 else []
        self._words = lexicon(training, workshop), word_evidence(training, workshop)
        self.network = AdaptedLstm(len(self._alphabet), self._pictures).to(device)

    def optimisers(self) -> list[Optimizer]:
        return [AdamW(self.network.parameters(), lr=4e-3, weight_decay=0.1)]

    def loss(self, cases: Sequence[Query], random: Generator) -> Tensor:
        """In nats a query."""
        pictures = np.array([query.picture for query in cases])
        if self.network.training:
            pictures[random.random(len(cases)) < _BLIND_SHARE] = 0
        return self._surprise(cases, pictures) / len(cases)

    def judge(self, rival: str | None) -> Verdict:
        folder = self._workshop.fresh_folder("completer")
        self._export_graphs(folder)
        completer = TrainedCompleter(CharacterModel(folder), *self._words, Blend())
        other = None
        if rival:
            store = model_store(self._workshop.settings, self._workshop.redis)
            other = TrainedCompleter.load(store.folder(rival), store.get(rival), 1)
        outcome = Rehearsal(self.held_out, self._workshop).outcome(completer, other)
        replace(completer, blend=outcome.blend).save(folder)
        facts = outcome.facts | {"perplexity": self._perplexities()}
        return Verdict(f"MRR@{JUDGED}", outcome.before, outcome.after, facts)

    def export(self, folder: Path) -> None:
        """Judging has needed all of it already."""
        shutil.copytree(self._workshop.folder / "completer", folder, dirs_exist_ok=True)

    def _surprise(self, queries: Sequence[Query], pictures: Floats) -> Tensor:
        spelt = [self._alphabet.spelt(query.text) for query in queries]
        order = sorted(range(len(spelt)), key=lambda place: -len(spelt[place]))
        return self.network.surprise(
            [spelt[p] for p in order], torch.from_numpy(pictures[order]).to(self._device)
        )

    @torch.no_grad()
    def _perplexities(self) -> dict[str, float]:
        """For each character of the held-out queries, by what is in view. Table 5.2 of the thesis."""
        own = np.array([query.picture for query in self.held_out])
        random, seen = np.random.default_rng(0), self._pictures[self._pictures.any(dim=1)].numpy()
        views = {"nothing": np.zeros_like(own)}
        if len(seen):
            noise = unit(random.normal(seen.mean(axis=0), seen.std(axis=0), own.shape).astype(np.float32))
            views |= {"picture": own, "another picture": random.permutation(own), "noise": noise}
        length = sum(len(self._alphabet.spelt(query.text)) for query in self.held_out)
        self.network.to(self._device)
        return {
            name: round(math.exp(self._surprise(self.held_out, view) / length), 3)
            for name, view in views.items()
        }

    @torch.no_grad()
    def _export_graphs(self, folder: Path) -> None:
        (folder / ALPHABET).write_text(self._alphabet.model_dump_json(), "utf-8")
        picture = self._pictures[:1]
        export(self.network.adapter, folder / ADAPTER, [{"pictures": picture}, {"pictures": 0 * picture}], [])
        adaptation = [part[0] for part in self.network.adapter(picture)]
        steps = (
            (torch.arange(rows), *torch.randn(2, rows, HIDDEN).tanh(), *adaptation) for rows in (2, 1, 3)
        )
        feeds = [dict(zip(STEP_INPUTS, step, strict=True)) for step in steps]
        export(self.network.cell, folder / STEP, feeds, {name: [0] for name in STEP_INPUTS[:3]})
