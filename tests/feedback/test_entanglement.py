import json
from xml.etree import ElementTree

import numpy as np
import pytest

from forage_feedback import entanglement
from tests.api import ok, refusal


def analyze(stack, **body):
    return stack.client.post("/feedback/analyze", json=body)


def visits(user, useless_seconds, useful_seconds, scrolling=0.5, count=40):
    random = np.random.default_rng(len(user) + useful_seconds)
    return [
        {
            "user": user,
            "task": str(n // 20),
            "useful": bool(n % 2),
            "behaviour": {
                "seconds": (useful_seconds if n % 2 else useless_seconds) * random.lognormal(0, 0.3),
                "scrolling": scrolling * random.lognormal(0, 0.1),
            },
        }
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("matrix", "values", "number"),
    [
        # Melucci's, for all subjects and for subject 1 on task 1.
        (
            [[-0.162, -0.066, 0.020, -0.037, 0.004], [0.201, 0.082, -0.025, 0.043, -0.005]],
            [0.9999, 0.0059],
            1,
        ),
        ([[-0.158, -0.094, -0.052, -0.110, 0.835], [0.014, 0.128, -0.052, 0.256, 0.411]], [0.94, 0.33], 2),
        ([[1e300, 0], [0, 1e300]], [0.707, 0.707], 2),
    ],
)
def test_a_matrix_is_decomposed(stack, matrix, values, number):
    found = ok(analyze(stack, matrix=matrix))
    assert found["singular_values"] == pytest.approx(values, abs=0.005)
    assert (found["schmidt_number"], found["entangled"]) == (number, number == 2)
    assert found["entropy"] == pytest.approx(-sum(v**2 * np.log2(v**2) for v in values), abs=0.02)


@pytest.mark.parametrize("habit", [0, 1])
def test_shuffled_labels_are_called_entangled_one_time_in_twenty(habit):
    random = np.random.default_rng(7)
    useful = np.arange(16) < 7
    behaviour = (random.normal(size=(16, 5)) + habit + useful[:, None] * [1, 0, 0, 0, 0] for _ in range(1000))
    called = [entanglement.of_visits(one, random.permutation(useful)).entangled for one in behaviour]
    assert 0.03 < np.mean(called) < 0.07


def test_a_user_with_a_habit_of_their_own_is_entangled_and_everyone_is_not(stack):
    found = ok(analyze(stack, visits=visits("scroller", 10, 60, 0.9) + visits("sitter", 10, 60, 0.1)))
    assert (found["entangled"], found["schmidt_number"], found["visits"]) == (False, 1, 80)
    verdicts = {(group["user"], group["task"]): group["entangled"] for group in found["groups"]}
    assert len(verdicts) == 2 + 2 + 4
    assert verdicts["scroller", None] and verdicts["sitter", "1"] and not verdicts[None, "0"]


def test_a_users_own_matrix_counts_as_far_as_their_evidence_goes(stack):
    crowd = [visit for n in range(8) for visit in visits(f"crowd {n}", 10 + n, 60 + n)]
    known = crowd + visits("contrary", 60, 10) + visits("newcomer", 60, 10, count=1)
    known += visits("skimmer", 4, 25) + visits("slow reader", 35, 200)
    asked = {"contrary": 60, "newcomer": 60, "stranger": 60, "skimmer": 30, "slow reader": 30}
    predict = [{"user": user, "behaviour": {"seconds": seconds}} for user, seconds in asked.items()]
    chances = dict(zip(asked, ok(analyze(stack, visits=known, predict=predict))["predictions"], strict=True))
    assert chances["contrary"] < 0.4 < 0.6 < chances["stranger"]
    assert chances["newcomer"] == pytest.approx(chances["stranger"], abs=0.1)
    assert chances["slow reader"] < 0.5 < chances["skimmer"]


def test_a_behaviour_that_never_varies_tells_nothing(stack):
    known = [{"behaviour": {"clicks": 1}, "useful": useful} for useful in (True, False)]
    found = ok(analyze(stack, visits=known, predict=[{"behaviour": {"clicks": 9}}]))
    assert (found["schmidt_number"], found["entangled"], found["predictions"]) == (0, False, [0.5])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, "either"),
        ({"matrix": [[1, 2], [3]]}, "rows of 1 and of 2"),
        ({"matrix": [[0, 0]]}, "no cell but 0"),
        ({"visits": visits("a", 1, 2, count=1)}, "0 of the 1"),
        ({"visits": visits("a", 1, 2), "predict": [{"behaviour": {"secs": 1}}]}, "`secs`"),
        ({"visits": [{"behaviour": {"seconds": "long"}, "useful": True}]}, "visits.0.behaviour.seconds"),
    ],
)
def test_what_cannot_be_analysed_is_refused_with_the_cause(stack, body, words):
    response = analyze(stack, **body)
    assert refusal(response) == (400, "invalid_request")
    assert words in response.json()["message"]


def test_the_command_gives_a_table_and_a_plot_from_a_spreadsheets_file(stack, tmp_path):
    lines = ["User;Task;Seconds;Scrolling;Page;Useful"]
    for visit in visits("<b>[red]ann", 10, 60, 0.9) + visits("bob", 10, 60, 0.1):
        numbers = (f"{value:.2f}".replace(".", ",") for value in visit["behaviour"].values())
        lines.append(
            ";".join([visit["user"], visit["task"], *numbers, "/home", "Yes" if visit["useful"] else "No"])
        )
    file, plot = tmp_path / "visits.csv", tmp_path / "plot.svg"
    file.write_text("\r\n".join([*lines, "bob;1;70,5;;/home;"]), "utf-8-sig")

    done = stack.forage("analyze", file, "--plot", plot)
    assert done.returncode == 0, done.stderr
    assert any("<b>[red]ann" in line and "entangled" in line for line in done.stdout.splitlines())
    assert "hold no numbers: Page" in done.stderr
    assert "user <b>[red]ann (40)" in ElementTree.parse(plot).getroot().itertext()
    [chance] = json.loads(stack.forage("analyze", file, "--json").stdout)["predictions"]
    assert chance > 0.9

    file.write_text("seconds,useful\n3,no\nlong,yes\n")
    refused = stack.forage("analyze", file)
    assert (refused.returncode, "Visit 2: `seconds` is 'long'" in refused.stderr) == (1, True)
