"""Completion's calls in the few words that tests need."""

from tests.api import ok


def offered(index, prefix, key=None, **body):
    return [c["text"] for c in ok(index.post("complete", key, prefix=prefix, **body))["completions"]]


def import_log(index, counts):
    rows = [{"q": q, "count": n} for q, n in counts.items()] if isinstance(counts, dict) else counts
    task = index.finished(index.client.post(f"{index.path}/queries", json=rows))
    assert (task["status"], task["failed"]) == ("succeeded", []), task


def block(index, *phrases):
    ok(index.client.put(f"{index.path}/blocked-phrases", json={"phrases": phrases}))
