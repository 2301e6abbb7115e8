from functools import cache

import numpy as np
import pytest
import qdrant_edge as edge

from forage.errors import ForageError
from forage.precedence import Precedence
from forage_retrieval.store.edge import Edge
from forage_retrieval.store.shard import Shard
from forage_retrieval.store.stores import Stores
from tests.retrieval.goods import Goods, entry
from tests.stack import eventually

CONFIG = edge.EdgeConfig(
    vectors={"v": edge.EdgeVectorParams(16, edge.Distance.Dot)},
    optimizers=edge.EdgeOptimizersConfig(indexing_threshold=1),
)


def upsert(shard, keys):
    vectors = np.random.default_rng(0).normal(size=(len(keys), 16)).tolist()
    shard.update(
        edge.UpdateOperation.upsert_points(
            [edge.Point(k, {"v": v}) for k, v in zip(keys, vectors, strict=True)]
        )
    )


def held(shard):
    with shard.reading() as engine:
        return [point.id for point in engine.scroll(edge.ScrollRequest(limit=10_000))[0]], engine.info()


def test_writes_made_while_optimising_are_kept(tmp_path):
    shard = Shard(tmp_path, CONFIG, Precedence())
    upsert(shard, range(500))
    shard.start_optimising()
    upsert(shard, range(500, 510))
    shard.update(edge.UpdateOperation.delete_points(list(range(5))))
    eventually(shard.finish_optimising)
    upsert(shard, [510])
    shard.close()

    keys, info = held(Shard(tmp_path, CONFIG, Precedence()))
    assert keys == list(range(5, 511))
    assert info.indexed_vectors_count >= 495
    assert len(list(tmp_path.glob("shard-*"))) == 1


def test_a_stop_while_optimising_keeps_the_old_folder(tmp_path):
    shard = Shard(tmp_path, CONFIG, Precedence())
    upsert(shard, range(500))
    shard.start_optimising()
    upsert(shard, [500])
    shard.close()
    assert held(Shard(tmp_path, CONFIG, Precedence()))[0] == list(range(501))
    assert len(list(tmp_path.glob("shard-*"))) == 1


def test_a_stop_just_before_the_swap_keeps_the_index(tmp_path, monkeypatch):
    shard = Shard(tmp_path, CONFIG, Precedence())
    upsert(shard, range(500))
    shard.start_optimising()
    stop = cache(shard.close)
    monkeypatch.setattr(shard, "_let_searches_pass", stop)
    with pytest.raises(ForageError, match="stopping"):
        eventually(shard.finish_optimising)
    assert held(Shard(tmp_path, CONFIG, Precedence()))[0] == list(range(500))


def test_a_store_that_has_lost_its_pictures_is_refused(tmp_path):
    stores = Stores(Edge(tmp_path, Precedence()))
    goods = Goods(stores)
    goods.put(entry("a", picture=[1, 0]))
    stores.close()
    (tmp_path / goods.index.uid / "pictures.sqlite").unlink()
    with pytest.raises(ForageError, match="are missing"):
        Stores(Edge(tmp_path, Precedence())).of(goods.index)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "current.json").write_text('{"format": 2, "folder": "shard-x"}')
    with pytest.raises(ForageError, match="Upgrade Forage"):
        Shard(tmp_path, CONFIG, Precedence())


def test_two_services_cannot_share_a_folder(tmp_path):
    first = Edge(tmp_path, Precedence())
    with pytest.raises(ForageError, match="Another retrieval service"):
        Edge(tmp_path, Precedence())
    first.close()
