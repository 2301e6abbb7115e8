"""What a phrase asks for and what it rules out. Encoders hardly notice a "no", so it is taken out here."""

import re

from forage.text.zawgyi import to_unicode
from forage.v1.common_pb2 import StateVector
from forage.v1.session_pb2 import Clause

_MOST_CLAUSES = 6
_BREAK = re.compile(r"[,;](?: |(?!\d))|(?: but| and|\.) (?=no |not |without )", re.IGNORECASE)
_MINUS_WORD = re.compile(r"(?<!\S)-([^\W\d]\S*)")
_NO = r"no|not|neither|without|except|excluding|exclude|minus|anything but|(?:I )?do(?:n['’]t| not) want"
# "No more than five" is a bound and "not only red" a wish.
_THING = r"(?: any)? (?!(?:more|less|fewer|later|earlier) than |only |just )"
_RULES_OUT = re.compile(rf"(?:but |and |with )?(?:{_NO}){_THING}(?P<thing>.+)", re.IGNORECASE)
# The commas of "no dogs, cats or birds" do not end its "no".
_NOUN = r"(?:an? |the )?[^\s,;]+"
_LISTED = re.compile(rf"\b(?:{_NO})(?: any)? {_NOUN}(?:, {_NOUN})+,?(?= n?or )", re.IGNORECASE)
# Only a short tail: in "a man without a shirt climbing a rock", the rock is wanted.
_SHORT = r"(?:an? |the )?\S+(?: \S+)?"
_LACKING = r"without|with no|but no|but not|and no"
_OPENS_RULING_OUT = re.compile(rf"(?P<wanted>.+?),? (?:{_LACKING}){_THING}(?P<thing>{_SHORT})", re.IGNORECASE)
_ENDS_RULING_OUT = re.compile(
    rf"(?P<wanted>.+?),? (?:{_LACKING}|(?<!\bdo )not|except|instead of|rather than){_THING}"
    rf"(?P<thing>{_SHORT}(?: n?or {_NOUN}){{0,8}})",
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
        if ending := _OPENS_RULING_OUT.fullmatch(q):
            return [_clause(q, ending["wanted"]), _clause("", ending["thing"], unwanted=True)]
        return [_clause(q, q)]
    wanted, unwanted = [], []
    for piece in _pieces(q):
        if leading := _RULES_OUT.fullmatch(piece):
            unwanted += _ALTERNATIVES.split(leading["thing"])
        elif ending := _ENDS_RULING_OUT.fullmatch(piece):
            wanted.append(ending["wanted"])
            unwanted += _ALTERNATIVES.split(ending["thing"])
        else:
            wanted.append(piece)
    if not unwanted:
        return [_clause(q, q)]
    unwanted[_MOST_CLAUSES - 1 :] = [", ".join(unwanted[_MOST_CLAUSES - 1 :])]
    kept = ", ".join(wanted)
    return [_clause(kept, kept)] * bool(kept) + [_clause(t, t, unwanted=True) for t in unwanted if t]


def _pieces(q: str) -> list[str]:
    q = _LISTED.sub(lambda listed: listed[0].rstrip(",").replace(", ", " or "), q)
    pieces = _BREAK.split(_MINUS_WORD.sub(r", no \1,", q))
    return [piece.strip() for piece in pieces if piece.strip()]


def _clause(phrase: str, picture_phrase: str, unwanted: bool = False) -> Clause:
    picture_phrase = _STOPS.sub("", picture_phrase).strip()
    return Clause(vector=StateVector(phrase=phrase, unwanted=unwanted), picture_phrase=picture_phrase)
