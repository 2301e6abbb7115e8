import os
import re
import signal

import httpx

from tests.api import Index, bearer
from tests.monitoring.scraping import samples, total
from tests.stack import eventually


def workers(stack):
    """The pid of each that has started, the latest last."""
    return [int(pid) for pid in re.findall(r"Worker (\d+) is starting", stack.log)]


def counts(stack):
    scraped = samples(stack, "gateway")
    return [
        total(scraped, "searches_total"),
        total(scraped, "calls_total", call="search", outcome="ok"),
        total(scraped, "stage_seconds_count", stage="save"),
    ]


def test_100_searches_on_two_workers_add_up_at_every_scrape_and_after_one_dies(watched, goods):
    eventually(lambda: len(workers(watched)) >= 2)
    before, started = counts(watched), workers(watched)

    def counted():
        return {now - then for now, then in zip(counts(watched), before, strict=True)}

    for sent, resting in zip((50, 100), started[-2:], strict=True):
        os.kill(resting, signal.SIGSTOP)
        try:
            # A new connection, which only the other worker can take.
            with httpx.Client(
                base_url=watched.url, headers=bearer(watched.key), timeout=30, trust_env=False
            ) as client:
                for _ in range(50):
                    Index(client, goods.name).search("kettle")
        finally:
            os.kill(resting, signal.SIGCONT)
        assert [counted() for _ in range(5)] == [{sent}] * 5

    os.kill(started[-1], signal.SIGKILL)
    eventually(lambda: workers(watched) != started)
    assert counted() == {100}


def test_a_killed_gateways_workers_leave_the_port_to_its_successor(watched, goods):
    started = len(workers(watched))
    watched.crash("gateway")
    eventually(lambda: len(workers(watched)) == started + 2 and watched.is_ready())
    goods.search("kettle")
    assert counts(watched) == [1, 1, 1]
