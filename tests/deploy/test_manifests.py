"""What the chart and the Compose file say, held to the code that they deploy."""

import json
import re
import subprocess
import tomllib

import pytest
import yaml

from forage.services import Service
from forage.settings import Settings
from tests.deploy.cluster import CHART, ROOT, helm
from tests.programs import program

OUTSIDE = {
    "secrets": {"existing": "mine"},
    "tlsSecret": "forage-tls",
    "redis": {"url": "rediss+sentinel://one.example:26379,two.example:26379/forage"},
    "sessionRedis": {"url": "redis+cluster://sessions.example:6379"},
    "qdrant": {"url": "https://qdrant.example:6333"},
    "settings": {"QUEUE_BYTES": 2_000_000_000, "QDRANT_SHARDS": 6, "IMAGE_HOSTS": "a.example,b.example"},
    "services": {"retrieval": {"env": [{"name": "FORAGE_THREADS", "value": "3"}]}},
}


def rendered(values=None):
    ran = helm("template", "forage", CHART, values=values)
    assert ran.returncode == 0, ran.stderr
    return {(thing["kind"], thing["metadata"]["name"]): thing for thing in yaml.safe_load_all(ran.stdout)}


def variables(things, service):
    [container] = things["Deployment", f"forage-{service}"]["spec"]["template"]["spec"]["containers"]
    assert len({variable["name"] for variable in container["env"]}) == len(container["env"])
    return {variable["name"]: variable.get("value") or variable["valueFrom"] for variable in container["env"]}


def read(path):
    return yaml.safe_load((ROOT / path).read_text())


def test_outside_stores_replace_the_charts_own(monkeypatch):
    things = rendered(OUTSIDE)

    assert not {"StatefulSet", "Secret", "PersistentVolumeClaim"} & {kind for kind, _ in things}
    for name, value in variables(things, "retrieval").items():
        if isinstance(value, str):
            monkeypatch.setenv(name, value)
        else:
            assert value["secretKeyRef"]["name"] == "mine"
    settings = Settings()
    assert (settings.redis_url, settings.qdrant_url) == (OUTSIDE["redis"]["url"], OUTSIDE["qdrant"]["url"])
    assert (settings.queue_bytes, settings.qdrant_shards, settings.threads) == (2_000_000_000, 6, 3)
    assert settings.image_hosts == ("a.example", "b.example")


def test_every_variable_is_a_setting_and_keys_go_only_where_they_are_used():
    things, known = rendered(OUTSIDE), {f"FORAGE_{name.upper()}" for name in Settings.model_fields}

    for service in Service:
        names = {name for name in variables(things, service) if name.startswith("FORAGE_")}
        assert names <= known
        assert ("FORAGE_ADMIN_KEY" in names) == (service is Service.GATEWAY)
        assert ("FORAGE_QDRANT_API_KEY" in names) == (service is Service.RETRIEVAL)


def test_only_the_api_and_metrics_are_open_beyond_the_release():
    things = rendered()
    pods = {name for kind, name in things if kind in ("Deployment", "StatefulSet")} | {"forage-trainer"}

    opened = {
        (name, port["port"])
        for name in pods
        for rule in things["NetworkPolicy", name]["spec"].get("ingress", [])
        if not rule["from"] or any(set(peer) != {"podSelector"} for peer in rule["from"])
        for port in rule["ports"]
    }

    assert opened == {("forage-gateway", "api"), *((f"forage-{service}", "metrics") for service in Service)}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"services": {"encodr": {}}}, "encodr"),
        ({"services": {"encoder": {"replicas": "two"}}}, "replicas"),
        ({"redis": {"url": "redis://:in-plain-sight@redis.example"}}, "url"),
        ({"redis": {"url": "redis+cluster://redis.example"}}, "url"),
        ({"settings": {"ADMIN_KEY": "in-plain-sight"}}, "ADMIN_KEY"),
        ({"settings": {"SHARED_MODEL_BYTES": None}}, "SHARED_MODEL_BYTES"),
        ({"secrets": {"adminKey": "short"}}, "adminKey"),
        ({"qdrant": {"embedded": True, "url": "http://qdrant.example"}}, "url"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
    ],
)
def test_bad_values_are_refused_by_name(values, named):
    ran = helm("template", "forage", CHART, values=values)

    assert ran.returncode and named in ran.stderr


def test_versions_agree():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    values = read(CHART / "values.yaml")
    client = re.search(r"qdrant-client==(\d+\.\d+)", (ROOT / "constraints.txt").read_text())[1]

    assert read(CHART / "Chart.yaml")["appVersion"] == version
    assert (values["image"], values["trainer"]["image"]) == (f"forage:{version}", f"forage-trainer:{version}")
    assert f":v{client}." in values["qdrant"]["image"]


def test_skaffold_builds_the_dockerfiles_targets_and_sets_values_that_exist():
    skaffold = read("skaffold.yaml")
    [release] = skaffold["deploy"]["helm"]["releases"]
    images = [f"--set={name}=built-{name}" for name in release["setValueTemplates"]]

    ran = helm("template", release["name"], ROOT / release["chartPath"], *images)

    assert ran.returncode == 0 and not re.search(r'image: "forage', ran.stdout)
    for artifact in skaffold["build"]["artifacts"]:
        assert f" AS {artifact['docker']['target']}\n" in (ROOT / "Dockerfile").read_text()


def test_compose_is_valid_and_open_to_this_machine_only():
    command = [program("docker-compose"), "--file", ROOT / "deploy/compose.yaml", "config", "--format=json"]
    services = json.loads(subprocess.check_output(command))["services"]

    assert {port["host_ip"] for service in services.values() for port in service["ports"]} == {"127.0.0.1"}
    mounts = [
        mount for service in services.values() for mount in service["volumes"] if mount["type"] == "bind"
    ]
    assert all((ROOT / mount["source"]).exists() and mount["read_only"] for mount in mounts)
    home = services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert (CHART / "monitoring/dashboards" / home.rpartition("/")[2]).exists()


def test_composes_prometheus_scrapes_every_service():
    subprocess.run(
        [program("promtool"), "check", "config", "--syntax-only", ROOT / "deploy/prometheus.yaml"], check=True
    )

    [job] = read("deploy/prometheus.yaml")["scrape_configs"]
    defaults = Settings.model_construct()
    assert job["static_configs"] == [{"targets": [f"forage:{defaults.metrics_port_of(s)}" for s in Service]}]
