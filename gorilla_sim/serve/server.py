"""Where the page listens, who gets in, and what they may ask for: its files, the book, and answers that sharpen."""

import asyncio
import errno
import ipaddress
import json
import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from importlib.resources import files
from time import monotonic

import psutil
import segno
import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from gorilla_sim.commands.fit.checks import OddTotals
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import listening, no_files, option
from gorilla_sim.inputs.checking import BadKeys
from gorilla_sim.inputs.typed import printable, quoted
from gorilla_sim.present.pages import script, stylesheet
from gorilla_sim.runner import POLL_SECONDS, THREAD_NAME, Progress
from gorilla_sim.serve import USUAL_PORT
from gorilla_sim.serve.book import Book, CannotExtend, Stale
from gorilla_sim.serve.screens import ACTIONS, QUESTIONS, Change, Json, Question, choices, shown_book

LOOPBACK = "127.0.0.1"
LAST_SAVE_SECONDS = 0.5
PROGRESS_SECONDS = 0.15
MAX_BODY_BYTES = 64_000
MAX_REQUESTS, MAX_QUESTIONS = 64, 6  # in flight

MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
NO_TOKEN = "Open the address that `gorilla-sim serve` printed, with its token. It changes at each start."


def serve(book: Book, host: str | None, port: int | None, open_browser: bool) -> None:
    """Runs until it is interrupted."""
    _check_usable(book)
    with _listener(host or LOOPBACK, port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each line of an answer can wait 40 ms
        bound, port = listener.getsockname()[:2]
        names = _names_for(host or LOOPBACK, bound)
        guard = Guard(_application(book), [*names, "localhost"], port)
        addresses = [f"http://{name}:{port}/?token={guard.token}" for name in names]
        print(f"Open {addresses[0]}")
        if host:
            _tell_phones(addresses, ipaddress.ip_address(bound).is_loopback)
        print(f"Games are kept in {printable(str(book.path))}. Ctrl-C stops it.", flush=True)
        if open_browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=addresses[:1], daemon=True).start()
        _run(guard, listener, book)


def _names_for(host: str, bound: str) -> list[str]:
    """What may stand in the address, the best for a phone first."""
    address = ipaddress.ip_address(bound)
    names = [host, bound]
    if address.is_unspecified:
        up = {name for name, status in psutil.net_if_stats().items() if status.isup}
        found = (each for name, all_of_it in psutil.net_if_addrs().items() if name in up for each in all_of_it)
        own = [ipaddress.IPv4Address(each.address) for each in found if each.family == socket.AF_INET]
        # Home routers mostly give out 192.168.x.x. Others are often a container's or a tunnel's.
        own.sort(key=lambda each: (each.is_loopback, each.is_link_local, not str(each).startswith("192.168.")))
        names = [*map(str, own), LOOPBACK]
    return [f"[{name}]" if ":" in name else name for name in dict.fromkeys(names)]


def _check_usable(book: Book) -> None:
    scores, contents = book.path, book.read()
    if contents.unreadable:
        raise InputError(contents.unreadable)
    if not contents.sheet and (scores.suffix.lower() != ".csv" or not scores.parent.is_dir()):
        raise InputError(f"There are no scores in {scores}. A new book is a .csv file, in a folder that exists.")


def _listener(host: str, port: int | None) -> socket.socket:
    """With no port given, the usual one, or any if that is taken."""
    family, wanted = socket.AF_INET6 if ":" in host else socket.AF_INET, USUAL_PORT if port is None else port
    try:
        return socket.create_server((host, wanted), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError, TypeError) as error:
        code = getattr(error, "errno", None)
        if code not in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(
                f"{option('host')}: {quoted(host)} is no address of this computer. Give 0.0.0.0 for all that it has."
            ) from None
        if port is None:
            return _listener(host, 0)
        why = "in use" if code == errno.EADDRINUSE else "not allowed"
        raise InputError(f"{option('port')}: {port} is {why}. Give another, or 0 for any free one.") from None


def _tell_phones(addresses: list[str], is_loopback: bool) -> None:
    segno.make(addresses[0], micro=False).terminal(compact=True)
    if is_loopback:
        print("Only this computer can reach that address. For phones, give --host 0.0.0.0.")
    else:
        print("Scan that with a phone on the same network.")
        for other in addresses[1:]:
            print(f"Also at {other}")
    print("The connection is not encrypted: others on the network could see the address, and get in with it.")


