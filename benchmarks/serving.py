"""How soon `serve` answers a change, asked as its page asks, and whether it grows over thousands of them."""

import json
import re
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil

import gorilla_sim as gs
from benchmarks.sides import Side
from benchmarks.turns import Bench, Figure, seconds

NAMES = ("Mum", "Dad", "Ann", "Ben")  # as in the example sheet
PEOPLE = [{"name": name} for name in NAMES]
PLAYERS = [{"name": name, "tempo": "adult", "strategy": "instant"} for name in NAMES]


def write_book(folder: str) -> None:
    """The example's games without its title, so that they pass for a family's own."""
    (sheet,) = gs.init(folder, scores=True)
    sheet.write_bytes(sheet.read_bytes().partition(b"\n")[2])


@contextmanager
def served(side: Side, folder: Path) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """A server for the book in that folder, and its address."""
    command = [str(side.scripts / "gorilla-sim"), "serve", "--port", "0", "--no-open"]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # or a background job passes on that it ignores Ctrl-C
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            line = server.stdout.readline() if server.stdout else ""
            if not (address := re.search(r"http://\S+", line)):
                raise RuntimeError(f"serve did not start: {line}")
            yield server, address[0]
        finally:
            server.kill()


@contextmanager
def _page(bench: Bench) -> Iterator[tuple[subprocess.Popen[str], httpx.Client]]:
    with TemporaryDirectory(dir=bench.scratch) as folder:
        write_book(folder)
        with served(bench.ours, Path(folder)) as (server, address):
            origin = address.partition("/?")[0]
            with httpx.Client(base_url=origin, headers={"Origin": origin}, timeout=300, trust_env=False) as client:
                client.get(address)
                yield server, client


def _first_answer(client: httpx.Client, screen: str, **question: Any) -> None:
    """It then hangs up, as the page does at the next change."""
    with client.stream("POST", f"/api/ask/{screen}", json=question) as response:
        for message in map(json.loads, response.iter_lines()):
            if "mistakes" in message:
                raise RuntimeError(message["mistakes"])
            if "answer" in message:
                return
    raise RuntimeError(f"{screen} gave no answer")


def live(bench: Bench) -> Iterator[Figure]:
    """Four players and a book of ten games. No question is asked twice, and no expression has been compiled before."""
    with _page(bench) as (server, client):
        ask, numbers = partial(_first_answer, client, games=100 if bench.tiny else None), count(1)

        def after_a_game() -> None:
            entries = [{"name": name, "score": str(20 - 2 * at)} for at, name in enumerate(NAMES)]
            version = client.get("/api/book").json()["book"]["version"]
            game = {"id": str(next(numbers)), "version": version, "entries": entries}
            client.post("/api/book/add", json=game).raise_for_status()
            ask("tonight", people=PEOPLE)

        def hold() -> None:
            ask("hold", people=PEOPLE, player="Ann", head_starts=[0, 0, 0, next(numbers) % 30])

        def rule(**rules: object) -> None:
            ask("rule", players=PLAYERS, rules={key: str(value) for key, value in rules.items()})

        changes: list[tuple[str, int, int, Callable[[], None]]] = [
            ("a game is saved, to the next head starts", 3, 3000, after_a_game),
            ("a change to Hold or call?", 7, 300, hold),
            ("a change of a rule option", 7, 300, lambda: rule(gorilla_points=next(numbers) % 30)),
            ("a new house rule, compiling included", 7, 300, lambda: rule(bonus=_new_bonus(server, next(numbers)))),
        ]
        for what, turns, most, change in changes:
            if not bench.tiny:
                change()
            timed = bench.in_turns(turns, {what: partial(seconds, change)})[what]
            yield Figure(f"`serve`'s first answer: {what}", "ms", [1000 * each for each in timed], at_most=most)
        with client.stream("POST", "/api/ask/verdict", json={"players": PLAYERS, "rules": {"min_path": "2"}}):
            server.send_signal(signal.SIGINT)
            yield Figure("Ctrl-C in `serve`, in mid-question", "ms", [1000 * seconds(server.wait)], at_most=1000)


def edits(bench: Bench) -> Iterator[Figure]:
    """It takes minutes, so it runs only when it is named."""
    with _page(bench) as (server, client):
        sizes, each = [], 1 if bench.tiny else 500
        for number in range(1, 4 * each + 1):
            _first_answer(client, "rule", players=PLAYERS, rules={"bonus": _new_bonus(server, number)}, games=100)
            if number % each == 0:
                sizes.append(psutil.Process(server.pid).memory_info().rss / 1e6)
    yield Figure("`serve`'s memory after 2,000 house rules, against 500", "MB", sizes[-1:], sizes[:1], at_most=1.1)


def _new_bonus(server: subprocess.Popen[str], number: int) -> str:
    return f"called * min(path, {server.pid}.{number:05})"
