"""Serves the page's files, under a policy that lets them load nothing from elsewhere and write no markup."""

from pathlib import Path
from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = "/page"
_REFERENCE = Path(__file__).with_name("reference.html")


def is_page(path: str) -> bool:
    return path == "/" or path.startswith(f"{_FOLDER}/")


def add_page(app: FastAPI, public_url: str | None) -> None:
    files = _PageFiles(public_url)
    app.add_route("/", files, methods=["GET"], name="page", include_in_schema=False)  # type: ignore[arg-type]
    app.mount(_FOLDER, files, name="page")
    app.add_route("/docs", lambda _: FileResponse(_REFERENCE), ["GET"], "docs", include_in_schema=False)


class _PageFiles(StaticFiles):
    def __init__(self, public_url: str | None) -> None:
        super().__init__(directory=Path(__file__).with_name("static"), html=True)
        # Picture links begin with the public URL, even when the page was opened at another.
        pictures = "{0.scheme}://{0.netloc}".format(urlsplit(public_url)) if public_url else ""
        policy = [
            "default-src 'none'",
            "script-src 'self'",
            "style-src 'self'",
            "connect-src 'self'",
            f"img-src 'self' data: {pictures}".rstrip(),
            "base-uri 'none'",
            "form-action 'none'",
            "frame-ancestors 'none'",
            "require-trusted-types-for 'script'",
            "trusted-types 'none'",
        ]
        self._headers = {
            "Content-Security-Policy": "; ".join(policy),
            # Parts the page's window from any other, such as that of /docs.
            "Cross-Origin-Opener-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            # Checked on every load, so that an upgrade never mixes old modules with new.
            "Cache-Control": "no-cache",
        }

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(self._headers)
        return response
