"""Completions that describe a picture, or follow a need."""

import os
import signal

import pytest

from tests.api import Index, encoded, ok, refusal
from tests.completion.keystrokes import import_log, offered
from tests.samples import photo, photos
from tests.stack import eventually

LOG = {"a car": 9, "a cat": 3, "a cup of coffee": 2, "a coin collection": 2, "a rocket": 1}


@pytest.fixture(scope="module")
def gallery(stack):
    with Index(stack.client) as index:
        import_log(index.add(photos()), LOG)
        yield index


def test_completions_describe_the_picture(gallery):
    assert offered(gallery, "a c")[0] == "a car"
    assert offered(gallery, "a c", like="cat")[0] == "a cat"
    assert offered(gallery, "", like="rocket")[0] == "a rocket"
    assert offered(gallery, "a c", image=encoded(photo("coffee").rotate(5)))[0] == "a cup of coffee"
    assert offered(gallery, "zz", like="cat") == []
    assert refusal(gallery.post("complete", image="bm90IGEgcGljdHVyZQ==")) == (400, "invalid_image")


def test_completions_follow_a_need_for_pictures(gallery):
    assert (
        offered(gallery, "a c", session_id=gallery.search("an espresso")["session_id"])[0]
        == "a cup of coffee"
    )
    assert (
        offered(gallery, "a c", session_id=gallery.search(like="coins")["session_id"])[0]
        == "a coin collection"
    )


def test_vectors_outlive_a_restart_without_the_encoder(stack, gallery):
    with stack.frozen("encoder"):
        pid = stack.pid("completion")
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: stack.pid("completion") != pid and gallery.post("complete").is_success)
        assert offered(gallery, "a c", like="cat")[0] == "a cat"


def test_titles_describe_a_picture_with_no_log(index):
    titles = {"cat": "small tabby cat", "coffee": "small espresso", "rocket": "small space rocket"}
    index.add([p | {"title": titles[p["id"]]} for p in photos() if p["id"] in titles])
    eventually(lambda: offered(index, "small ", like="cat")[0] == "small tabby cat")
    assert offered(index, "small ", like="rocket")[0] == "small space rocket"


def test_a_guess_does_not_tell_what_hidden_documents_hold(index):
    titles = {"cat": ["cat", "car"], "rocket": ["tabby cat", "tabby car"]}
    index.add([p | {"titles": titles[p["id"]], "owner": p["id"]} for p in photos() if p["id"] in titles])
    eventually(lambda: offered(index, "tabby c", like="cat")[0] == "tabby cat")
    guessed = ok(index.post("complete", index.key(filter="owner = cat"), prefix="tabby c", like="cat"))
    assert [one["score"] for one in guessed["completions"]] == [0.5, 0.5]


def test_completions_follow_a_need_for_text(index):
    index.add([{"id": 1, "text": "Snakes and other reptiles"}, {"id": 2, "text": "Programming languages"}])
    import_log(index, {"python tutorial": 3, "python snake": 2})
    assert offered(index, "py")[0] == "python tutorial"
    assert offered(index, "py", session_id=index.search("reptiles")["session_id"])[0] == "python snake"
    assert offered(index, "py", like=1)[0] == "python snake"
    foreign = index.post("complete", index.key(), session_id=index.search("reptiles")["session_id"])
    assert refusal(foreign) == (404, "session_not_found")
