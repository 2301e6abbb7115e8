"""The installed chart's pods run as local processes, and train through the real API server."""

from contextlib import contextmanager

import httpx
import pytest

from forage.services import Service
from tests.api import Index, bearer, ok
from tests.deploy.node import Node
from tests.stack import eventually, forage
from tests.trainer.test_training import EXAMPLES, GOODS

PODS = len(Service) + 4


@pytest.fixture(scope="module")
def namespace(cluster):
    namespace = cluster.namespace("search")
    namespace.helm("install", {"services": {"rerank": {"replicas": 2}}})
    eventually(lambda: len(namespace.list("pods")) == PODS)
    return namespace


@pytest.fixture(scope="module")
def node(namespace, tmp_path_factory):
    assert forage("prepare").returncode == 0  # as the Dockerfile does
    with Node(namespace, tmp_path_factory.mktemp("node")) as node:
        yield node


@pytest.fixture(scope="module")
def pods(namespace, node):
    """Each component's running pods."""
    node.stand_in_for_qdrant(*namespace.list("pods", "qdrant"))
    names = ("redis", "session-redis", *Service)
    running = {name: [node.run(pod) for pod in namespace.list("pods", name)] for name in names}
    for replicas in running.values():
        for pod in replicas:
            eventually(pod.passes_its_probes, 300)
    return running


@pytest.fixture(scope="module")
def shop(namespace, node, pods):
    [port] = namespace.get("services", "forage")["spec"]["ports"]
    url = f"http://{node.endpoints('forage')[0]}:{pods['gateway'][0].port(port['targetPort'])}"
    headers = bearer(namespace.secret("forage")["adminKey"])
    with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
        yield Index(client).add(GOODS)


@contextmanager
def training(namespace, shop):
    """A training's answer and its pod. Both Job and pod must be gone soon after the block."""
    accepted = shop.post("train", model="knrm", examples=EXAMPLES, epochs=1, promote=False)
    [pod] = eventually(lambda: namespace.list("pods", "trainer"))
    yield accepted, pod
    eventually(lambda: not namespace.list("jobs") and not namespace.list("pods", "trainer"))


def note(shop, accepted):
    return ok(shop.client.get(f"/tasks/{ok(accepted)['task_id']}"))["note"] or ""


def reranked(shop):
    """The scores of the first answer that no stage was too late for."""

    def whole_answer():
        answer = ok(shop.post("search", q="glass violin guide", rerank=True))
        return not answer["degraded"] and {hit["id"]: hit["score"] for hit in answer["hits"]}

    return eventually(whole_answer)


def test_the_pods_search_with_the_images_models_and_offer_metrics(shop, pods):
    assert next(iter(reranked(shop))) == "glass violin guide"
    eventually(lambda: shop.post("complete", prefix="glass vi").json().get("completions"))

    for service in Service:
        for pod in pods[service]:
            metrics = httpx.get(f"http://{pod.address}:{pod.port('metrics')}/metrics", trust_env=False)
            assert f'service="{service}"' in metrics.text
            assert not list(pod.folder.glob("cache/hub/**/*.safetensors"))


def test_a_job_trains_a_model_that_reaches_every_replica(namespace, node, pods, shop):
    with training(namespace, shop) as (accepted, pod):
        trainer = node.run(pod)
        assert trainer.process.wait(600) == 0, trainer.log

    task = shop.finished(accepted)
    assert (task["status"], task["note"]) == ("succeeded", None), task
    model_id, untrained = task["result"]["model_id"], reranked(shop)
    shop.use(ranker=model_id)
    copies = [replica.folder / "data" / "trained-copies" / model_id for replica in pods["rerank"]]
    eventually(lambda: reranked(shop) and all(copy.is_dir() for copy in copies))
    assert reranked(shop) == reranked(shop) != untrained


def test_a_pending_job_says_why_and_goes_when_canceled(namespace, shop):
    with training(namespace, shop) as (accepted, _):
        eventually(lambda: "pending (Unschedulable): no nodes available" in note(shop, accepted))

        ok(shop.client.delete(f"{shop.path}/train"))

    assert shop.finished(accepted)["status"] == "canceled"


def test_a_job_outlives_its_gateway_and_fails_the_task_when_out_of_memory(namespace, pods, shop):
    [gateway] = pods["gateway"]
    killed = {"name": "trainer", "image": "trainer", "imageID": "", "ready": True, "state": {"running": {}}}
    killed["lastState"] = {"terminated": {"reason": "OOMKilled", "exitCode": 137}}
    with training(namespace, shop) as (accepted, pod):
        gateway.process.kill()
        gateway.process.wait()
        namespace.report(pod, phase="Running", containerStatuses=[killed | {"restartCount": 1}])
        gateway.start()
        eventually(gateway.passes_its_probes)
        eventually(lambda: "out of memory" in note(shop, accepted))

        namespace.report(pod, phase="Running", containerStatuses=[killed | {"restartCount": 3}])

        task = shop.finished(accepted)
    assert task["status"] == "failed"
    assert "BackoffLimitExceeded. The trainer ran out of memory" in task["error"]["message"]


def test_deleting_the_job_fails_the_task(namespace, shop):
    with training(namespace, shop) as (accepted, pod):
        path = namespace.path("jobs", pod["metadata"]["ownerReferences"][0]["name"])
        ok(namespace.api.delete(path, params={"propagationPolicy": "Background"}))

        assert "was deleted" in shop.finished(accepted)["error"]["message"]


def test_the_role_allows_no_more_than_training_needs_and_a_refusal_fails_the_task(namespace, shop):
    def allows(*what, **where):
        return namespace.allows("forage-gateway", *what, **where)

    assert not any([allows("get", "secrets"), allows("create", "pods"), allows("patch", "jobs", "batch")])
    assert not allows("create", "jobs", "batch", namespace="default")
    bindings = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{namespace.name}/rolebindings"
    ok(namespace.api.delete(f"{bindings}/forage-gateway"))
    eventually(lambda: not allows("create", "jobs", "batch"))

    task = shop.finished(shop.post("train", model="knrm", examples=EXAMPLES))

    assert "Kubernetes refused" in task["error"]["message"] and "forbidden" in task["error"]["message"]
    namespace.helm("upgrade", {"services": {"rerank": {"replicas": 2}}})
