import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from forage.errors import ForageError
from forage_encoder.scheduler import Scheduler
from tests.encoder.models import always


def test_indexing_pauses_between_its_steps_while_a_query_runs():
    scheduler, done = Scheduler(threads=1), []
    indexing, asking = threading.Event(), threading.Event()

    def index(step):
        indexing.set()
        asking.wait(10)
        done.append(step)

    def ask(step):
        asking.set()
        time.sleep(0.1)
        done.append(step)

    with ThreadPoolExecutor() as pool:
        pool.submit(scheduler.run, index, [1, 2, 3], query=False, wanted=always)
        indexing.wait(10)
        scheduler.run(ask, ["query"], query=True, wanted=always)

    assert done.index("query") < done.index(2) < done.index(3)


def test_a_query_that_never_ends_does_not_stop_indexing():
    scheduler = Scheduler(threads=1)

    def index_meanwhile(_):
        return scheduler.run(str, [1], query=False, wanted=always)

    assert scheduler.run(index_meanwhile, [None], query=True, wanted=always) == [["1"]]


def test_indexing_keeps_going_under_queries_that_leave_only_brief_gaps():
    scheduler, queries = Scheduler(threads=1), 0
    with ThreadPoolExecutor() as pool:
        indexing = pool.submit(scheduler.run, time.sleep, [0.001] * 100, query=False, wanted=always)
        while not indexing.done():
            scheduler.run(time.sleep, [0.2], query=True, wanted=always)
            queries += 1
    assert queries < 30


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a thread has no niceness of its own")
def test_only_indexing_runs_at_a_low_priority():
    scheduler, own = Scheduler(threads=1), os.nice(0)
    assert scheduler.run(os.nice, [0], query=False, wanted=always) == [min(own + 10, 19)]
    assert scheduler.run(os.nice, [0], query=True, wanted=always) == [own]


@pytest.mark.parametrize("query", [True, False])
def test_work_stops_when_its_caller_has_gone(query):
    done = []

    with pytest.raises(ForageError):
        Scheduler(threads=1).run(done.append, range(100), query=query, wanted=lambda: len(done) < 2)

    assert done == [0, 1]
