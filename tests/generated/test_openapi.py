"""Schemathesis on the OpenAPI spec. `FUZZ_EXAMPLES=300 FUZZ_SEED=1 pytest tests/generated` goes further."""

import os
import select
import socket
from collections import Counter

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from forage.redis_client import connect
from forage.trained.jobs import Jobs
from tests.api import Index, ok, refusal
from tests.feedback.behaving import event, pets, send
from tests.stack import Stack, forage

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 20))
SEED = int(os.environ.get("FUZZ_SEED", 0))

schemathesis.serializer.alias("application/zip", "application/octet-stream")


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    """A stack that no generated value can send elsewhere: it has no picture hosts, hub or trainer."""
    assert forage("prepare").returncode == 0
    with socket.create_server(("127.0.0.1", 0)) as trap:
        # Should it try all the same, it gets no further than this proxy.
        proxy = f"http://127.0.0.1:{trap.getsockname()[1]}"
        env = {"HF_HUB_OFFLINE": 1, "no_proxy": "", "NO_PROXY": ""}
        env |= {
            case(f"{s}_proxy"): proxy for s in ("http", "https", "all") for case in (str.lower, str.upper)
        }
        with Stack(tmp_path_factory.mktemp("sealed"), env) as stack:
            with connect(stack.runtime.redis_urls["redis"]) as redis:
                lease = Jobs(redis).lease()
                lease.timeout = None
                assert lease.acquire()
            yield stack
        waiting, *_ = select.select([trap], [], [], 0)
        assert not waiting, trap.accept()[0].recv(200)


def real_values(index):
    """By field. Generated ids alone would never get past a 404."""
    answer = index.search("guide", user_id="ann")
    send(index, event(answer, "poodle", "rate", 1))
    return {
        **dict.fromkeys(("id", "like", "object_id"), "poodle"),
        **{name: answer[name] for name in ("session_id", "query_id")},
        "user_id": "ann",
        "filter": "kind = dog",
    }


def grounded(value, real):
    if isinstance(value, list):
        return [grounded(item, real) for item in value]
    if not isinstance(value, dict):
        return value
    # Each unknown model costs a process. They have a test of their own.
    return {
        name: real.get(name, inner) if isinstance(inner, str) else inner
        for name, inner in value.items()
        if name != "text_model" or not isinstance(inner, str)
    }


def stretched(value):
    """Generated values are short and small, and some limits lie far beyond."""
    match value:
        case dict():
            return {name: stretched(inner) for name, inner in value.items()}
        case list():
            return list(map(stretched, value))
        case str() if value.isalnum() and len(value) % 2:
            return value * 300
        case int() if value > 1:
            return value + 2**63
    return value


def answers_of(operation, index, session):
    answers, real = [], real_values(index)
    cases = st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.booleans(), st.sampled_from([False, False, True]))
    def call(case, with_real_ids, is_stretched):
        if is_stretched:
            case.path_parameters, case.body = stretched(case.path_parameters), stretched(case.body)
        known = real if with_real_ids else {}
        case.path_parameters = grounded(case.path_parameters, known | {"index": index.name})
        case.body = grounded(case.body, known)
        if with_real_ids and operation.path.endswith("/documents") and isinstance(case.body, list):
            case.body = [{"id": "new"} | item if isinstance(item, dict) else item for item in case.body]
        answers.append((case, case.call(session=session, headers=session.headers, allow_redirects=False)))

    call()
    return answers


def test_no_generated_request_gets_a_server_error(sealed):
    schema = schemathesis.openapi.from_dict(ok(sealed.client.get("/openapi.json")))
    schema.config.update(base_url=sealed.url)
    schema.config.generation.update(with_security_parameters=False)
    operations = [result.ok() for result in schema.get_all_operations()]
    # The calls that change an index come after those that read it.
    operations.sort(key=lambda o: (o.method == "delete", o.path.endswith("{index}"), "/documents" in o.path))
    index, statuses, faults = Index(sealed.client).add(pets()), Counter(), {}
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {sealed.key}"
        for operation in operations:
            if not index.get("poodle").is_success or operation.path.endswith("{index}"):
                index = Index(sealed.client).add(pets())
            for case, answer in answers_of(operation, index, session):
                statuses[answer.status_code // 100] += 1
                if answer.status_code >= 500:
                    faults[operation.label] = case.as_curl_command(), answer.text
    assert faults == {}
    assert statuses[2] > statuses.total() / 5, statuses
    # Writes fail after their answer, and only the log shows it.
    assert [line for line in sealed.log.splitlines() if '"level":"error"' in line] == []


@pytest.mark.parametrize("name", ["a\0b", "x" * 5000])
def test_a_models_name_that_no_file_can_have_is_refused(sealed, name):
    assert refusal(sealed.client.put("/indexes/named", json={"text_model": name}))[0] == 400
