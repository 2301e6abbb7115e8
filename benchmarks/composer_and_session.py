"""What the trained composer and session model gain, what each of their parts adds, and what they cost.

    python -m benchmarks.composer_and_session DATA [--parts composer ablations fields session vectors latency]

DATA holds `products` and `photos` as for `benchmarks.sessions`, each with a `train` and a `test` split. Every
model is trained on the one, and searched with on an index of the other's pictures. `fields` adds the
catalogue's fields to the training index for a while, and sends no examples.
"""

import random
import statistics
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchmarks.harness import Bench, Json, arguments, serving, timed
from benchmarks.sessions import changes, changes_of_gender
from tests.api import Index, ids, ok

_PARTS = ["composer", "ablations", "fields", "session", "vectors", "latency"]
# Of the thesis's model, which has no comparisons: what else to leave out, and the loss.
_ABLATIONS = {
    "the thesis's model alone": ([], "softmax"),
    "in real space": (["rotation"], "softmax"),
    "without the symmetry loss": (["symmetry"], "softmax"),
    "without guided feedback": (["guidance"], "softmax"),
    "without the mapping f": (["mapping"], "softmax"),
    "without reconstruction": (["reconstruction"], "softmax"),
    "with the triplet loss": ([], "triplet"),
}
_CASES, _TIMED = 400, 60
_LONGEST_TASK_SECONDS = 3600
# The session model is at its best after these, and needs two more to find that out.
_SHORT_EPOCHS = 2

# A need's turns, each a request's fields, and the right answers.
Case = tuple[list[Json], Collection[str]]


@dataclass
class Course:
    """One role's training index and examples, and its test index and cases."""

    role: str
    source: Index
    examples: list[Json]
    target: Index
    cases: Mapping[str, Sequence[Case]]

    def train(self, **body: object) -> Json:
        """The model's manifest."""
        body = {"model": self.role, "examples": self.examples, "promote": False, **body}
        task, ms = timed(self.source.finished, self.source.post("train", **body), _LONGEST_TASK_SECONDS)
        assert task["status"] == "succeeded", task
        manifest: Json = ok(self.source.client.get(f"/models/{task['result']['model_id']}"))
        return manifest | {"task_seconds": ms / 1000}

    @cached_property
    def standard(self) -> Json:
        return self.train()

    def using(self, manifest: Json | None, measure: Callable[[], list[float]]) -> list[float]:
        def use(model_id: str | None) -> None:
            ok(self.target.client.patch(self.target.path, json={"models": {self.role: model_id}}))

        use(manifest["model_id"] if manifest else None)
        try:
            return measure()
        finally:
            use(None)

    def head(self) -> None:
        columns = [
            self.role,
            "held-out MRR@10",
            *(f"{kind}: R@1 | R@10" for kind in self.cases),
            "learning, task",
        ]
        print(f"\n| {' | '.join(columns)} |")
        self.row("default", None)

    def row(self, name: str, manifest: Json | None) -> None:
        recalls = " | ".join(f"{recall:.3f}" for recall in self.using(manifest, self._recalls))
        held_out = "{before:.3f} to {after:.3f}".format(**manifest) if manifest else ""
        seconds = "{seconds:.0f} s, {task_seconds:.0f} s".format(**manifest) if manifest else ""
        print(f"| {name} | {held_out} | {recalls} | {seconds} |", flush=True)

    def latency(self) -> None:
        """Of a need's last turn, once the encoder has met its phrases."""
        cases = next(iter(self.cases.values()))[:_TIMED]
        times: dict[bool, list[float]] = {False: [], True: []}
        for round in range(6):
            manifest = self.standard if round % 2 else None
            taken = self.using(manifest, lambda: [self._asked(turns)[1] for turns, _ in cases])
            times[bool(manifest)] += taken if round > 1 else []
        default, trained = (statistics.median(times[with_model]) for with_model in (False, True))
        print(f"{self.role}: {trained - default:.1f} ms more than the default's {default:.1f} ms")

    def _recalls(self) -> list[float]:
        recalls = []
        for cases in self.cases.values():
            found = [(ids(self._asked(turns)[0]), right) for turns, right in cases]
            recalls += [
                statistics.fmean(any(id in r for id in hits[:k]) for hits, r in found) for k in (1, 10)
            ]
        return recalls

    def _asked(self, turns: Sequence[Json]) -> tuple[Json, float]:
        session: Json = {}
        for turn in turns[:-1]:
            session = {
                "session_id": self.target.search(**turn, **session, limit=0)["session_id"],
                "refine": True,
            }
        return timed(self.target.search, **turns[-1], **session)


