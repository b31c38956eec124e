"""The application, and running it."""

import logging
import secrets
import signal
import socket
import sys
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import platformdirs
import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer

import facesketch
from facesketch.errors import FacesketchError, GalleryError, NotFoundError, SettingsError
from facesketch.gallery.gallery import Gallery
from facesketch.gallery.history import operator_name
from facesketch.gallery.results import NOTICE
from facesketch.gallery.starter import starter_gallery
from facesketch.recognition.regions import REGIONS
from facesketch.style.style import Style
from facesketch.web import (
    casework,
    drawing,
    enrolling,
    people,
    searching,
    sittings,
    styles,
    uploads,
)
from facesketch.web.guard import Guard
from facesketch.web.scratch import private_temporary_folder
from facesketch.web.style_folder import BUILTIN, StyleFolder
from facesketch.web.wording import explained
from facesketch.web.workspace import Shared, Workspace

log = logging.getLogger("facesketch")
_STATIC_FOLDER = Path(__file__).with_name("static")
_STATIC = {
    path.relative_to(_STATIC_FOLDER).as_posix(): path for path in _STATIC_FOLDER.rglob("*.*")
}
_PAGES = {**_STATIC, "": _STATIC["index.html"], "docs": _STATIC["docs.html"]}
# Named here, since on Windows the registry decides what the standard library says.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_STATUS = {NotFoundError: 404, GalleryError: 409, SettingsError: 400, OSError: 507}


def state(shared: Shared) -> dict[str, Any]:
    """What the page needs to start: the gallery's size and details, and what can be chosen."""
    return {
        "gallery": None if shared.starter else shared.gallery.folder.absolute().name,
        "login": operator_name(None),
        "people": len(shared.gallery),
        "columns": shared.gallery.columns(),
        "working": shared.store.working(),
        "styles": [BUILTIN, *shared.style_folder.files()],
        **drawing.CHOICES,
        "regions": list(REGIONS),
        "notice": NOTICE,
    }


async def _explained(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        wrong = (f"{one['loc'][-1]}: {one['msg']}" for one in error.errors())
        return JSONResponse({"detail": "; ".join(wrong).encode(errors="replace").decode()}, 422)
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 422)
    return JSONResponse(explained(error), status)


def application(workspace: Workspace, token: str, hosts: Collection[str]) -> Guard:
    # FastAPI's own documentation pages load their code from a CDN.
    app = FastAPI(title="facesketch", version=facesketch.__version__, docs_url=None, redoc_url=None)
    app.state.workspace = workspace
    api = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])
    api.get("/state", tags=["Draw"])(state)
    for module in (drawing, searching, sittings, casework, enrolling, people, styles, uploads):
        api.include_router(module.router)
    app.include_router(api)
    for kind in (FacesketchError, OSError, UnicodeError, RequestValidationError):
        app.add_exception_handler(kind, _explained)

    @app.get("/{name:path}", include_in_schema=False)
    async def page(name: str) -> FileResponse:
        if name not in _PAGES:
            raise NotFoundError("no such page")
        return FileResponse(_PAGES[name], media_type=_TYPES[_PAGES[name].suffix])

    return Guard(app, token, hosts)


def _warm_up() -> None:
    """Draw once, so that the first request finds the kernels compiled and the models loaded."""
    style = Style.builtin()
    style.sketch(style.photos[0])


def _stop_cleanly_on_signals() -> None:
    """Uvicorn raises a signal again when it has stopped. Exiting then lets the cleaning up run."""
    for name in ("SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: sys.exit())
    # A closed terminal sends SIGHUP, which Uvicorn doesn't know. Under nohup it stays ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def run(
    folder: Path | None,
    style_folder: Path | None,
    host: str,
    port: int,
    announce: Callable[[str], None],
) -> None:
    """Serve until interrupted. `announce` gets the address, with its token, once it answers."""
    if host in ("", "0.0.0.0", "::"):
        raise SettingsError("--host must be one address or name, since the Host header is checked")
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise FacesketchError(f"cannot listen on {host}:{port} ({error}); try --port 0") from error
    # Or each small answer would wait 40 ms for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _stop_cleanly_on_signals()
    with (
        listener,
        private_temporary_folder(),
        Gallery(folder) if folder else starter_gallery() as gallery,
    ):
        style_folder = style_folder or platformdirs.user_data_path("facesketch") / "styles"
        workspace, token = (
            Workspace(gallery, StyleFolder(style_folder), not folder),
            secrets.token_urlsafe(24),
        )
        port = listener.getsockname()[1]
        names = {host.lower(), "localhost"}
        hosts = {f"{name}:{port}" for name in names} | (names if port == 80 else set())
        config = uvicorn.Config(
            application(workspace, token, hosts), log_level="warning", lifespan="off", ws="none"
        )
        _warm_up()
        announce(f"http://{host}:{port}/?token={token}")
        log.info("Open that address in a browser. Ctrl-C stops the server.")
        with closing(workspace.store), suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
