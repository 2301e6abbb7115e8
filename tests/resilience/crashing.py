"""Kills a stack's processes at random moments, while a `Writer` checks that nothing is lost.

The seed fixes the writes, the victims and the delays. What a delay hits is up to the system's scheduler.
"""

import os
import random
import signal
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice, product

from forage.services import Service
from tests.api import Index, ok
from tests.processes import group_of, members, orphans
from tests.resilience.writer import PATIENCE_SECONDS, PatientClient, Writer
from tests.stack import Stack, eventually

# "serve" is the supervisor, whose death takes all the others with it.
_STORING = ["retrieval", "redis", "gateway", "encoder", "retrieval"]
_EVERY_PROCESS = [*map(str, Service), "redis", "session-redis", "serve"]
_VICTIMS = {
    "writing": [*_STORING, *_EVERY_PROCESS],
    "optimising": ["retrieval", "optimiser", "redis", *_EVERY_PROCESS],
    "training": ["trainer", *_EVERY_PROCESS],
}
# What tells the children of services by their command lines.
_CHILDREN = {"optimiser": "shard.optimize()", "trainer": "forage_trainer"}
_THINGS = [" ".join(pair) for pair in product(["copper", "wooden", "glass", "marble"], "abcdefgh")]


def plan(kills, seed):
    """Each kill's moment and victim. The trainer is slow to start, so its tenth comes in one stretch."""
    counts = {"training": kills // 10, "optimising": kills // 3}
    counts["writing"] = kills - sum(counts.values())
    training, *others = (
        [(moment, victim) for victim in islice(cycle(_VICTIMS[moment]), count)]
        for moment, count in counts.items()
    )
    shuffled = random.Random(seed).sample([*others[0], *others[1]], kills - len(training))
    return shuffled[: kills // 2] + training + shuffled[kills // 2 :]


def crash(folder, kills, seed, report=lambda line: None, seconds=float("inf")):
    """Give counts of what was done. It begins no kill after `seconds`."""
    deadline, done = time.monotonic() + seconds, threading.Event()
    with Stack(folder, {"FORAGE_OPTIMISE_CHANGES": 1}) as stack, ThreadPoolExecutor(1) as pool:
        client = PatientClient(stack.client)
        writer = Writer(client, seed)

        def write():
            while not done.is_set():
                writer.write_and_check()

        killer = _Killer(stack, client, writer, pool.submit(write), seed)
        try:
            for number, (moment, victim) in enumerate(plan(kills, seed), 1):
                if time.monotonic() > deadline:
                    break
                killer.kill(moment, victim)
                report(f"{number}: {victim}, while {moment}; {writer.accepted} writes so far")
            killer.finish_training()
        finally:
            done.set()
        killer.writing.result()
        writer.check()
        writer.check_against_a_fresh_index()
    eventually(lambda: not members(killer.group))
    return killer.counts + Counter(writes=writer.accepted, checks=writer.checks)


class _Killer:
    def __init__(self, stack, client, writer, writing, seed):
        self._stack, self._client, self._writer, self.writing = stack, client, writer, writing
        self._random = random.Random(seed)
        self._trained, self._training, self._strikes = None, None, 0
        self.group, self.counts = group_of(stack), Counter()

    def kill(self, moment, victim):
        checks = self._writer.checks
        self._wait(lambda: self._writer.checks > checks and self._is_up(victim))
        if moment == "training":
            self._await_training(victim)
        # A child may end by itself before the delay is over.
        self._wait(lambda: self._strike(moment, victim))
        self.counts.update(["kills", f"while {moment}", f"of {victim}"])
        self._wait(lambda: not orphans(self._stack, self.group), 30)

    def finish_training(self):
        if self._training:
            task = self._trained.finished(self._training, 3 * PATIENCE_SECONDS)
            assert task["status"] == "succeeded", task
            self._trained.use(ranker=task["result"]["model_id"])
            assert self._trained.search(_THINGS[0], rerank=True)["hits"]
            self._training = None
            self.counts["trainings"] += 1

    def _strike(self, moment, victim):
        needed = {"optimising": "optimiser", "training": "trainer"}.get(moment)
        if needed and not self._child(needed):
            return False
        time.sleep(self._random.uniform(0, {"writing": 0.5, "optimising": 0.15, "training": 1}[moment]))
        if victim == "serve":
            with self._client.lock:
                self._stack.stop(signal.SIGKILL)
                eventually(lambda: not members(self.group))
                self.group = group_of(self._stack.start())
            return True
        with suppress(ProcessLookupError):
            if pid := self._child(victim) if victim in _CHILDREN else self._stack.pid(victim):
                os.kill(pid, signal.SIGKILL)
                self._wait(lambda: pid not in self._stack.runtime.pids.values())
                return True
        return False

    def _await_training(self, victim):
        # A job whose trainer dies three times fails, and without Redis the trainer dies.
        if self._training and (self._strikes == 2 or self._task()["done"] > 90):
            self.finish_training()
        if not self._training:
            goods = [{"id": f"{t} {kind}", "text": f"{t} {kind}"} for t in _THINGS for kind in ("new", "old")]
            self._trained = self._trained or Index(self._client).add(goods)
            examples = [{"turns": [thing], "object_id": f"{thing} old"} for thing in _THINGS]
            self._training, self._strikes = self._trained.post("train", model="knrm", examples=examples), 0
        self._strikes += victim in ("trainer", "redis")
        self._wait(lambda: self._task()["done"])

    def _task(self):
        return ok(self._client.get(f"/tasks/{ok(self._training)['task_id']}"))

    def _child(self, name):
        return next((p.pid for p in members(self.group) if _CHILDREN[name] in p.command), None)

    def _is_up(self, victim):
        if port := self._stack.runtime.ports.get(victim):
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", port))
        return True

    def _wait(self, condition, seconds=PATIENCE_SECONDS):
        """Or raise what the writer has found."""
        eventually(lambda: self.writing.result() if self.writing.done() else condition(), seconds)
