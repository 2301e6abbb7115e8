"""Stands in for kubelets: it runs pods' own commands and environments as local processes.

Each pod has its own loopback address and its own folders, so pods share no disk. All that it replaces in
their text is 0.0.0.0, the names of Services, and the paths of volumes and of the image's models.
"""

import math
import os
import random
import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import grpc
import httpx
from grpc_health.v1 import health_pb2, health_pb2_grpc
from kubernetes.utils import parse_quantity

from forage.settings import Settings
from tests import qdrant
from tests.programs import program
from tests.stack import environment


class Node(ExitStack):
    def __init__(self, namespace, folder):
        super().__init__()
        self.namespace, self.folder = namespace, folder
        self._network = f"127.{random.randint(1, 254)}.{random.randint(1, 254)}"
        self._addresses = {}

    def address(self, pod):
        return self._addresses.setdefault(
            pod["metadata"]["name"], f"{self._network}.{len(self._addresses) + 1}"
        )

    def endpoints(self, service):
        """The addresses of the pods that a Service selects."""
        selector = self.namespace.get("services", service)["spec"]["selector"].items()
        return [
            self.address(p)
            for p in self.namespace.list("pods")
            if selector <= p["metadata"]["labels"].items()
        ]

    def run(self, pod):
        """Start its container, once its init containers have succeeded."""
        return Running(self, pod)

    def stand_in_for_qdrant(self, pod):
        [container] = pod["spec"]["containers"]
        [key] = (v["valueFrom"]["secretKeyRef"] for v in container["env"] if v["name"].endswith("_API_KEY"))
        [port] = (port["containerPort"] for port in container["ports"] if port["name"] == "grpc")
        api_key = self.namespace.secret(key["name"])[key["key"]]
        self.enter_context(qdrant.serving(api_key, host=self.address(pod), port=port))


class Running:
    def __init__(self, node, pod):
        self._node, self._namespace, self._spec = node, node.namespace, pod["spec"]
        self.address = node.address(pod)
        self.folder = node.folder / pod["metadata"]["name"]
        [self._container] = self._spec["containers"]
        self._lay_out_volumes()
        self.start()

    def start(self):
        steps = [*self._spec.get("initContainers", []), self._container]
        # One shell runs them in turn, so that all pods start at once.
        script = " && ".join(map(self._command_line, steps[:-1])) or "true"
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                f"{script} && exec {self._command_line(steps[-1])}",
                shell=True,
                env=self._image(),
                stdout=log,
                stderr=log,
            )
        self._node.callback(self.process.wait)
        self._node.callback(self.process.kill)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def port(self, name):
        named = {port["name"]: port["containerPort"] for port in self._container["ports"]}
        return named.get(name, name)

    def passes_its_probes(self):
        assert self.process.poll() is None, self.log
        probes = [probe for name, probe in self._container.items() if name.endswith("Probe")]
        with suppress(OSError, httpx.TransportError, grpc.RpcError):
            return all(map(self._passes, probes))

    def _passes(self, probe):
        match probe:
            case {"httpGet": {"port": port, "path": path}}:
                return httpx.get(f"http://{self.address}:{self.port(port)}{path}", trust_env=False).is_success
            case {"grpc": {"port": port, "service": service}}:
                with grpc.insecure_channel(
                    f"{self.address}:{port}", [("grpc.enable_http_proxy", 0)]
                ) as channel:
                    request = health_pb2.HealthCheckRequest(service=service)
                    answer = health_pb2_grpc.HealthStub(channel).Check(request, timeout=5)
                return answer.status == answer.SERVING
            case {"tcpSocket": {"port": port}}:
                with socket.create_connection((self.address, self.port(port))):
                    return True
            case {"exec": {"command": ["redis-cli", *arguments]}}:
                command = [program("redis-cli"), "-h", self.address, *arguments]
                return not subprocess.run(
                    command, env=self._variables(self._container), capture_output=True
                ).returncode
        raise NotImplementedError(probe)

    def _lay_out_volumes(self):
        for volume in self._spec["volumes"]:
            folder = self.folder / volume["name"]
            folder.mkdir(parents=True)
            if source := volume.get("configMap"):
                for name, text in self._namespace.get("configmaps", source["name"])["data"].items():
                    (folder / name).write_text(text)

    def _image(self):
        """What a container has before the pod's own variables."""
        inherited = {name: value for name, value in environment().items() if not name.startswith("FORAGE_")}
        inherited["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        inherited["KUBECONFIG"] = os.devnull
        if self._spec["automountServiceAccountToken"]:
            inherited["KUBECONFIG"] = str(self._namespace.kubeconfig_of(self._spec["serviceAccountName"]))
        return inherited

    def _command_line(self, container):
        variables = self._variables(container)
        words = [self._local(word, container) for word in container["command"] + container.get("args", [])]
        words = [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], word) for word in words]
        return shlex.join(["env", *map("=".join, variables.items()), *words])

    def _variables(self, container):
        values = {variable["name"]: self._value(variable, container) for variable in container["env"]}
        return {name: value for name, value in values.items() if value is not None}

    def _value(self, variable, container):
        match variable.get("valueFrom"):
            case None:
                return self._local(variable["value"], container)
            case {"resourceFieldRef": {"resource": "requests.cpu"}}:
                return str(math.ceil(parse_quantity(container["resources"]["requests"]["cpu"])))
            case {"secretKeyRef": {"name": name, "key": key} as reference}:
                secret = self._namespace.secret(name)
                return secret.get(key) if reference.get("optional") else secret[key]
        raise NotImplementedError(variable)

    def _local(self, text, container):
        paths = {mount["mountPath"]: self.folder / mount["name"] for mount in container["volumeMounts"]}
        paths["/opt/forage/models"] = Settings().model_cache
        text = re.sub(rf"(?<![\w/])({'|'.join(paths)})\b", lambda path: str(paths[path[0]]), text)
        service = re.fullmatch(rf"(\w+):/+([\w-]+)\.{self._namespace.name}\.svc:(\d+)", text)
        if not service:
            return text.replace("0.0.0.0", self.address)
        scheme, name, port = service.groups()
        found = ",".join(f"{address}:{port}" for address in self._node.endpoints(name))
        return f"ipv4:{found}" if scheme == "dns" else f"{scheme}://{found}"