def composer_course(bench: Bench) -> Course:
    (source, known), (target, new) = bench.gallery("products/train"), bench.gallery("products/test")
    examples = [
        {"turns": [f"in {colour.lower()}"], "like": like, "object_id": right[0]}
        for like, colour, right in changes(known, ["line"], "colour")
    ]
    colours = [([{"like": e, "q": f"in {c.lower()}"}], r) for e, c, r in changes(new, ["line"], "colour")]
    genders = [([{"like": e, "q": q}], r) for e, q, r in changes_of_gender(new)]
    return Course("composer", source, examples, target, {"colour": colours, "gender": genders})


def _phrases(photo: Json) -> list[str]:
    """The first for each distinct thing, in a fixed random order."""
    first: dict[int, str] = {}
    for region in photo["regions"]:
        first.setdefault(region["entity"], region["phrase"])
    return random.Random(photo["id"]).sample(list(first.values()), len(first))


def session_course(bench: Bench, source_name: str) -> Course:
    known = bench.rows("photos/train/items.jsonl")
    pictures = [{"id": photo["id"], "image": bench.picture("photos/train", photo["id"])} for photo in known]
    examples = [{"turns": _phrases(photo), "object_id": photo["id"]} for photo in known if photo["regions"]]
    target, new = bench.gallery("photos/test")
    cases = {
        f"{count} turns": [
            ([{"q": q} for q in turns[:count]], [photo["id"]])
            for photo in new
            if len(turns := _phrases(photo)) >= count
        ][:_CASES]
        for count in (4, 7)
    }
    return Course("session", bench.index(source_name, pictures), examples, target, cases)


def from_fields(course: Course, bench: Bench) -> Json:
    """`line` is derived from the answers, and no shop has it."""
    products = [
        {k: v for k, v in row.items() if k != "line"} for row in bench.rows("products/train/items.jsonl")
    ]
    course.source.merge(products)
    try:
        return course.train(examples=None)
    finally:
        course.source.merge([dict.fromkeys(product) | {"id": product["id"]} for product in products])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument(
        "--photos", default="photos/train", help="the name of the index of the training photos"
    )
    options = parser.parse_args()
    parts = set(options.parts)
    with serving(options) as bench:
        composer, session = composer_course(bench), session_course(bench, options.photos)
        if parts & {"composer", "ablations", "fields"}:
            composer.head()
        if "composer" in parts:
            composer.row("trained", composer.standard)
        if "ablations" in parts:
            for name, (without, loss) in _ABLATIONS.items():
                composer.row(name, composer.train(without=["comparisons", *without], loss=loss))
        if "fields" in parts:
            composer.row("trained on the fields", from_fields(composer, bench))
        if parts & {"session", "vectors"}:
            session.head()
        if "session" in parts:
            session.row("5 state vectors", session.standard)
        if "vectors" in parts:
            for count in (3, 1):
                session.row(
                    f"{count} state vector{'s' * (count > 1)}",
                    session.train(state_vectors=count, epochs=_SHORT_EPOCHS),
                )
        if "latency" in parts:
            composer.latency()
            session.latency()


if __name__ == "__main__":
    main()