def _run(guard: ASGIApp, listener: socket.socket, book: Book) -> None:
    """On a thread that is simply left behind, since an orderly shutdown would wait for every open question."""
    settings = uvicorn.Config(
        guard, headers=[*HEADERS.items()], lifespan="off", ws="none", log_level="error", proxy_headers=False
    )
    thread = threading.Thread(target=uvicorn.Server(settings).run, args=[[listener]], name=THREAD_NAME, daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            thread.join(POLL_SECONDS)
    finally:
        book.lock.acquire(timeout=LAST_SAVE_SECONDS)  # a game that is being saved is finished, and no other begun
    raise RunError("The server has stopped. Start it again.")


class Guard:
    """The one check in front of all routes: who asks, by which name, from which page, and how much."""

    def __init__(self, app: ASGIApp, names: Iterable[str], port: int) -> None:
        self._app, self._in_flight = app, 0
        self._hosts = {f"{name.lower()}:{port}" for name in names}
        self._cookie = f"gorilla-sim-{port}"  # since a host's ports share their cookies
        self.token = secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._in_place_of_the_app(HTTPConnection(scope)) or self._app
        self._in_flight += 1
        try:
            await respond(scope, receive, send)
        finally:
            self._in_flight -= 1

    def _in_place_of_the_app(self, request: HTTPConnection) -> Response | None:
        headers, reads = request.headers, request.scope["method"] in ("GET", "HEAD")
        host = headers.get("host", "").lower()
        # A stranger's page can point its own name at this computer. Browsers leave out port 80.
        if not {host, f"{host}:80"} & self._hosts:
            return PlainTextResponse("This page answers only at the address that it printed.", 403)
        if reads and self._is_token(request.query_params.get("token")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
            return welcome
        if not self._is_token(request.cookies.get(self._cookie)):
            return PlainTextResponse(NO_TOKEN, 403)
        if not reads and headers.get("origin", "").lower() != f"http://{host}":
            return PlainTextResponse("Only the page itself may send this.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"A request has at most {MAX_BODY_BYTES:,} bytes.", 413)
        if self._in_flight >= MAX_REQUESTS:
            return PlainTextResponse(f"At most {MAX_REQUESTS} requests are taken at once. Try again.", 429)
        return None

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self.token.encode())


def _application(book: Book) -> Starlette:
    """No address holds a variable part, so none can name a file."""
    places = threading.BoundedSemaphore(MAX_QUESTIONS)

    async def ask(kind: type[Question], request: Request) -> Response:
        question = kind.model_validate_json(await request.body())
        if not places.acquire(blocking=False):
            return PlainTextResponse(f"At most {MAX_QUESTIONS} questions are worked on at once. Try again.", 429)
        return Answering(question, book, places.release)

    async def change(action: str, request: Request) -> Response:
        return await run_in_threadpool(_changed, book, action, Change.model_validate_json(await request.body()))

    routes = [
        *_files(),
        Route("/api/choices", lambda _: JSONResponse(choices())),
        Route("/api/book", lambda _: JSONResponse({"book": shown_book(book)})),
        *(Route(f"/api/book/{action}", partial(change, action), methods=["POST"]) for action in ACTIONS),
        *(Route(f"/api/ask/{name}", partial(ask, kind), methods=["POST"]) for name, kind in QUESTIONS.items()),
    ]
    handlers = {ValidationError: lambda _, error: JSONResponse(_mistakes(error), 400)}
    return Starlette(routes=routes, exception_handlers=handlers)


def _files() -> Iterator[Route]:
    static = files(__package__) / "static"
    contents = {"/static/report.css": stylesheet().encode(), "/static/report.js": script().encode()}
    for folder, path in (static, "/static"), (static / "uplot", "/static/uplot"):
        contents |= {f"{path}/{file.name}": file.read_bytes() for file in folder.iterdir() if file.is_file()}
    for path, content in contents.items():
        if kind := MEDIA_TYPES.get(path.rpartition(".")[2]):
            yield Route("/" if kind == "text/html" else path, Response(content, media_type=kind), methods=["GET"])


def _changed(book: Book, action: str, sent: Change) -> Response:
    """Whatever happens, the reply has the book as it now is."""
    try:
        book.change(sent.id, sent.version, partial(ACTIONS[action], sent, book))
    except (InputError, RunError, OSError) as error:
        status = 409 if isinstance(error, Stale) else 422 if isinstance(error, InputError) else 507
        return JSONResponse(_mistakes(error) | {"book": shown_book(book)}, status)
    return JSONResponse({"book": shown_book(book)})


def _mistakes(error: Exception) -> Json:
    """Each has the dotted key of its field, or none."""
    found = [("", str(error))]
    if isinstance(error, BadKeys):
        found = [(".".join(mistake.key), mistake.text) for mistake in error.mistakes]
    elif isinstance(error, ValidationError):
        found = [("", f"{'.'.join(map(str, each['loc']))[:80]}: {each['msg']}.") for each in error.errors()[:5]]
    return {
        "mistakes": [{"key": key, "text": text[:1].upper() + text[1:]} for key, text in found],
        "odd_totals": isinstance(error, OddTotals),
        "cannot_extend": isinstance(error, CannotExtend),
    }


class Answering(StreamingResponse):
    """A line of JSON for each step of progress and each answer. Hanging up stops the work."""

    def __init__(self, question: Question, book: Book, done: Callable[[], None]) -> None:
        self._loop, self.is_over = asyncio.get_running_loop(), False
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        super().__init__(self._stream(), media_type="application/x-ndjson")
        # Not of a pool, whose threads would keep the process alive after Ctrl-C.
        threading.Thread(target=self._work, args=(question, book, done), name=THREAD_NAME, daemon=True).start()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self.is_over = True

    def tell(self, message: Json) -> None:
        self._loop.call_soon_threadsafe(self._lines.put_nowait, json.dumps(message, allow_nan=False) + "\n")

    async def _stream(self) -> AsyncIterator[str]:
        while line := await self._lines.get():
            yield line

    def _work(self, question: Question, book: Book, done: Callable[[], None]) -> None:
        try:
            with suppress(CancelledError), no_files(), listening(lambda _: None):  # results carry the notices
                for answer in question.answers(book.read(), partial(Reporter, self)):
                    self.tell(answer)
        except (InputError, RunError) as error:
            self.tell(_mistakes(error))
        except Exception:
            logging.getLogger(__name__).exception("A question could not be answered.")
            self.tell(_mistakes(RunError("That is a fault in gorilla-sim. The terminal shows where.")))
        finally:
            done()
            self._loop.call_soon_threadsafe(self._lines.put_nowait, "")


class Reporter(Progress):
    def __init__(self, answering: Answering) -> None:
        super().__init__()
        self._answering, self._told, self._due = answering, "", monotonic() + PROGRESS_SECONDS

    def moved(self) -> None:
        if self._answering.is_over:
            raise CancelledError
        if self.label != self._told or monotonic() >= self._due:
            self._told, self._due = self.label, monotonic() + PROGRESS_SECONDS
            self._answering.tell({"stage": self.label, "share": self.done})
