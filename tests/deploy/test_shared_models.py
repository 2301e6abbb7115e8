"""Trained models pass through Redis between replicas that share no disk."""

import os
from datetime import UTC, datetime

import pytest

from forage.errors import Code, ForageError
from forage.settings import MEGABYTE, Settings
from forage.trained.request import Plan, Role
from forage.trained.shared_store import model_store
from forage.trained.store import Manifest

WEIGHTS = os.urandom(3 * MEGABYTE)


@pytest.fixture
def replica(spare_redis, tmp_path):
    """Makes the store of a replica."""
    return lambda name: model_store(
        Settings(data=tmp_path / name, shared_model_bytes=7 * MEGABYTE), spare_redis
    )


@pytest.fixture
def train(replica, tmp_path):
    (tmp_path / "draft").mkdir()
    (tmp_path / "draft" / "model.onnx").write_bytes(WEIGHTS)
    figures = dict.fromkeys(("trained_on", "held_out", "seconds", "before", "after"), 1)
    rest = {"role": Role.RANKER, "index": "shop", "losses": [], "metric": "MAP", "rival": None, "facts": {}}

    def added(model_id):
        made = Manifest(
            model_id=model_id, created=datetime.now(UTC), plan=Plan(model="knrm"), **figures, **rest
        )
        replica("trainer").add(tmp_path / "draft", made)
        return made

    return added


def test_another_replica_lists_a_model_and_gets_its_files_whole(replica, train):
    first, second = train("first"), train("second")

    assert replica("gateway").all() == [second, first]
    assert (replica("rerank").folder("first") / "model.onnx").read_bytes() == WEIGHTS


def test_a_full_store_refuses_a_model_until_one_is_deleted(replica, train):
    first, _ = train("first"), train("second")
    copy = replica("rerank").folder("first")

    with pytest.raises(ForageError) as refused:
        train("third")
    assert refused.value.code is Code.MODEL_STORE_FULL and not replica("gateway").find("third")

    replica("gateway").remove(first)
    train("third")
    assert replica("rerank").folder("third").is_dir() and not copy.exists()
    with pytest.raises(ForageError, match="No trained model has the id `first`"):
        replica("rerank").folder("first")
