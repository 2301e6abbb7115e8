"""`forage demo`: a server of its own, with sample pictures and texts."""

import os
import shlex
from pathlib import Path

from forage.samples import photos
from forage.settings import Settings
from forage_cli.environment import load_settings
from forage_cli.runtime import DEMO_FOLDER
from forage_cli.serving.ports import is_free


def demo_settings(data: Path | None, port: int | None, host: str | None) -> Settings:
    """The demo keeps to a data folder and Redis servers of its own, away from the user's indexes."""
    for name in [name for name in os.environ if name.upper().startswith("FORAGE_")]:
        if name.upper().endswith(("_URL", "_ADDRESS", "_METRICS_PORT")):
            del os.environ[name]
    settings = load_settings(data=data, port=port, host=host)
    gives_way = port is None and not is_free(settings.host, settings.port)
    return settings.model_copy(
        update={"data": settings.data / DEMO_FOLDER, "port": 0 if gives_way else settings.port}
    )


def lay_out_samples(data: Path) -> Path:
    folder = data / "samples"
    for private in (data.parent, data, folder):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    texts = Path(__file__).with_name("demo_texts").iterdir()
    for source in (*photos().values(), *texts):
        if not (copy := folder / source.name).exists():
            copy.write_bytes(source.read_bytes())
    return folder


def searches_to_try(samples: Path) -> list[str]:
    searches = (
        ["a cat"],
        ["something to drink"],
        ["how do insects tell each other where food is"],
        ["an orange suit", "--patches"],
        ["--like", str(samples / "gravel.jpg")],
        ["--interactive"],
    )
    return [shlex.join(arguments) for arguments in searches]
