"""What a phrase asks for and what it rules out. Encoders hardly notice a "no", so it is taken out here."""

import re

from forage.text.zawgyi import to_unicode
from forage.v1.common_pb2 import StateVector
from forage.v1.session_pb2 import Clause

_MOST_CLAUSES = 6
_BREAK = re.compile(r"[,;](?: |(?!\d))| (?:but|and) (?=no |not |without )| (?=-[^\W\d])", re.IGNORECASE)
_RULES_OUT = re.compile(
    r"(?:(?:but |and |with )?(?:no|not|without|except|excluding|exclude|minus)(?: any)? |-(?=[^\W\d]))"
    # "No more than five" is a bound and "not only red" a wish.
    r"(?!(?:more|less|fewer|later|earlier) than |only |just )(?P<thing>.+)",
    re.IGNORECASE,
)
# Only a short tail: in "a man without a shirt climbing a rock", the rock is wanted.
_ENDS_RULING_OUT = re.compile(
    r"(?P<wanted>.+?),? (?:without|with no|but no|but not|and no)(?: any)? "
    r"(?P<thing>(?:an? |the )?\S+(?: \S+)?)",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r" n?or ", re.IGNORECASE)
# The picture model does better without the marks that end a clause.
_STOPS = re.compile(r" ?[.,!?]+(?= |$)")


def clauses_of(q: str, refining: bool) -> list[Clause]:
    """An opening phrase is taken at its word in text, where "Doctors Without Borders" is a name."""
    q = " ".join(to_unicode(q).split())
    if not q:
        return []
    if not refining:
        if ending := _ENDS_RULING_OUT.fullmatch(q):
            return [_clause(q, ending["wanted"]), _clause("", ending["thing"], unwanted=True)]
        return [_clause(q, q)]
    wanted, unwanted = [], []
    for piece in filter(None, _BREAK.split(q)):
        if leading := _RULES_OUT.fullmatch(piece):
            unwanted += _ALTERNATIVES.split(leading["thing"])
        elif ending := _ENDS_RULING_OUT.fullmatch(piece):
            wanted.append(ending["wanted"])
            unwanted.append(ending["thing"])
        else:
            wanted.append(piece)
    if not unwanted:
        return [_clause(q, q)]
    unwanted[_MOST_CLAUSES - 1 :] = [", ".join(unwanted[_MOST_CLAUSES - 1 :])]
    kept = ", ".join(wanted)
    return [_clause(kept, kept)] * bool(kept) + [_clause(t, t, unwanted=True) for t in unwanted if t]


def _clause(phrase: str, picture_phrase: str, unwanted: bool = False) -> Clause:
    picture_phrase = _STOPS.sub("", picture_phrase).strip()
    return Clause(vector=StateVector(phrase=phrase, unwanted=unwanted), picture_phrase=picture_phrase)
