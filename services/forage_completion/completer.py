"""One keystroke: the caller's sources, their candidates, and the evidence of the picture or the need."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from forage.catalog import Index
from forage.encoder_client import EncoderClient
from forage.errors import ForageError
from forage.hilbert.evidence import UNKNOWN
from forage.patch_map import PatchMap
from forage.queries.versions import Versions
from forage.text.wording import lookup_key, readings
from forage.trained.chosen import Chosen
from forage.trained.completer import TrainedCompleter, Weighed
from forage.trained.word_evidence import Sight
from forage.v1.common_pb2 import StateVector
from forage.vectors import unpack
from forage_completion.bank import Bank
from forage_completion.candidates import Sources
from forage_completion.holdings import Holdings
from forage_completion.phrases import row_of
from forage_completion.ranking import ranked
from forage_completion.text_need import promising, text_evidence

# Beyond the limit, so that two spellings of one query do not leave the list short.
_SPARE = 4
_POPULAR_FOR_PICTURES, _SHORTLISTED, _POPULAR_FOR_TEXT = 30, 50, 200


class Scene(NamedTuple):
    """All that bears on a keystroke but its prefix."""

    searched: Index
    sources: Sources
    bank: Bank | None
    context: Sequence[StateVector]
    # Whether the imported log may be heard.
    with_log: bool


class Completer:
    def __init__(self, holdings: Holdings, encoder: EncoderClient, trained: Chosen[TrainedCompleter]) -> None:
        self._holdings, self._encoder, self._trained = holdings, encoder, trained

    def complete(
        self,
        index: Index,
        versions: Versions,
        key_filter: str,
        prefix: str,
        limit: int,
        context: Sequence[StateVector],
    ) -> list[tuple[str, float]]:
        holding, typed, bank = self._holdings.of(index.uid), readings(prefix), None
        if index.contents.has_pictures:
            bank = holding.bank(index, versions, wait=any(vector.picture for vector in context))
        scene = Scene(index, holding.sources(index, versions, key_filter), bank, context, not key_filter)
        # A model has read the log and every document, so a key with a filter hears nothing of it.
        model = None if key_filter else self._trained.of(index)
        if model and (draft := model.draft(typed[0], _sight(context), (index.lineage, versions.log_era))):
            weighed = self.weigh(scene, typed, limit, draft.written)
            weights, evidence = model.merged(draft, weighed, model.table(draft, weighed, limit + _SPARE))
        else:
            weights, _, evidence, _ = self.weigh(scene, typed, limit)
        return ranked(weights, evidence, typed[0], limit)

    def weigh(self, scene: Scene, typed: Sequence[str], limit: int, written: Iterable[str] = ()) -> Weighed:
        index, sources, bank, context, with_log = scene
        seen, read = [v for v in context if v.picture], [v for v in context if v.text]
        if bank and seen:
            weights = sources.candidates(typed, limit, limit + _POPULAR_FOR_PICTURES)
            weights |= sources.weights_of(bank.shortlist(lookup_key(typed[0]), seen, _SHORTLISTED))
        elif read:
            popular = sources.candidates(typed, limit, _POPULAR_FOR_TEXT)
            weights = promising(popular, read, index.settings.language, limit + _SPARE)
        else:
            weights = sources.candidates(typed, limit, limit + _SPARE)

        others = {text: 0.0 for text in written if text not in weights and text not in sources.blocked}
        if others:
            others |= sources.weights_of(list(map(row_of, others)))
        evidence, without_vector = dict[str, float](), set[str]()
        if bank and seen:
            texts = [*weights, *others]
            # A guess's score must not tell a key with a filter that hidden documents hold it.
            own = texts if with_log else sources.weights_of(list(map(row_of, texts)))
            evidence = bank.evidence([text for text in own if text in bank], seen, with_log)
            without_vector = set(texts).difference(evidence)
            evidence |= dict.fromkeys(without_vector, UNKNOWN)
        elif read:
            with suppress(ForageError):
                evidence = text_evidence([*weights, *others], read, index, self._encoder)
        return Weighed(weights, others, evidence, without_vector)


def _sight(context: Sequence[StateVector]) -> Sight | None:
    """The latest picture that was given as an example."""
    for vector in reversed(context):
        if vector.example and vector.picture and not vector.unwanted:
            whole = vector.patches and not vector.region
            return Sight(unpack(vector.picture), PatchMap.from_bytes(vector.patches) if whole else None)
    return None
