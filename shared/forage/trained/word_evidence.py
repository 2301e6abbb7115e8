"""How much a picture speaks for single words. It vouches for queries that have no vector of their own."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from pydantic import ConfigDict

from forage.hilbert import evidence
from forage.patch_map import PatchMap
from forage.stored import Stored
from forage.vectors import Floats, unpack


class Sight(NamedTuple):
    """The picture that is in view."""

    picture: Floats
    patches: PatchMap | None


class WordEvidence(Stored):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    words: list[str] = []  # noqa: RUF012
    # Packed: the words' vectors in the picture space, each word's habit, and the mean picture.
    vectors: bytes = b""
    habits: bytes = b""
    mean: bytes = b""

    def of(self, words: Iterable[str], sight: Sight) -> dict[str, float]:
        """Those that it knows."""
        if not (known := [word for word in words if word in self._places]):
            return {}
        places = [self._places[word] for word in known]
        vectors = unpack(self.vectors).reshape(len(self.words), -1)[places]
        if sight.patches:
            said = evidence.fit(vectors, sight.picture, sight.patches) - unpack(self.habits)[places]
        else:
            said = evidence.rough_fit(vectors, sight.picture, unpack(self.mean))
        return dict(zip(known, said.tolist(), strict=True))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}
