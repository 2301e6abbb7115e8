"""A real Kubernetes control plane on loopback, with no nodes. Nothing here reads the user's kubeconfig."""

import base64
import json
import os
import secrets
import ssl
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.api import ok
from tests.programs import program
from tests.stack import eventually, free_port

ROOT = Path(__file__).parents[2]
CHART = ROOT / "charts" / "forage"
GROUPS = {"deployments": "apis/apps/v1", "statefulsets": "apis/apps/v1", "jobs": "apis/batch/v1"}
CONTROLLERS = "deployment,replicaset,statefulset,job,serviceaccount,garbagecollector"


def helm(*arguments, values=None, kubeconfig=os.devnull):
    command = [program("helm"), *map(str, arguments), "--values", "-", "--kubeconfig", str(kubeconfig)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HELM_")}
    return subprocess.run(
        command, input=json.dumps(values or {}), env=environment, capture_output=True, text=True, timeout=120
    )


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self._token = secrets.token_hex()
        self._certificate = folder / "apiserver.crt"

    def start(self):
        etcd, peers, port = free_port(), free_port(), free_port()
        self.url, store = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{etcd}"
        self._run(
            "etcd",
            data_dir=self.folder / "etcd",
            listen_client_urls=store,
            advertise_client_urls=store,
            listen_peer_urls=f"http://127.0.0.1:{peers}",
            unsafe_no_fsync="true",
        )
        self._start_api_server(store, port)
        self.kubeconfig = self.write_kubeconfig("admin", self._token)
        alone = {"kubeconfig": self.kubeconfig, "leader_elect": "false", "secure_port": 0}
        self._run("kube-controller-manager", controllers=CONTROLLERS, **alone)
        self._run("kube-scheduler", **alone)
        return self

    def namespace(self, name):
        """It admits only pods that meet the strictest of the Pod Security Standards."""
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        ok(self.api.post("/api/v1/namespaces", json={"metadata": {"name": name, "labels": labels}}))
        return Namespace(self, name)

    def define(self, group, kind):
        """A custom resource that takes any content."""
        plural = f"{kind.lower()}s"
        anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": anything}]
        definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
        ok(self.api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=definition))
        eventually(lambda: kind in self.api.get(f"/apis/{group}/v1").text)

    def _start_api_server(self, store, port):
        key, tokens = self.folder / "accounts.key", self.folder / "tokens.csv"
        subprocess.run([program("openssl"), "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        tokens.write_text(f"{self._token},admin,admin,system:masters\n")
        server = self._run(
            "kube-apiserver",
            etcd_servers=store,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            cert_dir=self.folder,
            token_auth_file=tokens,
            authorization_mode="RBAC",
            service_account_issuer=self.url,
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_cluster_ip_range="10.0.0.0/24",
        )

        def is_ready():
            assert server.poll() is None, (self.folder / "kube-apiserver.log").read_text()
            with suppress(OSError, httpx.TransportError), self._connect() as api:
                return api.get("/readyz").is_success

        eventually(is_ready, 300)
        self.api = self.enter_context(self._connect())

    def _connect(self):
        trusted = ssl.create_default_context(cafile=self._certificate)
        headers = {"Authorization": f"Bearer {self._token}"}
        return httpx.Client(base_url=self.url, verify=trusted, headers=headers, trust_env=False, timeout=60)

    def write_kubeconfig(self, user, token):
        server = {"server": self.url, "certificate-authority": str(self._certificate)}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
            "current-context": "test",
        }
        path = self.folder / f"{user}.kubeconfig"
        path.write_text(json.dumps(config))
        return path

    def _run(self, name, **options):
        flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen([program(name), *flags], env={}, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process


class Namespace:
    def __init__(self, cluster, name):
        self.cluster, self.api, self.name = cluster, cluster.api, name

    def helm(self, verb, values=None):
        """Install or upgrade the release `forage`."""
        ran = helm(verb, "forage", CHART, "-n", self.name, values=values, kubeconfig=self.cluster.kubeconfig)
        assert (ran.returncode, ran.stderr) == (0, "")

    def path(self, kind, name=""):
        return f"/{GROUPS.get(kind, 'api/v1')}/namespaces/{self.name}/{kind}/{name}"

    def get(self, kind, name):
        return ok(self.api.get(self.path(kind, name)))

    def list(self, kind, component=None):
        selector = {"labelSelector": f"app.kubernetes.io/component={component}"} if component else {}
        return ok(self.api.get(self.path(kind), params=selector))["items"]

    def secret(self, name):
        return {
            key: base64.b64decode(data).decode() for key, data in self.get("secrets", name)["data"].items()
        }

    def report(self, pod, **status):
        """Say how a pod is, as its kubelet would."""
        path = self.path("pods", f"{pod['metadata']['name']}/status")
        ok(
            self.api.patch(
                path, json={"status": status}, headers={"Content-Type": "application/merge-patch+json"}
            )
        )

    def kubeconfig_of(self, account):
        issued = ok(self.api.post(self.path("serviceaccounts", f"{account}/token"), json={}))
        return self.cluster.write_kubeconfig(account, issued["status"]["token"])

    def allows(self, account, verb, resource, group="", namespace=None):
        attributes = {"namespace": namespace or self.name, "verb": verb, "resource": resource, "group": group}
        spec = {"user": f"system:serviceaccount:{self.name}:{account}", "resourceAttributes": attributes}
        review = self.api.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", json={"spec": spec})
        return ok(review)["status"]["allowed"]
