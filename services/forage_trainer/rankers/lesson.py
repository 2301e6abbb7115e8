"""How every ranker learns: to pick a wanted passage from among others that the first stage listed."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache
from numpy.random import Generator
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.optim import Optimizer

from forage.errors import Code, ForageError
from forage.reranking import DEPTH
from forage.text.analyser import Analyser
from forage.trained.ranker import GRAPH
from forage.trained.readers import PieceReader, Reader, Vocabulary, WordReader, batch_of, words_of
from forage.vectors import Floats
from forage_trainer.examples import FEWEST_NEEDS, Split
from forage_trainer.export import export
from forage_trainer.lesson import Verdict
from forage_trainer.rankers.bert import Bert, fetch_bert
from forage_trainer.rankers.complex_matcher import ComplexMatcher
from forage_trainer.rankers.drmm import Drmm
from forage_trainer.rankers.duet import Duet
from forage_trainer.rankers.interaction import Network, Words
from forage_trainer.rankers.judging import best_blend, map_as_served, map_by_scores
from forage_trainer.rankers.knrm import ConvKnrm, Knrm, MatchZooConvKnrm
from forage_trainer.rankers.match_pyramid import MatchPyramid
from forage_trainer.rankers.pacrr import Pacrr
from forage_trainer.rankers.shortlists import Shortlist, shortlists
from forage_trainer.rankers.word_vectors import lexicon
from forage_trainer.workshop import Workshop

WORD_NETWORKS: Mapping[str, Callable[[Words], Network]] = {
    "drmm": Drmm,
    "matchpyramid": MatchPyramid,
    "duet": Duet,
    "knrm": Knrm,
    "pacrr": Pacrr,
    "conv-knrm": ConvKnrm,
    "mz-conv-knrm": MatchZooConvKnrm,
    "complex": ComplexMatcher,
}

# Beside each wanted passage.
_OTHERS = 4
_CACHED_BYTES = 2**30
# In words. An opening says the most in its first lines.
_LONGEST_QUERY, _LONGEST_PASSAGE = 32, {"best": 192, "opening": 112}
_MEASURED = 300


def prepare(workshop: Workshop, split: Split, device: torch.device) -> "RankerLesson":
    training, held_out = shortlists(workshop, split.training), shortlists(workshop, split.held_out)
    teaching = [one for one in training if one.teaches]
    if len(teaching) < FEWEST_NEEDS // 2 or not any(one.teaches for one in held_out):
        raise ForageError(
            Code.INVALID_EXAMPLES,
            f"A ranker learns from queries without `like` whose best {DEPTH} hits hold text, some of it "
            f"wanted and some not. Only {len(teaching)} such are left to learn from and "
            f"{sum(one.teaches for one in held_out)} held out; it needs {FEWEST_NEEDS // 2} and 1.",
        )
    reader, network = _bert(workshop) if workshop.plan.model == "bert" else _on_words(workshop, teaching)
    return RankerLesson(reader, network.to(device), teaching, held_out, workshop)


def _bert(workshop: Workshop) -> tuple[Reader, Network]:
    plan = workshop.plan
    source = fetch_bert(plan.checkpoint or workshop.settings.rerank_model)
    reader = PieceReader(Tokenizer.from_file(str(source.file("tokenizer.json"))))
    return reader, Bert(source, plan.layers, plan.tuned_layers)


def _on_words(workshop: Workshop, lists: Sequence[Shortlist]) -> tuple[Reader, Network]:
    readable = 2 * sum(one.readable for one in lists) >= len(lists)
    found = lexicon(workshop, workshop.plan.vectors or ("text-model" if readable else "index"))
    language, sample = workshop.index.settings.language, lists[:_MEASURED]
    analyser = Analyser(language)

    def length(texts: list[str], longest: int) -> int:
        """One that nine texts in ten fit, in eights, and 16 at least."""
        usual = np.quantile([sum(1 for _ in words_of(text, analyser)) for text in texts], 0.9)
        return min(max(8 * math.ceil(usual / 8), 16), longest)

    asked = length([one.query for one in sample], _LONGEST_QUERY)
    held = length([one.passages[0] for one in sample], _LONGEST_PASSAGE[workshop.plan.passage])
    vocabulary = Vocabulary(language=language, terms=found.terms, query_length=asked, passage_length=held)
    words = Words(torch.from_numpy(found.vectors), torch.from_numpy(found.idf), asked, held)
    return WordReader(vocabulary), WORD_NETWORKS[workshop.plan.model](words)


class RankerLesson:
    cases_a_step = 8
    # Its word vectors go with it.
    spaces = ()

    def __init__(
        self,
        reader: Reader,
        network: Network,
        training: Sequence[Shortlist],
        held_out: Sequence[Shortlist],
        workshop: Workshop,
    ) -> None:
        self.network, self.training = network, training
        self.held_out = [one for one in held_out if one.teaches]
        self._reader, self._judged, self._workshop = reader, held_out, workshop
        self._device = next(network.parameters()).device
        self._read: LRUCache[tuple[str, str], list[Tensor]] = LRUCache(
            _CACHED_BYTES, lambda parts: sum(part.nbytes for part in parts)
        )
        self._untrained = self._held_out_scores()

    def optimisers(self) -> list[Optimizer]:
        return self.network.optimisers()

    def loss(self, cases: Sequence[Shortlist], random: Generator) -> Tensor:
        """-log of the chance of the wanted passage, under a softmax over it and the others."""
        pairs = [(one.query, one.passages[at]) for one in cases for at in self._draw(one, random)]
        scores = self.network.sharpness * self._scores(pairs)
        return -scores.reshape(len(cases), -1).log_softmax(dim=1)[:, 0].mean()

    def judge(self, rival: str | None) -> Verdict:
        lists, neural = self._judged, self._held_out_scores()
        weight, after = best_blend(lists, neural)
        facts = {
            "weight": weight,
            "first_stage": map_by_scores(lists, [one.scores for one in lists]),
            "untrained_alone": map_by_scores(lists, self._untrained),
            "alone": map_by_scores(lists, neural),
        }
        return Verdict("MAP", map_as_served(rival, lists, self._workshop), after, facts)

    def export(self, folder: Path) -> None:
        self._reader.save(folder)
        pairs = [p for one in self.held_out[:3] for p in self._reader.read(one.query, one.passages[:3])]
        batches = map(batch_of, (pairs[:2], pairs, pairs[-1:]))
        feeds = [dict(zip(self._reader.inputs, map(torch.from_numpy, b), strict=True)) for b in batches]
        export(self.network, folder / GRAPH, feeds, self.network.free_axes)

    def _scores(self, pairs: Iterable[tuple[str, str]]) -> Tensor:
        sides = zip(*(self._frozen(*pair) for pair in pairs), strict=True)
        return self.network.learnt(*(pad_sequence(list(side), batch_first=True) for side in sides))

    @torch.no_grad()
    def _held_out_scores(self) -> list[Floats]:
        self.network.eval()
        # Where nothing listed is wanted, or everything is, the order makes no difference.
        return [
            self._scores((one.query, passage) for passage in one.passages).cpu().numpy()
            if one.teaches
            else np.zeros(len(one.ids), np.float32)
            for one in self._judged
        ]

    def _draw(self, shortlist: Shortlist, random: Generator) -> list[int]:
        """A wanted position, then less wanted ones: most often those near the top, which are its rivals."""
        if self.network.slow_to_read:
            random = np.random.default_rng(zlib.crc32(shortlist.query.encode()))
        grades = np.array(shortlist.grades)
        wanted = random.choice(np.flatnonzero(grades > grades.min()))
        others = np.flatnonzero(grades < grades[wanted])
        odds = 1 / (others + 3)
        return [wanted, *random.choice(others, _OTHERS, len(others) < _OTHERS, odds / odds.sum())]

    @torch.no_grad()
    def _frozen(self, query: str, passage: str) -> list[Tensor]:
        if (query, passage) not in self._read:
            batch = (
                torch.from_numpy(ids).to(self._device)
                for ids in batch_of(self._reader.read(query, [passage]))
            )
            self._read[query, passage] = [part[0] for part in self.network.frozen(*batch)]
        return self._read[query, passage]
