"""The critic learns the rewards, and the actor learns to offer what the critic values."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.optim import AdamW, Optimizer

from forage.errors import Code, ForageError
from forage.text.analyser import Analyser
from forage.trained.shared_store import model_store
from forage.trained.suggester import GRAPH, INPUTS, Suggestion, TrainedSuggester, inputs_of
from forage.v1.common_pb2 import State
from forage_trainer.examples import FEWEST_NEEDS, Split
from forage_trainer.export import export
from forage_trainer.lesson import Verdict
from forage_trainer.suggester.episodes import Episode, Stage
from forage_trainer.suggester.network import REWARDS, Seeker
from forage_trainer.workshop import Workshop

_MOST_TRAINING_CALLS, _MOST_HELD_OUT_CALLS = 1600, 400
# In bits: the price of each nat by which the actor's policy leaves the default's.
_CAUTION = 0.1
_READ = 5


def prepare(workshop: Workshop, split: Split, device: torch.device) -> "SuggesterLesson":
    analyser = Analyser(workshop.index.settings.language)
    stage = Stage(workshop, analyser)
    training = stage.episodes(split.training, _MOST_TRAINING_CALLS)
    held_out = stage.episodes(split.held_out, _MOST_HELD_OUT_CALLS)
    if len(training) < FEWEST_NEEDS // 2 or not held_out:
        raise ForageError(
            Code.INVALID_EXAMPLES,
            "A suggester learns from queries that leave something to suggest, about documents of which more "
            f"is known than was asked. Only {len(training)} such are left to learn from and {len(held_out)} "
            f"held out; it needs {FEWEST_NEEDS // 2} and 1.",
        )
    return SuggesterLesson(training, held_out, analyser, workshop, device)


class SuggesterLesson:
    cases_a_step = 64
    spaces = ()

    def __init__(
        self,
        training: Sequence[Episode],
        held_out: Sequence[Episode],
        analyser: Analyser,
        workshop: Workshop,
        device: torch.device,
    ) -> None:
        self.network, self._device = Seeker().to(device), device
        self._judged, self._analyser, self._workshop = held_out, analyser, workshop
        self.training, self.held_out = list(map(self._case, training)), list(map(self._case, held_out))

    def optimisers(self) -> list[Optimizer]:
        return [AdamW(self.network.parameters(), lr=3e-3)]

    def loss(self, cases: Sequence[list[Tensor]], random: Generator) -> Tensor:
        *inputs, rewards = self._batch(cases)
        offered, (chance, bits, _) = inputs[1].any(dim=-1), inputs[2].unbind(dim=-1)
        verdicts = self.network.critic(*inputs)
        critics = functional.cross_entropy(verdicts[offered], rewards[offered] - REWARDS[0])

        # A searcher takes only a perfect match. Held-out cases are scored by their true rewards.
        taken = (
            verdicts.detach().softmax(dim=-1)[..., -1] if self.network.training else rewards == REWARDS[-1]
        )
        default = (chance + bits).masked_fill(~offered, -1e4).log_softmax(dim=-1)
        policy = (default + self.network.actor(*inputs)).log_softmax(dim=-1)
        value: Tensor = policy.exp() * (taken * bits.exp() - _CAUTION * (policy - default))
        return critics - value.sum(dim=-1).mean()

    def judge(self, rival: str | None) -> Verdict:
        folder, language = self._workshop.fresh_folder("judged"), self._analyser.language
        self.export(folder)
        default = before = self._bits(lambda _, offered: offered)
        if rival:
            store = model_store(self._workshop.settings, self._workshop.redis)
            before = self._bits(TrainedSuggester.load(store.folder(rival), store.get(rival), 1).weighed)
        after = self._bits(TrainedSuggester(folder, language).weighed)
        return Verdict(f"bits@{_READ}", before, after, {"language": language, "default": default})

    def export(self, folder: Path) -> None:
        state, actions, default, _ = (part.cpu() for part in self._batch(self.training[:3]))
        feeds = [
            dict(zip(INPUTS, (state[:s], actions[:s, :a], default[:s, :a]), strict=True))
            for s, a in ((3, None), (1, 1))
        ]
        export(
            self.network.actor, folder / GRAPH, feeds, {"state": [0], "actions": [0, 1], "default": [0, 1]}
        )

    def _bits(self, order: Callable[[State, list[Suggestion]], list[Suggestion]]) -> float:
        """What a searcher tells who reads a few suggestions, and takes the first that fits."""

        def told(episode: Episode) -> float:
            fitting = {
                one.text for one, r in zip(episode.offered, episode.rewards, strict=True) if r == REWARDS[-1]
            }
            return next(
                (one.bits for one in order(episode.state, episode.offered)[:_READ] if one.text in fitting), 0
            )

        return round(fmean(map(told, self._judged)), 4)

    def _case(self, episode: Episode) -> list[Tensor]:
        inputs = inputs_of(episode.state, episode.offered, self._analyser)
        return list(map(torch.from_numpy, [*inputs, np.array(episode.rewards, np.int64)]))

    def _batch(self, cases: Sequence[list[Tensor]]) -> list[Tensor]:
        return [
            pad_sequence(list(part), batch_first=True).to(self._device) for part in zip(*cases, strict=True)
        ]
