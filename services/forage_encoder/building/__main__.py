"""Builds one part of a model for `prepare.ensure_part`, and prints the error if it cannot."""

import json
import os
import signal
import sys
import threading
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from forage.errors import Code, ForageError
from forage.models.cache import ModelCache
from forage.models.devices import Device
from forage.models.sessions import usable_cores
from forage.models.source import fetch
from forage_encoder.building import sentences, siglip
from forage_encoder.building.description import FILES, describe
from forage_encoder.parts import Part

_BUILDERS = {
    Part.SENTENCES: sentences.build,
    Part.CAPTIONS: siglip.build_captions,
    Part.PICTURES: siglip.build_pictures,
}


def build(cache: ModelCache, name: str, part: Part, threads: int) -> None:
    description = ModelCache(cache.root).ensure(name, Part.DESCRIPTION, lambda _: describe(name))
    if part is not Part.DESCRIPTION:
        # The revision is pinned, so that towers built months apart come from the same weights.
        source = fetch(name, FILES, description.facts["revision"])
        cache.ensure(name, part, lambda folder: _BUILDERS[part](source, folder, threads, cache.device))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    job = json.loads(sys.argv[1])
    try:
        with redirect_stdout(sys.stderr):
            cache = ModelCache(Path(job["cache"]), Device(job["device"]))
            build(cache, job["name"], Part(job["part"]), job["threads"] or usable_cores())
    except ForageError as error:
        print(json.dumps([error.code.name, error.message]))
    except OSError as error:
        message = f"The model {job['name']!r} could not be built in FORAGE_MODEL_CACHE: {error}."
        print(json.dumps([Code.UNAVAILABLE.name, message]))
    except Exception as error:  # a setting that is missing, a damaged tokenizer, tensors that do not fit
        traceback.print_exc()
        message = f"The model {job['name']!r} cannot be built from its files: {error!r}."
        print(json.dumps([Code.INVALID_MODEL.name, message]))


if __name__ == "__main__":
    main()
