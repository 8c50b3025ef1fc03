"""What the page may ask for: its files, the score book, and answers that sharpen as they are sent."""

import asyncio
import json
import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from importlib.resources import files
from time import monotonic

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from gorilla_sim.commands.fit.checks import OddTotals
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import listening
from gorilla_sim.inputs.checking import BadKeys
from gorilla_sim.inputs.files import no_files
from gorilla_sim.present.pages import script, stylesheet
from gorilla_sim.runner import THREAD_NAME, Progress
from gorilla_sim.serve.book import Book, CannotExtend, Stale
from gorilla_sim.serve.screens import CHANGES, QUESTIONS, Change, Json, Question, choices, shown_book

MAX_QUESTIONS = 6  # being worked on at once
KEPT_ANSWERS = 32
PROGRESS_SECONDS = 0.15
MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def application(book: Book) -> Starlette:
    """No address holds a variable part, so none can name a file."""
    places = threading.BoundedSemaphore(MAX_QUESTIONS)

    async def ask(kind: type[Question], request: Request) -> Response:
        question = kind.model_validate_json(await request.body())
        if not places.acquire(blocking=False):
            return _refusal(InputError(f"At most {MAX_QUESTIONS} questions are worked on at once. Try again."), 429)
        return Answering(partial(_answers, question, book), places.release)

    async def change(kind: type[Change], request: Request) -> Response:
        return await run_in_threadpool(_changed, book, kind.model_validate_json(await request.body()))

    routes = [
        *(Route(path, partial(_file, content, ending)) for path, content, ending in _files()),
        Route("/api/choices", lambda _: JSONResponse(choices())),
        Route("/api/book", lambda _: JSONResponse({"book": shown_book(book)})),
        *(Route(f"/api/book/{name}", partial(change, kind), methods=["POST"]) for name, kind in CHANGES.items()),
        *(Route(f"/api/ask/{name}", partial(ask, kind), methods=["POST"]) for name, kind in QUESTIONS.items()),
    ]
    return Starlette(routes=routes, exception_handlers={ValidationError: lambda _, error: _refusal(error, 400)})


def _files() -> Iterator[tuple[str, bytes, str]]:
    static = files(__package__) / "static"
    for folder, path in (static, "/static"), (static / "uplot", "/static/uplot"):
        for file in folder.iterdir():
            if (ending := file.name.rpartition(".")[2]) in MEDIA_TYPES:
                yield "/" if ending == "html" else f"{path}/{file.name}", file.read_bytes(), ending
    yield "/static/report.css", stylesheet().encode(), "css"
    yield "/static/report.js", script().encode(), "js"


async def _file(content: bytes, ending: str, _: Request) -> Response:
    return Response(content, media_type=MEDIA_TYPES[ending])


def _changed(book: Book, change: Change) -> Response:
    """Whatever happens, the reply has the book as it now is."""
    try:
        book.change(change.id, change.version, partial(change.make, book))
    except (InputError, RunError, OSError) as error:
        status = 409 if isinstance(error, Stale) else 422 if isinstance(error, InputError) else 507
        return _refusal(error, status, book=shown_book(book))
    return JSONResponse({"book": shown_book(book)})


def _refusal(error: Exception, status: int, **more: object) -> Response:
    return JSONResponse(_mistakes(error) | more, status)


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


def _answers(question: Question, book: Book, new_progress: Callable[[], Progress]) -> Iterator[Json]:
    """From ever more games. One that was asked lately gets its sharp answer at once."""
    contents = book.read()
    kept = _kept(type(question), question.model_dump_json(), contents.version if question.reads_book else "")
    *rough, sharp = question.stages()
    with no_files(), listening(lambda _: None):  # the results carry their notices
        if not kept:
            for games in rough:
                yield {"answer": question.answer(contents, games, new_progress()), "rough": True}
            kept.update(question.answer(contents, sharp, new_progress()))
    yield {"answer": kept, "rough": False}


@lru_cache(maxsize=KEPT_ANSWERS)
def _kept(*_: object) -> Json:
    """A place for the answer, empty until there is one."""
    return {}


class Cancelled(Exception):
    """Nobody waits for the answer any more."""


class Reporter(Progress):
    def __init__(self, tell: Callable[[Json], None], cancelled: threading.Event) -> None:
        super().__init__()
        self._tell, self._cancelled = tell, cancelled
        self._told, self._due = "", monotonic() + PROGRESS_SECONDS

    def moved(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        if self.label != self._told or monotonic() >= self._due:
            self._told, self._due = self.label, monotonic() + PROGRESS_SECONDS
            self._tell({"stage": self.label, "share": self.done})


class Answering(StreamingResponse):
    """A line of JSON for each step of progress and each answer. Hanging up stops the work."""

    def __init__(self, work: Callable[[Callable[[], Progress]], Iterator[Json]], done: Callable[[], None]) -> None:
        self._loop, self._cancelled = asyncio.get_running_loop(), threading.Event()
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        super().__init__(self._stream(), media_type="application/x-ndjson")
        # Not of a pool, whose threads would keep the process alive after Ctrl-C.
        threading.Thread(target=self._work, args=(work, done), name=THREAD_NAME, daemon=True).start()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._cancelled.set()

    async def _stream(self) -> AsyncIterator[str]:
        while line := await self._lines.get():
            yield line

    def _work(self, work: Callable[[Callable[[], Progress]], Iterator[Json]], done: Callable[[], None]) -> None:
        try:
            with suppress(Cancelled):
                for message in work(partial(Reporter, self._tell, self._cancelled)):
                    self._tell(message)
        except (InputError, RunError) as error:
            self._tell(_mistakes(error))
        except Exception:
            logging.getLogger(__name__).exception("A question could not be answered.")
            self._tell(_mistakes(RunError("That is a fault in gorilla-sim. The terminal shows where.")))
        finally:
            done()
            self._loop.call_soon_threadsafe(self._lines.put_nowait, "")

    def _tell(self, message: Json) -> None:
        self._loop.call_soon_threadsafe(self._lines.put_nowait, json.dumps(message, allow_nan=False) + "\n")
