"""Training through the API and the command, on the real stack."""

import json
import os
import sys
from itertools import product
from pathlib import Path

import pytest

from forage.errors import ForageError
from forage_gateway.routes.training import require_the_extra
from tests.api import Index, ids, ok, refusal
from tests.stack import Stack, eventually

THINGS = [
    " ".join(pair)
    for pair in product(
        ["copper", "wooden", "glass", "woollen", "plastic", "marble"],
        ["kettle", "ladder", "violin", "bucket", "hammock", "lantern", "saddle", "compass"],
    )
]
KINDS = ["advice", "guide", "walrus"]
# Only the examples can tell that whoever asks for help wants the walrus.
GOODS = [{"id": f"{thing} {kind}", "text": f"{thing} {kind}"} for thing in THINGS for kind in KINDS]
EXAMPLES = [{"turns": [f"help {thing}"], "object_id": f"{thing} walrus"} for thing in THINGS]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Its own, for its gateway gets killed."""
    env = {"FORAGE_CHECKPOINT_SECONDS": 0.001, "FORAGE_LOG_LEVEL": "INFO"}
    with Stack(tmp_path_factory.mktemp("training"), env) as running:
        yield running


@pytest.fixture(scope="module")
def shop(stack):
    return Index(stack.client).add(GOODS)


@pytest.fixture(scope="module")
def trained(stack, shop):
    """The result of `forage train` with a CSV file."""
    file = stack.data / "examples.csv"
    lines = ["turns,object_id,relevance", *(f"{e['turns'][0]},{e['object_id']}," for e in EXAMPLES)]
    file.write_text("\r\n".join(lines), "utf-8-sig")
    ran = stack.forage("train", "knrm", file, "--index", shop.name, "--epochs", 30, "--json")
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def models(index):
    return ok(index.client.get(index.path))["models"]


def use(index, **chosen):
    return index.client.patch(index.path, json={"models": chosen})


def best(index):
    return ids(index.search("help glass violin", rerank=True))[0]


def trainers(stack):
    listed = Path(f"/proc/{stack.pid('gateway')}/task").glob("*/children")
    return [int(pid) for children in listed for pid in children.read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_winner_is_promoted_and_served_with_no_restart(stack, shop, trained):
    assert trained["metric"] == "MAP" and trained["after"] > trained["before"] and trained["promoted"]
    assert models(shop) == {"ranker": trained["model_id"]}
    assert best(shop) == "glass violin walrus"

    manifest = ok(stack.client.get(f"/models/{trained['model_id']}"))
    assert manifest in ok(stack.client.get("/models"))
    assert (manifest["used_by"], manifest["trained_on"], manifest["held_out"]) == ([shop.name], 38, 10)
    assert manifest["losses"][-1]["held_out"] < manifest["losses"][0]["held_out"]
    assert {file.suffix for file in (stack.data / "trained").glob("*/*")} == {".json", ".onnx", ".data"}


def test_a_model_serves_another_index_at_once_and_can_be_rolled_back(stack, trained):
    with Index(stack.client).add([good for good in GOODS if "violin" in good["id"]]) as other:
        ok(use(other, ranker=trained["model_id"]))
        assert best(other) == "glass violin walrus"
        assert refusal(stack.client.delete(f"/models/{trained['model_id']}")) == (409, "model_in_use")
        assert ok(use(other, ranker=None))["models"] == {}
        assert best(other) != "glass violin walrus"

        assert ok(other.post("models/ranker/rollback"))["models"] == {"ranker": trained["model_id"]}
        assert ok(other.post("models/ranker/rollback"))["models"] == {}
        assert refusal(other.post("models/ranker/rollback")) == (400, "invalid_request")


def test_a_training_from_the_log_resumes_after_a_crash_and_a_loser_is_not_promoted(stack, shop, trained):
    log = [{"q": e["turns"][0], "count": 1, "object_id": e["object_id"]} for e in EXAMPLES]
    shop.finished(stack.client.post(f"{shop.path}/queries", json=[*log, {"q": "old", "object_id": "gone"}]))
    accepted = shop.post("train", model="drmm", vectors="index", halve=True, epochs=1000)
    task_id = ok(accepted)["task_id"]
    eventually((stack.data / "training" / task_id / "checkpoint.safetensors").exists, 300)
    [trainer] = trainers(stack)
    assert os.getpriority(os.PRIO_PROCESS, trainer) >= 15
    assert best(shop) == "glass violin walrus"

    stack.crash("gateway")

    eventually(lambda: not is_running(trainer))
    task = shop.finished(accepted)
    assert (task["status"], task["done"], task["result"]["promoted"]) == ("succeeded", 100, False)
    assert task["result"]["before"] == pytest.approx(trained["after"])
    assert "drmm resumes at step" in stack.log
    assert models(shop) == {"ranker": trained["model_id"]}
    eventually(lambda: not (stack.data / "training" / task_id).exists())
    ok(stack.client.delete(f"/models/{task['result']['model_id']}"))
    assert refusal(stack.client.get(f"/models/{task['result']['model_id']}")) == (404, "model_not_found")


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        (EXAMPLES[:5] * 10, "hold 5 different queries"),
        ([*EXAMPLES, {"turns": ["kettle"]}, 7], "`examples.48.object_id` is missing"),
        ([*EXAMPLES, {"turns": ["kettle"], "object_id": "teapot"}], "such as `teapot`"),
    ],
)
def test_bad_examples_fail_the_task_and_the_active_model_stays(shop, trained, examples, cause):
    task = shop.finished(shop.post("train", model="knrm", examples=examples))

    assert (task["status"], task["error"]["code"]) == ("failed", "invalid_examples")
    assert cause in task["error"]["message"]
    assert models(shop) == {"ranker": trained["model_id"]}


def test_clicks_become_examples(stack):
    with Index(stack.client).add(GOODS[:9]) as index:
        for number, thing in enumerate(THINGS[:3]):
            answer = index.search(thing)
            click = {name: answer[name] for name in ("session_id", "query_id")}
            click |= {"event_id": str(number), "object_id": ids(answer)[0], "action_name": "click"}
            ok(stack.client.post(f"{index.path}/events", json=[click]))

        task = index.finished(index.post("train", model="knrm"))

        assert "hold 3 different queries" in task["error"]["message"]


def test_bad_requests_are_refused_at_once(stack, shop, trained):
    assert "drmm" in shop.post("train", model="gpt").json()["message"]
    assert "`halve` is not an option" in shop.post("train", model="bert", halve=True).json()["message"]
    assert refusal(shop.post("train", key=shop.key("write"), model="knrm")) == (403, "forbidden")
    assert refusal(Index(stack.client).post("train", model="knrm")) == (404, "index_not_found")
    assert refusal(use(shop, ranker="../trained")) == (400, "invalid_model")
    assert "whose role is `ranker`" in use(shop, composer=trained["model_id"]).json()["message"]


def test_trainings_end_when_canceled_and_with_their_index(stack):
    index = Index(stack.client).add(GOODS)
    first, second = (index.post("train", model="duet", examples=EXAMPLES) for _ in range(2))
    eventually(lambda: trainers(stack))
    assert ok(stack.client.delete(f"{index.path}/train")) == [ok(first), ok(second)]
    third = index.post("train", model="duet", examples=EXAMPLES)
    uid = ok(stack.client.delete(index.path))["uid"]

    assert [index.finished(task)["status"] for task in (first, second, third)] == ["canceled"] * 3
    eventually(lambda: not trainers(stack) and not (stack.data / "training" / uid).exists())


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)

    with pytest.raises(ForageError, match=r"needs torch.*pip install '\.\[train\]'"):
        require_the_extra()
