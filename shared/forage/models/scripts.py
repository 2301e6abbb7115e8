"""Which writing systems a text model can read, judged by its vocabulary.

An English model's vocabulary holds the Russian and Arabic alphabets, so such text has no unknown tokens, but
it is spelt out letter by letter and its vector is noise. A script that a model was trained on has thousands
of pieces.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

_FEWEST_PIECES = 500


def known_scripts(vocabulary: Iterable[str]) -> list[str]:
    pieces = {piece.removeprefix("##") for piece in vocabulary}
    counts = Counter(script for piece in pieces for script in _letters_by_script(piece))
    return sorted(script for script, count in counts.items() if count >= _FEWEST_PIECES)


def mostly_in(scripts: Collection[str], text: str) -> bool:
    """Whether at least half of the letters, if there are any, are of these scripts."""
    letters = _letters_by_script(text)
    return 2 * sum(letters[script] for script in scripts) >= letters.total()


def _letters_by_script(text: str) -> Counter[str]:
    letters: Counter[str] = Counter()
    for character, count in Counter(unicodedata.normalize("NFKC", text)).items():
        # Spacing marks are the vowels of Burmese and of India's scripts.
        if character.isalpha() or unicodedata.category(character) == "Mc":
            letters[unicodedata.name(character, "").partition(" ")[0]] += count
    return letters
