"""txtai has no search by a picture plus text. This adds one, on its own model and vector index."""

import base64
import io
from typing import Annotated, Any

from fastapi import Body, FastAPI
from PIL import Image
from txtai.api import Extension, application

Text = Annotated[str, Body()]


class Composed(Extension):
    def __call__(self, app: FastAPI) -> None:
        @app.post("/composed")
        def composed(index: Text, image: Text, q: Text) -> list[dict[str, Any]]:
            api = application.get()
            with api.lock:
                pictures = api.embeddings.indexes[index]
                vector = pictures.transform(Image.open(io.BytesIO(base64.b64decode(image))))
                [found] = pictures.ann.search((vector + pictures.transform(q))[None], 10)
                return [{"id": id, "score": score} for id, score in found]
