"""Mitra et al., "Learning to Match Using Local and Distributed Representations of Text for Web Search"."""

from torch import Tensor, nn

from forage_trainer.rankers.interaction import WordNetwork, Words, exact_matches

_WIDTH = 64
# The passage's words are pooled in windows of this many, which overlap by half.
_WINDOW = 16


class Duet(WordNetwork):
    small_layers_rate = 2e-3

    def __init__(self, words: Words) -> None:
        super().__init__(words, learns_vectors=True)
        width = words.vectors.shape[1]
        self.local = nn.Sequential(
            nn.Linear(words.passage_length, _WIDTH), nn.Tanh(), _scorer(words.query_length * _WIDTH)
        )
        self.query = nn.Sequential(
            nn.Conv1d(width, _WIDTH, 3, padding=1),
            nn.Tanh(),
            nn.MaxPool1d(words.query_length),
            nn.Conv1d(_WIDTH, _WIDTH, 1),
            nn.Tanh(),
        )
        self.passage = nn.Sequential(
            nn.Conv1d(width, _WIDTH, 3, padding=1),
            nn.Tanh(),
            nn.MaxPool1d(_WINDOW, _WINDOW // 2),
            nn.Conv1d(_WIDTH, _WIDTH, 1),
            nn.Tanh(),
        )
        self.distributed = _scorer((words.passage_length // (_WINDOW // 2) - 1) * _WIDTH)

    def learnt(self, query: Tensor, passage: Tensor) -> Tensor:
        """f(Q, D) = f_l(Q, D) + f_d(Q, D)."""
        matches = exact_matches(query, passage) * self.idf[query][:, :, None]
        product = self.query(self.vectors(query).mT) * self.passage(self.vectors(passage).mT)
        scores: Tensor = self.local(matches) + self.distributed(product)
        return scores[:, 0]


def _scorer(inputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(inputs, _WIDTH),
        nn.Tanh(),
        nn.Linear(_WIDTH, _WIDTH),
        nn.Tanh(),
        nn.Dropout(0.2),
        nn.Linear(_WIDTH, 1),
    )
