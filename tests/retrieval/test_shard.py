import numpy as np
import pytest
import qdrant_edge as edge

from forage.errors import ForageError
from forage.precedence import Precedence
from forage_retrieval.store.edge import Edge
from forage_retrieval.store.shard import Shard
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


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "current.json").write_text('{"format": 2, "folder": "shard-x"}')
    with pytest.raises(ForageError, match="Upgrade Forage"):
        Shard(tmp_path, CONFIG, Precedence())


def test_two_services_cannot_share_a_folder(tmp_path):
    first = Edge(tmp_path, Precedence())
    with pytest.raises(ForageError, match="Another retrieval service"):
        Edge(tmp_path, Precedence())
    first.close()
