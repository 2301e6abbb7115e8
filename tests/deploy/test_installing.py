"""Helm installs and upgrades the chart on a real API server."""

from forage.services import Service
from tests.api import ok
from tests.stack import eventually

EVERYTHING = {
    "tlsSecret": "forage-tls",
    "defaults": {"replicas": 2, "autoscaling": {"enabled": True}, "nodeSelector": {"pool": "search"}},
    "qdrant": {"embedded": True, "storage": {"class": "fast"}},
    "sessionRedis": {"url": "redis+cluster://sessions.example:6379"},
    "service": {"type": "LoadBalancer"},
    "ingress": {"enabled": True, "host": "search.example", "className": "traefik", "tlsSecret": "search"},
    "monitoring": {
        "serviceMonitor": True,
        "alerts": True,
        "dashboards": True,
        "labels": {"release": "watch"},
    },
}


def components(things):
    return sorted(thing["metadata"]["labels"]["app.kubernetes.io/component"] for thing in things)


def test_it_installs_with_no_values_and_upgrades_to_every_option_keeping_its_secrets(cluster):
    for kind in ("ServiceMonitor", "PrometheusRule"):
        cluster.define("monitoring.coreos.com", kind)
    shop = cluster.namespace("shop")

    shop.helm("install")

    eventually(
        lambda: components(shop.list("pods")) == sorted([*Service, "redis", "session-redis", "qdrant"])
    )
    assert [claim["spec"]["accessModes"] for claim in shop.list("persistentvolumeclaims")] == [
        ["ReadWriteOnce"]
    ] * 2
    first = shop.secret("forage")
    assert len(set(first.values())) == 5

    shop.helm("upgrade", EVERYTHING | {"secrets": {"serviceToken": "a-token-of-my-own"}})

    assert shop.secret("forage") == {
        "adminKey": first["adminKey"],
        "redisPassword": first["redisPassword"],
        "serviceToken": "a-token-of-my-own",
    }
    assert components(shop.list("statefulsets")) == ["redis"]
    scalers = ok(cluster.api.get("/apis/autoscaling/v2/namespaces/shop/horizontalpodautoscalers"))["items"]
    assert components(scalers) == sorted(set(Service) - {Service.RETRIEVAL})
    retrieval = shop.get("deployments", "forage-retrieval")["spec"]
    assert (retrieval["replicas"], retrieval["strategy"]) == (1, {"type": "Recreate"})
    rules = ok(cluster.api.get("/apis/monitoring.coreos.com/v1/namespaces/shop/prometheusrules/forage"))
    assert rules["spec"]["groups"] and rules["metadata"]["labels"]["release"] == "watch"
    assert shop.get("configmaps", "forage-dashboards")["data"]
