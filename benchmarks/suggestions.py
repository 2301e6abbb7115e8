"""How many turns a searcher needs who types one phrase, and from then on only takes suggestions.

    python -m benchmarks.suggestions DATA [--searchers 600] [--model ID]

Each searcher wants a photo of `photos/test`, and begins with a phrase for one thing in it. A turn shows ten
hits. If the photo is not among them, the searcher takes the first of ten suggestions whose telling words are
all in the photo's captions, or else turns the page. The log is the phrases of `photos/train`, on which the
suggester is trained too, unless `--model` names one.
"""

import math
from collections import Counter
from collections.abc import Callable
from statistics import fmean, stdev

from benchmarks.completions import logged_gallery
from benchmarks.harness import Json, arguments, median_ms, serving
from benchmarks.sessions import needs
from forage.text.analyser import Analyser
from tests.api import Index, ids, ok
from tests.completion.keystrokes import import_log, suggested

_PAGE, _MOST_TURNS, _TIMED = 10, 10, 50
_ANALYSER = Analyser()

Advisor = Callable[[Json], list[str]]


def turns_to_find(index: Index, photo: Json, opening: str, advisor: Advisor) -> int:
    """One more than the most, if it is never found."""
    true, said = set(_ANALYSER.terms(" ".join(photo["captions"]))), _ANALYSER.query(opening).words
    options = {"limit": _PAGE * _MOST_TURNS, "cutoff": False, "typos": False}
    answer = index.search(opening, **options)
    for turn in range(1, _MOST_TURNS + 1):
        hits = ids(answer)
        page = hits.index(photo["id"]) // _PAGE if photo["id"] in hits else _MOST_TURNS
        if not page:
            return turn
        words = {text: _ANALYSER.query(text).words for text in advisor(answer)}
        if not (taken := next((text for text, own in words.items() if own <= true and own - said), None)):
            return min(turn + page, _MOST_TURNS + 1)
        answer, said = index.refine(answer, taken, **options), said | words[taken]
    return _MOST_TURNS + 1


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--searchers", type=int, default=600, help="0 for the times alone")
    parser.add_argument("--model", help="the id of a trained suggester")
    options = parser.parse_args()
    with serving(options) as bench:
        model = options.model
        if not model:
            trained = logged_gallery(bench).train("suggester", promote=False)
            print({name: trained[name] for name in ("model_id", "metric", "before", "after", "seconds")})
            model = trained["model_id"]
        index, photos = bench.gallery("photos/test")
        log = Counter(
            r["phrase"].lower() for p in bench.rows("photos/train/items.jsonl") for r in p["regions"]
        )
        by_id = {photo["id"]: photo for photo in photos}
        cases = [(by_id[id], phrases[0]) for id, phrases in needs(photos)]
        advisors: dict[str, Advisor] = {
            "Popular queries": lambda _: [q for q, _ in log.most_common(_PAGE)],
            "None": lambda _: [],
            "The default": lambda answer: suggested(index, answer),
            "The trained suggester": lambda answer: suggested(index, answer),
        }
        import_log(index, dict(log))
        try:
            print("| Suggestions | Mean turns | Against popular, ± 2 s.e. | Found in 3 | In 10 | Median ms |")
            print("|---|---|---|---|---|---|")
            opened, popular = [index.search(opening) for _, opening in cases[:_TIMED]], None
            for name, advisor in advisors.items():
                index.use(suggester=model if "trained" in name else None)
                turns = [turns_to_find(index, *case, advisor) for case in cases[: options.searchers]]
                popular = popular or turns
                print(
                    f"| {name} | {_figures(turns, popular)} | {median_ms(advisor, opened):.1f} |", flush=True
                )
        finally:
            index.use(suggester=None)
            ok(index.client.delete(f"{index.path}/queries"))


def _figures(turns: list[int], popular: list[int]) -> str:
    if len(turns) < 2:
        return " | | |"
    gaps = [own - other for own, other in zip(turns, popular, strict=True)]
    found = " | ".join(f"{fmean(turn <= most for turn in turns):.0%}" for most in (3, _MOST_TURNS))
    return f"{fmean(turns):.2f} | {fmean(gaps):+.2f} ± {2 * stdev(gaps) / math.sqrt(len(gaps)):.2f} | {found}"


if __name__ == "__main__":
    main()
