"""Hui et al., "PACRR: A Position-Aware Neural IR Model for Relevance Matching", with first-k distillation."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from forage_trainer.rankers.interaction import WordNetwork, Words, shares

_LONGEST_GRAM, _FILTERS = 3, 16
# The strongest signals that are kept for each query word and length of n-gram.
_KEPT = 2
_STATE = 16
# Spreads the softmax, for `idf` runs only from 0 to 1.
_IDF_SCALE = 3


class Pacrr(WordNetwork):
    small_layers_rate = 4e-3

    def __init__(self, words: Words) -> None:
        super().__init__(words, learns_vectors=False)
        self.grams = nn.ModuleList(nn.Conv2d(1, _FILTERS, size) for size in range(2, _LONGEST_GRAM + 1))
        self.recurrence = nn.LSTM(_LONGEST_GRAM * _KEPT + 1, _STATE, batch_first=True)
        self.ranking = nn.Linear(_STATE, 1)

    def learnt(self, query: Tensor, passage: Tensor) -> Tensor:
        matrix = self.matrix(query, passage)
        images = [functional.pad(matrix, (0, n, 0, n))[:, None] for n in range(1, _LONGEST_GRAM)]
        grams = [gram(image).amax(dim=1).relu() for gram, image in zip(self.grams, images, strict=True)]
        strongest = [signals.topk(_KEPT, dim=-1).values for signals in (matrix, *grams)]
        lengths = (query > 0).sum(dim=1, keepdim=True)
        # About 1 for a word of usual rarity, however long the query is.
        rarity = shares(_IDF_SCALE * self.idf[query], query) * lengths
        states, _ = self.recurrence(torch.cat([*strongest, rarity[:, :, None]], dim=-1))
        last = states.gather(1, (lengths - 1).clamp(min=0)[:, :, None].expand(-1, 1, _STATE))
        scores: Tensor = self.ranking(last)
        return scores[:, 0, 0]
