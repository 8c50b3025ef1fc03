"""Where the page listens, and who gets in."""

import errno
import ipaddress
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterable
from contextlib import closing

import psutil
import segno
import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.typed import printable, quoted
from gorilla_sim.runner import POLL_SECONDS, THREAD_NAME
from gorilla_sim.serve import USUAL_PORT
from gorilla_sim.serve.book import Book
from gorilla_sim.serve.routes import application

LOOPBACK = "127.0.0.1"
LAST_SAVE_SECONDS = 0.5
MAX_BODY_BYTES = 64_000
MAX_REQUESTS = 64  # in flight

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
NO_TOKEN = "Open the address that `gorilla-sim serve` printed, with its token. It changes at each start."


class Guard:
    """The one check in front of all routes: who asks, by which name, from which page, and how much."""

    def __init__(self, app: ASGIApp, names: Iterable[str], port: int) -> None:
        self._app, self._in_flight = app, 0
        self._hosts = {f"{name.lower()}:{port}" for name in names}
        self._cookie = f"gorilla-sim-{port}"  # since a host's ports share their cookies
        self.token = secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] != "http":
            return
        respond = self._in_place_of_the_app(HTTPConnection(scope)) or self._app
        self._in_flight += 1
        try:
            await respond(scope, receive, send_with_headers)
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


def serve(book: Book, host: str | None, port: int | None, open_browser: bool) -> None:
    """Runs until it is interrupted."""
    _check_usable(book)
    with closing(_listener(host or LOOPBACK, port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each line of an answer can wait 40 ms
        bound, port = listener.getsockname()[:2]
        names = names_for(host or LOOPBACK, bound)
        guard = Guard(application(book), [*names, "localhost"], port)
        addresses = [f"http://{name}:{port}/?token={guard.token}" for name in names]
        print(f"Open {addresses[0]}")
        if host:
            _tell_phones(addresses, ipaddress.ip_address(bound).is_loopback)
        print(f"Games are kept in {printable(str(book.path))}. Ctrl-C stops it.", flush=True)
        if open_browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=addresses[:1], daemon=True).start()
        _run(guard, listener, book)


def names_for(host: str, bound: str) -> list[str]:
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


def _run(guard: Guard, listener: socket.socket, book: Book) -> None:
    """On a thread that is simply left behind, since an orderly shutdown would wait for every open question."""
    settings = uvicorn.Config(guard, lifespan="off", ws="none", log_level="error", proxy_headers=False)
    thread = threading.Thread(target=uvicorn.Server(settings).run, args=[[listener]], name=THREAD_NAME, daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            thread.join(POLL_SECONDS)
    finally:
        book.lock.acquire(timeout=LAST_SAVE_SECONDS)  # a game that is being saved is finished, and no other begun
    raise RunError("The server has stopped. Start it again.")
