"""Clients that keep sending while a test does its worst."""

import threading

from tests.stack import eventually


class Load:
    """Calls each `send` over and over on a thread of its own. The block fails if any of those calls did."""

    def __init__(self, *sends):
        self._ended, self._failures, self._done = threading.Event(), [], [0] * len(sends)
        self._threads = [threading.Thread(target=self._repeat, args=job) for job in enumerate(sends)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        for thread in self._threads:
            thread.join()
        if self._failures:
            raise self._failures[0]

    def go_on(self, rounds=3):
        """Until every client has ended what it has begun, and then this many rounds more."""
        goals = [done + 1 + rounds for done in self._done]
        eventually(lambda: self._failures or all(map(int.__ge__, self._done, goals)), 120)

    def reach(self, replicas):
        """Until each has answered another call."""
        before = {replica: replica.calls() for replica in replicas}
        eventually(lambda: self.go_on(0) or self._failures or all(r.calls() > n for r, n in before.items()))

    def _repeat(self, client, send):
        try:
            while not self._ended.is_set():
                send()
                self._done[client] += 1
        except Exception as failure:
            self._failures.append(failure)
