"""Finds Burmese in the Zawgyi encoding and converts it to Unicode.

Zawgyi gives Unicode's Myanmar code points other meanings, so converting what is already Unicode corrupts it.
Each phrase is scored by the Markov model of Google's myanmar-tools, and takes its neighbours' encoding unless
it has clear evidence of its own: one text may hold both, and many short phrases are valid in either.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import icu
from myanmartools import ZawgyiDetector

from forage.text.burmese import LETTERS, fix_digits
from forage.text.segmenter import segments

_PHRASE = re.compile(r"[\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f]+")
# Zawgyi stores glyphs from left to right: those before a letter, the letter, and those on or after it.
_CLUSTER = re.compile(
    r"၎င္း|[\u1031\u103b\u107e-\u1084]{0,4}."
    r"[\u102b-\u1030\u1032-\u103a\u103c-\u103e\u105a\u1060-\u1069\u106c\u106d\u1070-\u107d\u1085\u1087-\u108e"
    r"\u1093-\u1096]{0,8}"
)
_AWAITS_ITS_LETTER = re.compile(r"[\u1031\u103b\u107e-\u1084]{1,4}$")
# Spelling that no language has in Unicode: a vowel or medial with no letter before it, a stack with nothing
# under it, a vowel after asat or after another.
_MISSPELT = re.compile(
    rf"[\u1031\u103b](?<![{LETTERS}၀\u103a-\u103e\u105e-\u1060\u1082].)"
    rf"|\u1039(?![{LETTERS}])"
    r"|\u103a[\u102b-\u102e\u1030-\u1032\u1036\u103d]"
    r"|\u1031[\u102e\u1030\u103a-\u103e]"
)
# Spelling that Mon, Shan or Karen has in Unicode, but Burmese does not: their own letters, and stacks of
# letters from different rows of the alphabet.
_NOT_BURMESE = re.compile(
    r"[\u1033\u1034\u105a-\u1097]"
    r"|\u1039(?!(?<=\u103a.)|(?<=[က-င].)[က-ဃ]|(?<=[စ-ည].)[စ-ဈ]|(?<=[ဋ-ဏ].)[ဋ-ဏ]|(?<=[တ-န].)[တ-န]"
    r"|(?<=[ပ-မဟ].)[ပ-မ]|(?<=လ.)လ)"
)
_SAMPLE = 60  # code points of a phrase that are enough to judge it by
_LONGEST_WORD = 20

# In natural logarithms of the odds.
_PRIOR_AGAINST_ZAWGYI = 1.0
_SWITCH_COST = 6.0
_MISSPELLING = 6.0
_UNUSUAL_SPELLING = 2.0
_SURE = 30.0


class Converted(NamedTuple):
    text: str
    starts: Sequence[int]
    ends: Sequence[int]
    """`text[i]` came from `original[starts[i] : ends[i]]`."""


def to_unicode(text: str) -> str:
    """The text with its Zawgyi parts converted, and everything else as it was."""
    converted = convert(text)
    return converted.text if converted else text


def readings(prefix: str) -> list[str]:
    """The Unicode for text that is still being typed, the likeliest first. Its first keys fit either."""
    if not _PHRASE.search(prefix):
        return [prefix]
    ready = _AWAITS_ITS_LETTER.sub("", prefix) or prefix
    as_zawgyi = _PHRASE.sub(lambda m: "".join(map(_convert_cluster, _CLUSTER.findall(m[0]))), ready)
    likeliest = as_zawgyi if _zawgyi_phrases(prefix) else prefix
    return list(dict.fromkeys([likeliest, as_zawgyi, prefix]))


def convert(text: str) -> Converted | None:
    """The conversion with the origin of each character, or None if the text has no Zawgyi."""
    if text.isascii() or not (phrases := _zawgyi_phrases(text)):
        return None
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []

    def keep(start: int, end: int) -> None:
        parts.append(text[start:end])
        starts.extend(range(start, end))
        ends.extend(range(start + 1, end + 1))

    done = 0
    for phrase in phrases:
        keep(done, phrase.start())
        clusters = []
        for cluster in _CLUSTER.finditer(text, *phrase.span()):
            clusters.append(unicode := _convert_cluster(cluster[0]))
            starts += [cluster.start()] * len(unicode)
            ends += [cluster.end()] * len(unicode)
        parts.append(fix_digits("".join(clusters)))
        done = phrase.end()
    keep(done, len(text))
    return Converted("".join(parts), starts, ends)


def _zawgyi_phrases(text: str) -> list[re.Match[str]]:
    if not _PHRASE.search(text):
        return []
    if len(text) > _SAMPLE and not (_MISSPELT.search(text) or _NOT_BURMESE.search(text)):
        return []  # Zawgyi gives itself away within a few words
    phrases = list(_PHRASE.finditer(text))
    labels = _likeliest_labels([_log_odds(phrase[0]) for phrase in phrases])
    return [phrase for phrase, is_zawgyi in zip(phrases, labels, strict=True) if is_zawgyi]


def _likeliest_labels(log_odds: list[float]) -> Iterator[bool]:
    """Viterbi over two states. `lead` is how far the best path ending in Zawgyi is ahead of the other."""
    leads = []
    lead = -_PRIOR_AGAINST_ZAWGYI
    for evidence in log_odds:
        lead = max(-_SWITCH_COST, min(_SWITCH_COST, lead)) + evidence
        leads.append(lead)
    labels = [lead > 0]
    for lead in reversed(leads[:-1]):
        labels.append(lead > 0 if abs(lead) > _SWITCH_COST else labels[-1])
    return reversed(labels)


def _log_odds(phrase: str) -> float:
    """The evidence for Zawgyi. The model sees only pairs of characters, so spelling corrects it."""
    evidence = _markov_log_odds(phrase[:_SAMPLE])
    if _MISSPELT.search(phrase):
        evidence += _MISSPELLING
    elif _NOT_BURMESE.search(phrase):
        evidence += _UNUSUAL_SPELLING
    elif evidence > 0 and not _is_one_word_only_as_zawgyi(phrase):
        evidence = 0.0  # sound Burmese is converted only for the company that it keeps
    return evidence


def _is_one_word_only_as_zawgyi(phrase: str) -> bool:
    """Asks ICU's dictionary about a phrase that is valid in both encodings."""
    if len(phrase) > _LONGEST_WORD:
        return False
    converted = "".join(map(_convert_cluster, _CLUSTER.findall(phrase)))
    return len(segments(converted)) == 1 < len(segments(phrase)) and not _MISSPELT.search(converted)


def _markov_log_odds(phrase: str) -> float:
    probability = _detector().get_zawgyi_probability(phrase)
    if probability == -math.inf:  # digits only
        return 0.0
    if not 0 < probability < 1:
        return _SURE if probability else -_SURE
    return math.log(probability / (1 - probability))


@lru_cache(maxsize=1 << 12)
def _convert_cluster(cluster: str) -> str:
    if cluster.isdigit():
        return cluster  # whether it stands for a letter that looks like it shows only beside its neighbours
    return str(_transliterator().transliterate(cluster.replace("၎င္း", "၎")))  # ICU spells the sign out


@cache
def _detector() -> ZawgyiDetector:
    return ZawgyiDetector()


@cache
def _transliterator() -> icu.Transliterator:
    return icu.Transliterator.createInstance("Zawgyi-my")
