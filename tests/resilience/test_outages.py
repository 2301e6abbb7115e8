"""These tests kill and freeze processes, so they have a stack of their own."""

import shutil

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file, save_file

from forage.services import Service
from tests.api import ids, ok, refusal
from tests.samples import photos, shop
from tests.stack import Stack, eventually


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("outages"), {"FORAGE_QUEUE_BYTES": 200_000}) as own:
        yield own


@pytest.mark.parametrize("victim", ["retrieval", "encoder", "redis", "gateway"])
def test_an_accepted_write_outlives_any_process(stack, index, victim):
    accepted = stack.client.post(
        f"{index.path}/documents", json=[{"id": n, "t": f"sofa {n}"} for n in range(900)]
    )
    eventually(lambda: ok(stack.client.get(f"/tasks/{accepted.json()['task_id']}"))["done"])
    stack.crash(victim)
    task = index.finished(accepted)
    assert (task["status"], task["done"], task["failed"]) == ("succeeded", 900, [])
    assert (
        eventually(lambda: (a := ok(index.post("search", q="sofa"))) and not a["degraded"] and a)["total"]
        == 900
    )


def test_documents_pictures_and_deletions_outlive_a_restart(stack, index):
    index.add(shop() + photos()).delete(ids=["k0", "cat"])
    before = [index.search(q, facets=["colour"]) for q in ("kettle", "a cat", "a rocket")]
    stack.stop()
    stack.start()
    for q, old in zip(("kettle", "a cat", "a rocket"), before, strict=True):
        new = index.search(q, facets=["colour"])
        assert (ids(new), new["facets"]) == (ids(old), old["facets"])
        assert {"k0", "cat"}.isdisjoint(ids(new))
    assert index.get("rocket", part="/image").is_success


def test_a_full_queue_asks_for_patience(stack, index):
    batch = [{"id": "1", "bulk": [0] * 60_000}]
    with stack.frozen("retrieval"):
        first, second = (stack.client.post(f"{index.path}/documents", json=batch) for _ in range(2))
    assert refusal(second) == (429, "queue_full")
    assert second.headers["Retry-After"] == "1"
    assert index.finished(first)["status"] == "succeeded"
    index.add(batch)


def test_without_retrieval_a_gateway_stays_ready_and_takes_writes(stack, index):
    with stack.frozen("retrieval"):
        assert stack.client.get("/readyz").is_success
        accepted = stack.client.post(f"{index.path}/documents", json=shop())
        unable = stack.client.get("/readyz?searches=true")
    assert (refusal(unable), "retrieval" in unable.text) == ((503, "unavailable"), True)
    assert index.finished(accepted)["status"] == "succeeded"


def test_without_the_encoder_words_answer_or_the_search_fails(stack, index):
    index.add(shop())
    with stack.frozen("encoder"):
        answer = ok(index.post("search", q="kettle"))
        assert (answer["degraded"], answer["total"]) == (["encoder"], 3)
        assert refusal(index.post("search", q="couch")) == (503, "unavailable")
    # The turn that had only its words gets its vectors with the next one.
    parts = index.refine(answer, "red", explain=True)["hits"][0]["explain"]["parts"]
    assert ("text", [1]) in [(part["signal"], part["turns"]) for part in parts]


def test_without_the_patch_service_hits_come_without_patches(stack, index):
    index.add(shop())
    with stack.frozen("patches"):
        answer = ok(index.post("search", q="kettle", patches=True))
    assert (answer["degraded"], answer["total"]) == (["patches"], 3)


def test_vectors_of_other_weights_are_never_mixed_in(stack, index, tmp_path):
    model = tmp_path / "model"
    wanted = ["*.json", "model.safetensors"]
    shutil.copytree(snapshot_download("sentence-transformers/all-MiniLM-L6-v2", allow_patterns=wanted), model)
    index.configure(text_model=str(model))
    index.add(shop())
    weights = load_file(model / "model.safetensors")
    name = "encoder.layer.5.output.LayerNorm.weight"
    save_file(weights | {name: -weights[name]}, model / "model.safetensors")
    stack.stop()
    stack.start()

    assert ok(index.post("search", q="kettle"))["degraded"] == ["encoder"]
    task = index.write([{"id": "new", "price": 5}, {"id": "new", "title": "teapot"}])
    assert (task["status"], task["error"]["code"]) == ("failed", "model_mismatch")
    # What the write stored before it failed is counted.
    assert ok(stack.client.get(index.path))["documents"] == len(shop()) + 1

    index.finished(stack.client.patch(index.path, json={"text_model": str(model)}))
    assert ids(index.add([{"id": "new", "title": "teapot"}]).search("teapot"))[0] == "new"


def test_a_new_default_model_leaves_old_indexes_theirs(stack, index):
    before = index.add(shop()).search("couch")
    stack.stop()
    stack.env["FORAGE_TEXT_MODEL"] = "intfloat/e5-small-v2"
    stack.start()
    assert index.search("couch")["hits"] == before["hits"]


@pytest.mark.parametrize("service", [service for service in Service if service is not Service.GATEWAY])
def test_every_service_has_health_reflection_and_metrics(stack, service):
    with grpc.insecure_channel(
        f"127.0.0.1:{stack.runtime.ports[service]}", [("grpc.enable_http_proxy", 0)]
    ) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(), 30, wait_for_ready=True
        )
        described = ProtoReflectionDescriptorDatabase(channel).get_services()
    assert health.status == health.SERVING
    assert f"forage.v1.{service.title()}Service" in described
    assert "forage_calls_total" in stack.metrics(service)
