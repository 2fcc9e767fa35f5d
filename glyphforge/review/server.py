"""The page's server: its routes, and the loopback socket that it listens on."""

import base64
import re
import socket
import threading
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from glyphforge import storage
from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.glyph import SIZE, encode_png
from glyphforge.review import overview
from glyphforge.review.desk import Desk
from glyphforge.review.guard import guarded
from glyphforge.stages import choose

HOST = "127.0.0.1"
STATIC = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
PICTURE = re.compile(rf"(samples|glyphs|edits|edits/{choose.EARLIER})/u(ni)?[0-9A-F]+[.\-0-9a-f]*\.png")
CACHED = {"Cache-Control": "private, max-age=86400, immutable"}
UPLOAD_BYTES = 200_000_000
EARLIER_SHOWN = 6


@dataclass(frozen=True)
class Call:
    """A request's parameters, from its path and its query, and its body."""

    parameters: dict[str, str]
    body: bytes

    def __getitem__(self, name: str) -> str:
        return self.parameters.get(name, "")


def static(desk: Desk, call: Call) -> Response:
    if not (path := STATIC.get(call["name"] or "index.html")):
        raise HTTPException(404)
    return FileResponse(path, media_type=MEDIA[path.suffix])


def picture(desk: Desk, call: Call) -> Response:
    if not PICTURE.fullmatch(call["name"]) or not (path := desk.workspace.inside(call["name"])).is_file():
        raise HTTPException(404)
    png = path.read_bytes()
    return Response(png, media_type="image/png", headers=CACHED if call["v"] == storage.digest(png) else None)


def source(desk: Desk, call: Call) -> Response:
    png = desk.source_picture(call["char"], call["v"]) or encode_png(np.zeros((SIZE, SIZE), np.uint8))
    return Response(png, media_type="image/png", headers=CACHED)


def download(desk: Desk, call: Call) -> Response:
    name, workspace = call["name"], desk.workspace
    if name not in overview.downloads(workspace) or not (path := workspace.inside(f"fonts/{name}")).is_file():
        raise HTTPException(404)
    return FileResponse(path, filename=name, media_type="application/octet-stream")


def pulse(desk: Desk, call: Call) -> dict[str, Any]:
    """What the page polls, to learn when to fetch the overview again."""
    return {
        "isRebuilding": desk.is_rebuilding,  # read first: once it is false, the rest is the rebuild's result
        "rebuilds": list(desk.rebuilds),
        "stamp": overview.stamp(desk.workspace),
        "isBusy": desk.is_busy(),
        "undos": len(desk.undos),
        "redos": len(desk.redos),
    }


def earlier(desk: Desk, call: Call) -> list[str]:
    paths = choose.earlier_edits(desk.workspace, choose.one_character(call["char"]))
    return [path.relative_to(desk.workspace.root).as_posix() for path in paths[:EARLIER_SHOWN]]


def draw(desk: Desk, call: Call) -> list[dict[str, Any]]:
    drawings = desk.candidates(choose.one_character(call["char"]), attempt=3 if call["attempt"] == "3" else 1)
    return [
        {"png": base64.b64encode(drawing.png).decode(), "digest": storage.digest(drawing.png), **vars(drawing.finding)}
        for drawing in drawings
    ]


def step(desk: Desk, back: bool) -> dict[str, list[str]]:
    """Says what changed, so that the page can show it."""
    change = desk.step(back)
    return {
        "chars": [*change.edits],
        "files": [*change.labels, *change.samples, *filter(None, change.preferred.values())],
    }


Handler = Callable[[Desk, Call], Any]
READING: dict[str, Handler] = {
    "/": static,
    "/static/{name}": static,
    "/pictures/{name:path}": picture,
    "/source": source,
    "/fonts/{name}": download,
    "/api/pulse": pulse,
    "/api/overview": lambda desk, call: overview.overview(desk.workspace, desk.settings()),
    "/api/earlier": earlier,
}
ACTING: dict[str, Handler] = {
    "/api/draw": draw,
    "/api/accept": lambda desk, call: desk.make(choose.accept, call["char"]),
    "/api/place": lambda desk, call: desk.make(choose.place, call["char"], call.body),
    "/api/upload": lambda desk, call: desk.make(choose.upload, call["char"], call.body, call["file"] or "The picture"),
    "/api/revert": lambda desk, call: desk.make(choose.revert, call["char"]),
    "/api/sample": lambda desk, call: desk.make(choose.decide, call["file"], call["decision"], call["label"]),
    "/api/undo": lambda desk, call: step(desk, back=True),
    "/api/redo": lambda desk, call: step(desk, back=False),
    "/api/rebuild": lambda desk, call: desk.start_rebuild(),
}


async def body_of(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > UPLOAD_BYTES:
            raise UsageError(f"The picture is over {UPLOAD_BYTES // 1_000_000} MB. Crop it to the one character.")
    return bytes(body)


def application(desk: Desk) -> ASGIApp:
    def route(path: str, handler: Handler, method: str) -> Route:
        def answer(call: Call) -> Response:
            result = handler(desk, call)
            return result if isinstance(result, Response) else JSONResponse(result)

        async def endpoint(request: Request) -> Response:
            try:
                call = Call({**request.query_params, **request.path_params}, await body_of(request))
                return await run_in_threadpool(answer, call)
            except (GlyphforgeError, OSError) as error:
                return JSONResponse({"error": str(error)}, 400)

        return Route(path, endpoint, methods=[method])

    routes = [route(*item, "GET") for item in READING.items()] + [route(*item, "POST") for item in ACTING.items()]
    return guarded(Starlette(routes=routes))


def server_for(desk: Desk) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(application(desk), log_level="warning", lifespan="off", ws="none"))


def listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise GlyphforgeError(f"Port {port} is taken or not allowed. Give another --port, or none.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
    return listener


def serve(options: dict[str, Any], announce: Callable[[str], None], browse: bool) -> None:
    """Runs until it is interrupted."""
    desk = Desk(options)
    with listening(desk.settings().port) as listener:
        url = f"http://{HOST}:{listener.getsockname()[1]}/"
        announce(url)
        if browse:  # in a thread, since opening a text browser blocks
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server_for(desk).run([listener])
