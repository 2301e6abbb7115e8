"""A server whose indexes are in Qdrant, and whose trained models are in Redis."""

import pytest

from forage.redis_client import connect
from forage.trained.shared_store import SharedModelStore
from tests.api import Index, ok
from tests.backup.keeping import WEIGHTS, about, backup_of, furnish, ranker, restore, seen
from tests.backup.rebuilding import assert_like_a_fresh_index, goods, rebuild
from tests.feedback.behaving import event, exported, send
from tests.qdrant import serving
from tests.stack import Stack


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with serving() as qdrant:
        settings = qdrant | {"shared_model_bytes": 10_000_000}
        env = {f"FORAGE_{name.upper()}": value for name, value in settings.items() if value}
        with Stack(tmp_path_factory.mktemp("cluster"), env) as running:
            yield running


def test_a_machine_moves_to_a_cluster_and_back(stack, index, cluster, tmp_path):
    with Index(cluster.client) as earlier:
        # From its first search on, a server has its own way of telling visitors apart.
        earlier.add([{"id": "1", "title": "kettle"}]).search("kettle", user_id="ann")
    key = furnish(index)
    with ranker(stack, "knrm-moved") as model_id, Index(cluster.client, index.name) as moved:
        index.use(ranker=model_id)
        before = seen(index, key)
        with ranker(stack, "knrm-of-another-index"):
            assert restore(cluster.client, backup_of(index))["restored"]["models"] == [model_id]
        assert seen(moved, key) == about(before)
        with connect(cluster.runtime.redis_urls["redis"]) as redis:
            assert (
                SharedModelStore(tmp_path, redis, 0).folder(model_id) / "model.onnx"
            ).read_bytes() == WEIGHTS

        restore(stack.client, backup_of(moved), replace=True)
        assert seen(index, key) == about(before)

        send(moved, event(moved.search("bees", user_id="ann"), "bees"))
        assert len(exported(moved)) == 3
        assert ok(cluster.client.delete(f"{moved.path}/users/ann"))["events"] == 3


def test_an_index_is_rebuilt_there_too(cluster):
    with Index(cluster.client) as index:
        index.add(goods())
        asked = rebuild(index, text_fields=["title"])
        index.delete(ids=["g1"])
        assert index.finished(asked)["status"] == "succeeded"
        index.add([{"id": "g2", "title": "after the swap"}])
        left = [one for one in goods() if one["id"] not in ("g1", "g2")]
        assert_like_a_fresh_index(
            index, [*left, {"id": "g2", "title": "after the swap"}], text_fields=["title"]
        )
