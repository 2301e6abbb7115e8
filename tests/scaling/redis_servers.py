"""Real redis-server processes, each with a password and TLS alone. `settings` lead to them."""

import subprocess
from contextlib import suppress

from redis import Redis, RedisError

from tests.programs import program
from tests.stack import eventually, free_port

PASSWORD, SENTINEL_PASSWORD = "p@ss/word", "sentinel's"


class Server:
    def __init__(self, folder, certificate, *lines, sentinel=False):
        self.port, password = free_port(), SENTINEL_PASSWORD if sentinel else PASSWORD
        self.address = f"127.0.0.1:{self.port}"
        self.settings = {
            "redis_url": f"rediss://{self.address}",
            "redis_password": PASSWORD,
            "redis_tls_ca": certificate.ca,
        }
        folder /= f"redis-{self.port}"
        folder.mkdir()
        common = f"""
            bind 127.0.0.1
            port 0
            tls-port {self.port}
            tls-cert-file {certificate.cert}
            tls-key-file {certificate.key}
            tls-ca-cert-file {certificate.ca}
            tls-auth-clients no
            tls-replication yes
            requirepass "{password}"
            logfile log
        """
        own = [] if sentinel else [f"masterauth {PASSWORD}", 'save ""', "repl-diskless-sync-delay 0"]
        (folder / "redis.conf").write_text("\n".join([common, *own, *lines]))
        command = [program("redis-server"), "redis.conf", *["--sentinel"] * sentinel]
        self.process = subprocess.Popen(command, cwd=folder)
        self.client = Redis("127.0.0.1", self.port, password=password, ssl=True, ssl_ca_certs=certificate.ca)
        eventually(self._answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None
        with suppress(RedisError):
            return self.client.ping()


class Watched:
    """A master, two replicas and three sentinels."""

    def __init__(self, folder, certificate):
        self.master = Server(folder, certificate)
        self.replicas = [
            Server(folder, certificate, f"replicaof 127.0.0.1 {self.master.port}") for _ in range(2)
        ]
        eventually(lambda: self.master.client.set("x", 1) and self.master.client.wait(2, 100) == 2)
        watching = (
            f"sentinel monitor main 127.0.0.1 {self.master.port} 2",
            f"sentinel auth-pass main {PASSWORD}",
            "sentinel failover-timeout main 3000",
        )
        self.sentinels = [Server(folder, certificate, *watching, sentinel=True) for _ in range(3)]
        self.settings = self.master.settings | {
            "redis_url": f"rediss+sentinel://{','.join(s.address for s in self.sentinels)}/main",
            "redis_sentinel_password": SENTINEL_PASSWORD,
        }

    def await_quorum(self):
        for sentinel in self.sentinels:
            eventually(lambda s=sentinel: s.client.sentinel_master("main")["num-other-sentinels"] == 2)

    def fail_over(self):
        """Kill the master, and wait until every sentinel names another."""
        self.master.stop()
        # Only now, so that a busy machine causes no failover of its own.
        for sentinel in self.sentinels:
            sentinel.client.sentinel_set("main", "down-after-milliseconds", 1500)
        for sentinel in self.sentinels:
            eventually(lambda s=sentinel: s.client.sentinel_master("main")["port"] != self.master.port)
            sentinel.client.sentinel_set("main", "down-after-milliseconds", 30_000)

    def stop(self):
        for server in (*self.sentinels, *self.replicas, self.master):
            server.stop()


class Cluster:
    """Three masters, each with a third of the slots."""

    def __init__(self, folder, certificate):
        buses = [free_port() for _ in range(3)]
        lines = "cluster-enabled yes", "tls-cluster yes", "cluster-require-full-coverage no"
        self.nodes = [Server(folder, certificate, *lines, f"cluster-port {bus}") for bus in buses]
        for node, slots in zip(self.nodes, ((0, 5460), (5461, 10922), (10923, 16383)), strict=True):
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            for other, bus in zip(self.nodes, buses, strict=True):
                node.client.execute_command("CLUSTER", "MEET", "127.0.0.1", other.port, bus)
        self.settings = {
            "session_redis_url": f"rediss+cluster://{self.nodes[0].address},{self.nodes[1].address}",
            "session_redis_password": PASSWORD,
            "redis_tls_ca": certificate.ca,
        }
        eventually(lambda: all(map(_knows_every_slot, self.nodes)))

    def stop(self):
        for node in self.nodes:
            node.stop()


def _knows_every_slot(node):
    state = node.client.cluster("INFO")
    return (state["cluster_state"], state["cluster_slots_ok"]) == ("ok", "16384")
