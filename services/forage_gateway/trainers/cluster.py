"""Trains in a Kubernetes Job, which outlives the gateway that created it. Another gateway then follows it."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import orjson
import yaml
from kubernetes import client, config
from pydantic import ValidationError
from urllib3.exceptions import HTTPError

from forage.errors import Code, ForageError
from forage.trained.jobs import Job, Jobs
from forage_gateway.trainers.pod_trouble import trouble_of
from forage_gateway.trainers.trainer import KEEPING_MEMORY

log = logging.getLogger(__name__)

_TASK_LABEL = "forage/task"
_WATCH_SECONDS = 1
_SWEEP_SECONDS = 30
# A look takes two calls, which must fit in the launcher's lease.
_CALL_SECONDS = 4
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)


class ClusterTrainer:
    def __init__(self, manifest: Path, jobs: Jobs) -> None:
        self._manifest, self._jobs = manifest, jobs
        metadata = self._template()["metadata"]
        self._asking = {"namespace": metadata["namespace"], "_request_timeout": _CALL_SECONDS}
        # The template's labels tell this installation's Jobs from another's in the namespace.
        self._ours = ",".join([_TASK_LABEL, *map("=".join, metadata.get("labels", {}).items())])
        configuration = client.Configuration(retries=0)
        load = config.load_kube_config if os.environ.get("KUBECONFIG") else config.load_incluster_config
        load(client_configuration=configuration)
        connection = client.ApiClient(configuration)
        self._batch, self._core = client.BatchV1Api(connection), client.CoreV1Api(connection)
        self._next_sweep = 0.0

    def run(self, job: Job, is_wanted: Callable[[], bool]) -> None:
        try:
            self._create(job)
            self._follow(job, is_wanted)
            self._next_sweep = 0
        except ValidationError as error:
            self._fail(job, f"The training's Job is malformed: {error}")
        except (client.ApiException, HTTPError) as error:
            if isinstance(error, client.ApiException) and error.status in _REFUSALS:
                self._fail(
                    job, f"Kubernetes refused the training's Job: {orjson.loads(str(error.body))['message']}"
                )
            else:
                log.warning("Training waits for Kubernetes: %s", error)
                self._jobs.note(job, "The Kubernetes API does not answer.")
                time.sleep(_CALL_SECONDS)

    def sweep(self) -> None:
        """Deleting a Job stops its pod, and erases all that was prepared there."""
        if time.monotonic() < self._next_sweep:
            return
        self._next_sweep = time.monotonic() + _SWEEP_SECONDS
        for found in self._list(self._batch.list_namespaced_job, self._ours):
            if not self._jobs.find(found.metadata.labels[_TASK_LABEL]):
                with suppress(client.exceptions.NotFoundException):  # another gateway was quicker
                    self._batch.delete_namespaced_job(
                        found.metadata.name, propagation_policy="Background", **self._asking
                    )

    def _template(self) -> Any:
        """Read each time, for an upgrade may change the file and leave this process running."""
        return yaml.safe_load(self._manifest.read_bytes())

    def _create(self, job: Job) -> None:
        body = self._template()
        body["metadata"]["name"] += f"-{job.task_id[:12]}"
        for labelled in (body, body["spec"]["template"]):
            labelled.setdefault("metadata", {}).setdefault("labels", {})[_TASK_LABEL] = job.task_id
        container = body["spec"]["template"]["spec"]["containers"][0]
        container["args"] = [job.task_id]
        container["env"] += [{"name": name, "value": value} for name, value in KEEPING_MEMORY.items()]
        with suppress(client.exceptions.ConflictException):  # it is under way
            self._batch.create_namespaced_job(body=body, **self._asking)

    def _follow(self, job: Job, is_wanted: Callable[[], bool]) -> None:
        """The trainer ends its own task, so a Job that ends first has failed."""
        its = f"{_TASK_LABEL}={job.task_id}"
        # A failed Job's pods are deleted, and what they said with them.
        trouble = None
        while is_wanted():
            found = self._list(self._batch.list_namespaced_job, its)
            if not found:
                self._fail(job, "The training's Job was deleted.")
                return
            pods = self._list(self._core.list_namespaced_pod, its)
            if pods:
                trouble = trouble_of(max(pods, key=lambda pod: pod.metadata.creation_timestamp))
            if ending := _ending(found[0]):
                self._fail(job, f"The training's Job ended as {ending}. {trouble or ''}".strip())
                return
            self._jobs.note(job, trouble if pods else f"The Job {found[0].metadata.name} has no pod yet.")
            time.sleep(_WATCH_SECONDS)

    def _list(self, call: Callable[..., Any], selector: str) -> list[Any]:
        return list(call(label_selector=selector, **self._asking).items)

    def _fail(self, job: Job, cause: str) -> None:
        self._jobs.fail(job, ForageError(Code.INTERNAL, cause))


def _ending(found: Any) -> str | None:
    for condition in found.status.conditions or ():
        if condition.type in ("Complete", "FailureTarget", "Failed") and condition.status == "True":
            return str(condition.reason or condition.type)
    return None
