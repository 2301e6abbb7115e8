"""Built models on disk. Each part of a model is a folder with a manifest, and appears whole or not at all."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from forage.models.devices import Device
from forage.models.source import stamp

# Raise this whenever a graph or a manifest changes. Each format has its own folder, so that two versions of
# Forage can share a cache.
FORMAT = 2
_MANIFEST = "manifest.json"

Facts = dict[str, Any]


@dataclass(frozen=True)
class Built:
    folder: Path
    # What its builder said of it.
    facts: Facts
    device: Device


@dataclass(frozen=True)
class ModelCache:
    """Each device's graphs have folders of their own."""

    root: Path
    device: Device = Device.CPU

    def find(self, name: str, part: str) -> Built | None:
        """The part, if it was built from the model's present files. This never uses the network."""
        folder = self._folder(name, part)
        try:
            manifest = json.loads((folder / _MANIFEST).read_bytes())
            whole = all((folder / file).stat().st_size == size for file, size in manifest["sizes"].items())
        except (OSError, ValueError):
            return None
        is_current = whole and manifest["stamp"] == stamp(name)
        return Built(folder, manifest["facts"], self.device) if is_current else None

    def ensure(self, name: str, part: str, build: Callable[[Path], Facts]) -> Built:
        """The part, which `build` writes to an empty folder unless some process has already done so."""
        folder = self._folder(name, part)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if built := self.find(name, part):
                return built
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                manifest = {"format": FORMAT, "model": name, "stamp": stamp(name)}
                facts = build(draft)
                sizes = {file.name: file.stat().st_size for file in draft.iterdir()}
                (draft / _MANIFEST).write_text(json.dumps(manifest | {"facts": facts, "sizes": sizes}))
                _flush(draft)
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        return Built(folder, facts, self.device)

    def _folder(self, name: str, part: str) -> Path:
        label = re.sub(r"[^A-Za-z0-9-]+", "-", name)[-60:].strip("-")
        mark = hashlib.sha256(name.encode()).hexdigest()[:8]
        variant = part if self.device is Device.CPU else f"{part}-{self.device}"
        return self.root / f"v{FORMAT}" / f"{label}-{mark}.{variant}"


def _flush(folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
