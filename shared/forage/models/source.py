"""A model's published files, on the Hugging Face hub or in a folder."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forage.errors import Code, ForageError

WEIGHTS = "model*.safetensors"


def stamp(name: str) -> str:
    """A cheap mark that changes when a folder's files do. A hub model has none: its revision is pinned."""
    try:
        paths = sorted([*Path(name).glob("*.*"), *Path(name).glob("*/config.json")])
        files = [(str(path), path.stat()) for path in paths if path.is_file()]
    except (OSError, ValueError):
        return ""
    marks = [(path, stat.st_size, stat.st_mtime_ns) for path, stat in files]
    return hashlib.sha256(repr(marks).encode()).hexdigest() if marks else ""


@dataclass(frozen=True)
class Source:
    name: str
    folder: Path
    # The hub's commit; none for a folder.
    revision: str | None

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise self.unsupported(f"it has no {name}")
        return self.folder / name

    def json(self, name: str, default: Any = None) -> Any:
        """A file's content; `default`, if there is one, stands in for a missing file."""
        if default is not None and not (self.folder / name).is_file():
            return default
        try:
            return json.loads(self.file(name).read_bytes())
        except ValueError as error:
            raise self.unsupported(f"its {name} is not JSON ({error})") from error

    def weight_files(self) -> list[Path]:
        return sorted(self.folder.glob(WEIGHTS)) or [self.file("model.safetensors")]

    def fingerprint(self) -> str:
        """The weights' identity, which is the same wherever they came from."""
        digests = hashlib.sha256()
        for path in self.weight_files():
            with path.open("rb") as file:
                digests.update(hashlib.file_digest(file, "sha256").digest())
        return digests.hexdigest()[:32]

    def unsupported(self, reason: str) -> ForageError:
        return ForageError(Code.INVALID_MODEL, f"The model {self.name!r} cannot be used: {reason}.")


def fetch(name: str, patterns: list[str], revision: str | None = None) -> Source:
    """A folder as it is, or the hub's files that match `patterns`, downloaded unless they already are."""
    if stamp(name):
        return Source(name, Path(name), None)
    # Imported here: a cached model never needs the hub, whose client is slow to import.
    from huggingface_hub import errors, snapshot_download

    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise ForageError(
            Code.INVALID_MODEL,
            f"The model {name!r} is neither a folder of model files nor a Hugging Face model that can be "
            "read. Give a folder, or a name such as 'intfloat/e5-small-v2'; a private one needs HF_TOKEN.",
        ) from error
    except Exception as error:  # each of the hub's transports fails in types of its own
        raise ForageError(
            Code.UNAVAILABLE,
            f"The model {name!r} could not be downloaded from Hugging Face. Check its name, the network and "
            f"the free disk space, or give a folder that holds it. The cause: {error.__cause__ or error}",
        ) from error
    return Source(name, folder, folder.name)
