import json
import math
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from forage.errors import Code
from forage.services import Service
from tests.api import ids, ok
from tests.feedback.behaving import event, send
from tests.monitoring.shipped import ALERTS, DASHBOARDS, RULES
from tests.programs import program
from tests.stack import eventually, free_port

VARIABLES = {"$namespace": ".*", "$__rate_interval": "1m", "$__range": "1m", "$window": "1m"}
RULE_TESTS = Path(__file__).with_name("alerts_test.yaml")


@pytest.fixture
def prometheus(watched, tmp_path):
    """A client of a real one, which scrapes the stack and evaluates the rules."""
    targets = [f"127.0.0.1:{watched.metrics_port(service)}" for service in Service]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ALERTS)],
        "scrape_configs": [{"job_name": "forage", "static_configs": [{"targets": targets}]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    options = {"config.file": "prometheus.yml", "storage.tsdb.path": "data", "web.listen-address": address}
    command = [program("prometheus"), "--log.level=warn", *(f"--{o}={v}" for o, v in options.items())]

    def has_scraped():
        with suppress(httpx.TransportError):
            return client.get("/-/ready").is_success and values(client, "sum(up)") == [len(Service)]

    with (
        subprocess.Popen(command, cwd=tmp_path) as process,
        httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=30) as client,
    ):
        try:
            eventually(has_scraped)
            yield client
        finally:
            process.kill()


def values(prometheus, query):
    for variable, value in VARIABLES.items():
        query = query.replace(variable, value)
    found = ok(prometheus.post("/api/v1/query", data={"query": query}))["data"]["result"]
    return [number for series in found if math.isfinite(number := float(series["value"][1]))]


def visit(goods):
    """A little of all that the dashboards show."""
    offered = ok(goods.post("complete", prefix="electric k"))["completions"][0]["text"]
    answer = goods.refine(goods.search(offered), "blue")
    liked, disliked, *_ = ids(answer)
    send(goods, event(answer, liked), event(answer, liked, "rate", 1), event(answer, disliked, "rate", 0))
    goods.search("kettle", filter="price < 0")
    goods.get("missing")
    goods.post("patches", q="kettle", like="missing")
    goods.merge([{"id": "k0", "stock": 2}])


def test_every_dashboard_query_gives_data_and_every_rule_reads_real_metrics(watched, goods, prometheus):
    goods.finished(goods.client.post(f"{goods.path}/queries", json=[{"q": "electric kettle"}]))
    with watched.frozen("completion"):
        goods.post("search", q="electric ketle")
    panels = [panel for path in DASHBOARDS for panel in json.loads(path.read_text())["panels"]]
    empty = {target["expr"] for panel in panels for target in panel.get("targets", ())}
    empty |= {name for rule in RULES for name in re.findall(r"\b(?:forage|process)_\w+", rule["expr"])}
    assert len(empty) > 50

    def all_have_data():
        visit(goods)
        empty.difference_update([query for query in empty if values(prometheus, query)])
        return not empty

    with suppress(AssertionError):
        eventually(all_have_data)
    assert empty == set()
    groups = ok(prometheus.get("/api/v1/rules"))["data"]["groups"]
    assert [rule["health"] for group in groups for rule in group["rules"]] == ["ok"] * len(RULES)


def test_the_rules_pass_promtools_tests_which_fire_each_alert():
    done = subprocess.run([program("promtool"), "test", "rules", RULE_TESTS], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    fired = set(re.findall(r'alertname="(\w+)"', RULE_TESTS.read_text()))
    assert fired == {rule["alert"] for rule in RULES if "alert" in rule}


def test_server_errors_are_all_the_codes_of_5xx():
    patterns = re.findall(
        r'outcome=~\\?"([\w|]+)', "".join(path.read_text() for path in (ALERTS, *DASHBOARDS))
    )
    assert set(patterns) == {"|".join(code.slug for code in Code if code.http >= 500)}
