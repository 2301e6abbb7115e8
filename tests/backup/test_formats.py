"""`format-1.zip` is the backup of an index that `furnish` filled. It is never made anew."""

import re
from pathlib import Path

import pytest

from forage.backup.kinds import kind_of
from forage.redis_client import connect
from tests.api import Index, ids, ok, refusal
from tests.backup.keeping import NOTES, furnish, restore
from tests.feedback.behaving import exported
from tests.stack import forage

HERE = Path(__file__).parent
SECRET = "28abcd1304b724844850db61a0f968ea81bbf2338e5a2d571a60d0c8f1d34d68"
# Pub/sub channels store nothing, and secrets are listed by their purposes.
NO_KINDS = {"forage:queue-wake", "forage:queue-copied", "forage:secret:{purpose}"}


def test_the_first_format_opens(stack):
    with Index(stack.client, "first-format") as index:
        assert restore(stack.client, (HERE / "format-1.zip").read_bytes())["restored"]["indexes"] == {
            index.name: 7
        }
        assert ok(index.get("bees"))["document"]["text"] == NOTES["bees"]
        for q, wanted in {"insects": "bees", "volcano": "voyage", "a cat": "cat"}.items():
            assert ids(index.search(q))[0] == wanted
        assert ok(index.post("patches", like="cat", q="an eye"))["patches"]
        assert sorted(ids(index.search(key=SECRET))) == ["bees", "loaf", "voyage"]
        offered = [one["text"] for one in ok(index.post("complete", prefix="honey "))["completions"]]
        assert "honey cake" in offered and "honey trap" not in offered
        assert [event["object_id"] for event in exported(index)] == ["tides", "loaf"]
    assert ok(stack.client.delete("/models/knrm-first-format"))["after"] == 0.5


@pytest.mark.parametrize("command", [("serve", "--port", "0"), ("run", "retrieval")])
def test_a_newer_data_folder_is_refused_untouched(stack, tmp_path, command):
    assert (stack.data / "format.json").read_text() == '{"format":1}'
    (tmp_path / "format.json").write_text('{"format": 2}')
    ended = forage(*command, env={"FORAGE_DATA": tmp_path})
    assert (ended.returncode, "has format 2" in ended.stderr) == (1, True), ended.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"format.json", "serve.lock"}


def test_every_key_in_the_source_is_of_a_known_kind():
    roots = (HERE.parents[1] / root for root in ("shared", "services", "cli"))
    sources = (path.read_text("utf-8") for root in roots for path in root.rglob("*.py"))
    keys = {key for source in sources for key in re.findall(r"""["'](forage:[^"']+)["']""", source)}
    assert len(keys) > 30
    for key in keys - NO_KINDS:
        kind_of(re.sub(r"\{.*?\}", "0" * 16, key))


def test_every_key_in_redis_is_of_a_known_kind_or_the_backup_is_refused(stack, index):
    furnish(index)
    for url in stack.runtime.redis_urls.values():
        with connect(url) as redis:
            assert {kind_of(key.decode()) for key in redis.scan_iter()}
    with connect(stack.runtime.redis_urls["redis"]) as redis:
        redis.set("forage:novelty", 1)
        refused = stack.client.get("/backup")
        redis.delete("forage:novelty")
    assert (refusal(refused), "forage:novelty" in refused.text) == ((409, "unsupported_format"), True)
