"""The completer's LSTM as it is served: one ONNX graph adapts it to a picture, and another takes one step."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from forage.models.sessions import open_session
from forage.stored import Stored
from forage.vectors import Floats

ADAPTER, STEP, ALPHABET = "adapter.onnx", "step.onnx", "alphabet.json"
STEP_INPUTS = "symbols", "hidden", "cell", "left", "right", "bias"
# `EDGE` both opens and ends a query.
EDGE, UNKNOWN, _FIRST = 0, 1, 2
# In characters. The model reads and writes no more of a query.
LONGEST = 50
_BEAM = 32
# In nats. A beam this far behind the best finished query is given up.
_HOPELESS = 8


class Alphabet(Stored):
    characters: str

    def __len__(self) -> int:
        return _FIRST + len(self.characters)

    def symbols(self, text: str) -> list[int]:
        return [self._numbers.get(character, UNKNOWN) for character in text]

    def spelt(self, query: str) -> list[int]:
        """With its end, unless it is too long to reach that."""
        return [*self.symbols(query), EDGE][:LONGEST]

    def character(self, symbol: int) -> str:
        return self.characters[symbol - _FIRST]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {character: number for number, character in enumerate(self.characters, _FIRST)}


class _Rows(NamedTuple):
    """Texts in the course of being read, one to a row."""

    # Of the next symbol, as natural logarithms.
    chances: Floats
    hidden: Floats
    cell: Floats


class CharacterModel:
    def __init__(self, folder: Path) -> None:
        self.alphabet = Alphabet.load((folder / ALPHABET).read_bytes())
        # A step is too small to share between threads.
        self._adapter, self.step = open_session(folder / ADAPTER, 1), open_session(folder / STEP, 1)
        self.picture_width: int = self._adapter.get_inputs()[0].shape[1]

    def after(self, prefix: str, picture: Floats | None) -> "Continuations":
        seen = np.zeros(self.picture_width, np.float32) if picture is None else picture
        return Continuations(self, prefix, self._adapter.run(None, {"pictures": seen[None]}))


class Continuations:
    """What may follow one prefix, for one picture. Each figure is ln P(query | prefix, picture)."""

    def __init__(self, model: CharacterModel, prefix: str, adaptation: Sequence[Floats]) -> None:
        self._model, self._prefix, self._adaptation = model, prefix, [part[0] for part in adaptation]
        blank = np.zeros((1, model.step.get_inputs()[1].shape[1]), np.float32)
        self._start = _Rows(blank, blank, blank)
        for symbol in (EDGE, *model.alphabet.symbols(prefix)):
            self._start = self._read(self._start, [0], [symbol])

    def best(self, count: int) -> dict[str, float]:
        """By beam search."""
        rows, texts, totals = self._start, [self._prefix], np.zeros(1, np.float32)
        ended: dict[str, float] = {}
        for _ in range(LONGEST - len(self._prefix)):
            onward = totals[:, None] + rows.chances
            ends = zip(texts, onward[:, EDGE].tolist(), strict=True)
            ended |= {text: total for text, total in ends if text != self._prefix}
            leaders = sorted(ended.values(), reverse=True)[:count] or [-np.inf]
            floor = max(leaders[0] - _HOPELESS, leaders[-1] if len(leaders) == count else -np.inf)
            onward[:, :_FIRST] = -np.inf
            kept = np.argsort(-onward, axis=None)[:_BEAM]
            parents, symbols = np.unravel_index(kept[onward.flat[kept] > floor], onward.shape)
            if not len(parents):
                break
            texts = [
                texts[p] + self._model.alphabet.character(s) for p, s in zip(parents, symbols, strict=True)
            ]
            rows, totals = self._read(rows, parents.tolist(), symbols.tolist()), onward[parents, symbols]
        return {text: ended[text] for text in sorted(ended, key=ended.__getitem__, reverse=True)[:count]}

    def of(self, texts: Sequence[str]) -> Floats:
        """The texts begin with the prefix. Those that go on alike share a row for as long."""
        rests = [self._model.alphabet.spelt(text)[len(self._prefix) :] for text in texts]
        rows, row_of = self._start, dict.fromkeys(range(len(texts)), 0)
        totals = np.zeros(len(texts), np.float32)
        for at in range(max(map(len, rests), default=0)):
            totals[list(row_of)] += rows.chances[list(row_of.values()), [rests[n][at] for n in row_of]]
            steps: dict[tuple[int, int], int] = {}
            row_of = {
                n: steps.setdefault((row, rests[n][at]), len(steps))
                for n, row in row_of.items()
                if at + 1 < len(rests[n])
            }
            if steps:
                rows = self._read(rows, [row for row, _ in steps], [symbol for _, symbol in steps])
        return totals

    def _read(self, rows: _Rows, parents: list[int], symbols: list[int]) -> _Rows:
        inputs = np.array(symbols, np.int64), rows.hidden[parents], rows.cell[parents], *self._adaptation
        return _Rows(*self._model.step.run(None, dict(zip(STEP_INPUTS, inputs, strict=True))))
