"""Trained models on disk. Each is a folder with a manifest; it appears whole and never changes."""

import os
import re
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from forage.catalog import Index, Space
from forage.errors import Code, ForageError
from forage.stored import Stored
from forage.trained.request import Plan, Role

_MANIFEST = "manifest.json"
MODEL_ID = re.compile(r"[a-z0-9-]{1,64}")


SpaceName = Literal["text", "picture"]


def space_of(index: Index, name: SpaceName) -> Space | None:
    return index.contents.text_space if name == "text" else index.contents.picture_space


class Encoder(BaseModel):
    model: str
    fingerprint: str


class Check(BaseModel):
    """The losses at one point of training."""

    epoch: float
    training: float | None = Field(description="The mean since the last check.")
    held_out: float


class Manifest(Stored):
    model_id: str
    role: Role
    index: str = Field(description="The index that it was trained on.")
    created: datetime
    plan: Plan
    encoders: dict[SpaceName, Encoder] = Field(
        {}, description="Those whose vectors it reads. It serves only indexes that have the same."
    )
    trained_on: int
    held_out: int
    seconds: float = Field(description="The time that learning took.")
    losses: list[Check]
    metric: str
    rival: str | None = Field(description="The model that was active; `null` for the default.")
    before: float = Field(description="The rival's figure on the held-out examples.")
    after: float
    facts: dict[str, Any] = Field(description="What its role needs to serve it, and further figures.")

    def require_encoder(self, name: SpaceName, model: str, fingerprint: str) -> None:
        """Refuse an index whose vectors in that space come from other weights than it learnt from."""
        if (own := self.encoders.get(name)) and own.fingerprint != fingerprint:
            raise ForageError(
                Code.INVALID_MODEL,
                f"`{self.model_id}` was trained on the {name} model `{own.model}` ({own.fingerprint}), and "
                f"this index has `{model}` ({fingerprint}). Train one on this index, or set "
                f"`models.{self.role}` to null.",
            )


class ModelStore:
    def __init__(self, data: Path) -> None:
        self._root = data / "trained"

    def folder(self, model_id: str) -> Path:
        return self._root / model_id

    def find(self, model_id: str) -> Manifest | None:
        if not MODEL_ID.fullmatch(model_id):
            return None
        try:
            return Manifest.load((self.folder(model_id) / _MANIFEST).read_bytes())
        except FileNotFoundError:
            return None

    def get(self, model_id: str) -> Manifest:
        if manifest := self.find(model_id):
            return manifest
        raise ForageError(
            Code.MODEL_NOT_FOUND, f"No trained model has the id `{model_id[:80]}`. GET /models lists them."
        )

    def all(self) -> list[Manifest]:
        """The newest first."""
        found = (self.find(folder.name) for folder in self._root.glob("*"))
        return sorted(filter(None, found), key=lambda manifest: manifest.created, reverse=True)

    def add(self, draft: Path, manifest: Manifest) -> None:
        """Move in a folder of model files, which must be on the same file system."""
        (draft / _MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        for path in draft.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
        self._root.mkdir(exist_ok=True)
        draft.rename(self.folder(manifest.model_id))

    def remove(self, manifest: Manifest) -> None:
        (self.folder(manifest.model_id) / _MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(self.folder(manifest.model_id), ignore_errors=True)
