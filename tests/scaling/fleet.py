"""Replicas of every service, as in a cluster: each is a `forage run` on a loopback address of its own."""

import os
import signal
import socket
import subprocess
from collections import defaultdict
from contextlib import contextmanager

import httpx
from prometheus_client.parser import text_string_to_metric_families

from forage.services import Service
from forage.settings import Settings
from forage_cli.environment import variable
from forage_cli.serving.ports import port_of
from tests.api import bearer
from tests.stack import FORAGE, START_SECONDS, environment, eventually

KEY = "admin"


class Replica:
    def __init__(self, service, host, settings, folder):
        self.host, self._log = host, folder / f"{service}-{host}.log"
        own = settings | {"host": host, "service_host": host, "data": folder / f"{service}-{host}"}
        chosen = Settings(**own)
        self._port, self._metrics_port = port_of(chosen, service), chosen.metrics_port_of(service)
        env = environment({variable(name): value for name, value in own.items()} | {"OMP_NUM_THREADS": 1})
        with self._log.open("wb") as log:
            self.process = subprocess.Popen([*FORAGE, "run", service], env=env, stdout=log, stderr=log)
        url = f"http://{host}:{self._port}"
        self.client = httpx.Client(base_url=url, headers=bearer(KEY), timeout=60, trust_env=False)

    @property
    def log(self):
        return self._log.read_text()

    def is_listening(self):
        assert self.process.poll() is None, self.log
        with socket.socket() as probe:
            return not probe.connect_ex((self.host, self._port))

    def calls(self):
        """Answered well so far."""
        text = self.client.get(f"http://{self.host}:{self._metrics_port}/metrics").text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return sum(s.value for s in samples if s.name == "forage_calls_total" and s.labels["outcome"] == "ok")

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Fleet:
    def __init__(self, folder, names, settings):
        self._folder, self._names, self._hosts = folder, names, defaultdict(lambda: iter(range(2, 255)))
        ports = {s: port_of(Settings(**settings), s) for s in Service if s is not Service.GATEWAY}
        self._settings = settings | {f"{s}_address": names.target(s, port) for s, port in ports.items()}
        self._settings["admin_key"] = KEY
        self.replicas = {service: [] for service in Service}

    def grow(self, *services):
        """Start a replica for each that is named, and list it once it listens."""
        new = []
        for service in services:
            replica = Replica(service, f"127.0.0.{next(self._hosts[service])}", self._settings, self._folder)
            self.replicas[service].append(replica)
            new.append((service, replica))
        for service, replica in new:
            eventually(replica.is_listening, START_SECONDS)
            self._names.addresses.setdefault(service, []).append(replica.host)

    def end(self, service, how=signal.SIGKILL):
        """The newest replica. Its address stays listed, as it does for a while in a cluster."""
        replica = self.replicas[service].pop()
        replica.process.send_signal(how)
        replica.process.wait(60)

    @contextmanager
    def frozen(self, *replicas):
        try:
            for replica in replicas:
                replica.freeze()
            yield
        finally:
            for replica in replicas:
                replica.thaw()

    def stop(self):
        for service, replicas in self.replicas.items():
            while replicas:
                self.end(service)
