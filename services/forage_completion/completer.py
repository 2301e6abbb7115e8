"""One keystroke: the caller's sources, their candidates, and the evidence of the picture or the need."""

from collections.abc import Sequence
from contextlib import suppress

from forage.catalog import Index
from forage.encoder_client import EncoderClient
from forage.errors import ForageError
from forage.queries.versions import Versions
from forage.text.wording import lookup_key, readings
from forage.v1.common_pb2 import StateVector
from forage_completion.holdings import Holdings
from forage_completion.ranking import ranked
from forage_completion.text_need import promising, text_evidence

# Beyond the limit, so that two spellings of one query do not leave the list short.
_SPARE = 4
_POPULAR_FOR_PICTURES, _SHORTLISTED, _POPULAR_FOR_TEXT = 30, 50, 200


class Completer:
    def __init__(self, holdings: Holdings, encoder: EncoderClient) -> None:
        self._holdings, self._encoder = holdings, encoder

    def complete(
        self,
        index: Index,
        versions: Versions,
        key_filter: str,
        prefix: str,
        limit: int,
        context: Sequence[StateVector],
    ) -> list[tuple[str, float]]:
        holding = self._holdings.of(index.uid)
        sources, typed = holding.sources(index, versions, key_filter), readings(prefix)
        seen, bank = [vector for vector in context if vector.picture], None
        if index.contents.has_pictures:
            bank = holding.bank(index, versions, wait=bool(seen))
        evidence: dict[str, float] = {}
        if bank and seen:
            weights = sources.candidates(typed, limit, limit + _POPULAR_FOR_PICTURES)
            weights |= sources.weights_of(bank.shortlist(lookup_key(typed[0]), seen, _SHORTLISTED))
            evidence = bank.evidence(list(weights), seen, with_log=not key_filter)
        elif read := [vector for vector in context if vector.text]:
            popular = sources.candidates(typed, limit, _POPULAR_FOR_TEXT)
            weights = promising(popular, read, index.settings.language, limit + _SPARE)
            with suppress(ForageError):
                evidence = text_evidence(list(weights), read, index, self._encoder)
        else:
            weights = sources.candidates(typed, limit, limit + _SPARE)
        return ranked(weights, evidence, typed[0], limit)
