"""Completion's calls in the few words that tests need."""

from tests.api import ok


def offered(index, prefix, key=None, **body):
    return [c["text"] for c in ok(index.post("complete", key, prefix=prefix, **body))["completions"]]


def suggested(index, answer, key=None, **body):
    """After a search's answer, or `None` for no session."""
    response = index.post("suggest", key, session_id=answer and answer["session_id"], **body)
    return [one["text"] for one in ok(response)["suggestions"]]


def import_log(index, counts):
    rows = [{"q": q, "count": n} for q, n in counts.items()] if isinstance(counts, dict) else counts
    task = index.finished(index.client.post(f"{index.path}/queries", json=rows))
    assert (task["status"], task["failed"]) == ("succeeded", []), task


def block(index, *phrases):
    ok(index.client.put(f"{index.path}/blocked-phrases", json={"phrases": phrases}))
