"""Information scent, after Jaiswal's thesis (2.2.3, 5.5.1), and when to leave a patch, after Charnov."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from forage.hilbert.behaviour import BARE_CLICK
from forage.visits import Visit

# For a visit whose time was not reported.
_USUAL_SECONDS = 20
_LONGEST_SECONDS = 600


def of_cues(
    liked: Sequence[tuple[float, Collection[str]]], others: Sequence[Collection[str]]
) -> dict[str, float]:
    """Eq. 2.8, S = log P(cue | liked) / P(cue), times the attention that the cue gets, P(cue | liked).

    Each like is a weight and its cues. Cues that are no commoner among the likes have no scent.
    """
    shares: Counter[str] = Counter()
    total = sum(weight for weight, _ in liked)
    for weight, cues in liked:
        shares.update(dict.fromkeys(cues, weight / total))
    counts = Counter(cue for cues in others for cue in cues)
    scents = {
        cue: share * math.log(share * (len(others) + 1) / (counts[cue] + 1)) for cue, share in shares.items()
    }
    return {cue: scent for cue, scent in scents.items() if scent > 1e-9}


def of_need(visits: Sequence[Visit], need: int, needs: int) -> float:
    """Eq. 5.4: the sum over the need's liked documents of f log(Q_T / N_q) T.

    f is how often one was opened, T the seconds of an opening, Q_T the session's needs and N_q those in which
    it was visited. Q_T counts one more, or the first need could have no scent.
    """
    visited_in = Counter(visit.object_id for visit in visits if visit.need)
    return sum(
        math.log((needs + 1) / visited_in[visit.object_id]) * _seconds(visit.behaviour)
        for visit in visits
        if visit.need == need and visit.liked
    )


def gain(visit: Visit) -> float:
    """In useful visits, of which a bare click is one."""
    return visit.strength / BARE_CLICK if visit.liked else 0


def rates_of_gain(here: Sequence[float], elsewhere: Sequence[float]) -> tuple[float, float]:
    """From the gain on each page: the need's rate of late, and the session's average.

    By the marginal value theorem it pays to leave once the first is the lower. A page counts half as much
    as the one after it. Before a page of the need has been read, its rate is taken to be average.
    """
    average = (sum(here) + sum(elsewhere)) / max(len(here) + len(elsewhere), 1)
    weights = [0.5**age for age in reversed(range(len(here)))]
    lately = sum(w * page for w, page in zip(weights, here, strict=True)) / sum(weights) if here else average
    return round(lately, 6), round(average, 6)


def _seconds(behaviour: Mapping[str, float]) -> float:
    """f T, which is the time in all."""
    return min(behaviour.get("display_time", _USUAL_SECONDS * behaviour["frequency"]), _LONGEST_SECONDS)
