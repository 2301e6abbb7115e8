"""What a job works with: the services, its progress, and folders for what is slow to prepare."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict
from redis import Redis

from forage.catalog import Catalog, Space
from forage.encoder_client import EncoderClient
from forage.errors import Code, ForageError
from forage.models.sessions import usable_cores
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.services import Service
from forage.settings import Settings
from forage.trained.jobs import Job, Jobs, workshops
from forage.trained.store import SpaceName, space_of
from forage.v1.common_pb2 import Scope
from forage.v1.encoder_pb2 import PURPOSE_QUERY

# The job's progress when learning begins and ends.
PREPARED, LEARNT = 0.1, 0.9
# Of each index. One job prepares far fewer, so it never loses its own.
_MOST_KEPT = 12


class TrainerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FORAGE_", env_ignore_empty=True, frozen=True)

    # The most learning that a crash can lose.
    checkpoint_seconds: float = Field(30, gt=0)


class Workshop:
    def __init__(self, settings: Settings, redis: Redis, job: Job) -> None:
        self.settings, self.redis, self.job, self.plan = settings, redis, job, job.plan
        self.threads = settings.threads or usable_cores()
        self.checkpoint_seconds = TrainerSettings().checkpoint_seconds
        self.catalog = Catalog(redis)
        self.index = self.catalog.get(job.index)
        self.scope = Scope(index=job.index)
        self.retrieval = RetrievalClient(channel(settings, Service.RETRIEVAL))
        self.encoder = EncoderClient(channel(settings, Service.ENCODER), PURPOSE_QUERY)
        self._jobs = Jobs(redis)
        self.sent_examples = self._jobs.examples(job)
        # It goes when the job ends.
        self.folder = workshops(settings.data) / job.task_id
        self.folder.mkdir(parents=True, exist_ok=True)
        # It goes with the index.
        self.lasting_folder = workshops(settings.data) / job.uid
        # What comes from visitors' events is not kept past the job, for they may ask to be erased.
        self._shelf = self.folder if self.sent_examples is None else self.lasting_folder
        self._reported = -1.0

    def report(self, share: float) -> None:
        """How much of the job is done, 0 to 1."""
        if share >= self._reported + 0.01:
            self._jobs.report(self.job, share)
            self._reported = share

    def space(self, name: SpaceName) -> Space:
        if space := space_of(self.index, name):
            return space
        message = f"`{self.plan.model}` learns from {name}s, and `{self.index.name}` holds none."
        raise ForageError(Code.INVALID_EXAMPLES, message)

    def kept(self, name: str, key: object, build: Callable[[Path], object]) -> Path:
        """A folder that `build` has filled, now or for an earlier job with the same key and documents."""
        digest = hashlib.sha256(repr((self.job.version, key)).encode()).hexdigest()[:24]
        folder = self._shelf / "kept" / f"{name}-{digest}"
        if not folder.exists():
            draft = self.fresh_folder(f"{name}-draft")
            build(draft)
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
        folder.touch()
        for stale in sorted(folder.parent.iterdir(), key=lambda kept: kept.stat().st_mtime)[:-_MOST_KEPT]:
            shutil.rmtree(stale)
        return folder

    def fresh_folder(self, name: str) -> Path:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / name).mkdir()
        return self.folder / name
