import json
import os
import re
import shutil
import subprocess
import sysconfig
from contextlib import ExitStack, closing, contextmanager
from uuid import uuid4

import httpx
import pytest

# CI names the program of an installed wheel.
PROGRAM = os.environ.get("GORILLA_SIM_PROGRAM") or shutil.which("gorilla-sim", path=sysconfig.get_path("scripts"))


class Served:
    """A running `gorilla-sim serve`, and a client that has opened its address."""

    def __init__(self, process, folder):
        self.process, self.folder, self.file = process, folder, folder / "scores.csv"
        self.printed = ""
        while "Ctrl-C" not in self.printed and (line := process.stdout.readline()):
            self.printed += line
        assert "http://" in self.printed, self.printed
        self.address = re.search(r"http://\S+", self.printed)[0]
        self.origin = self.address.partition("/?")[0]
        self.client = httpx.Client(base_url=self.origin, headers={"Origin": self.origin}, timeout=120, trust_env=False)
        self.client.get(self.address)

    @property
    def book(self):
        return self.client.get("/api/book").json()["book"]

    def change(self, action, **keys):
        return self.client.post(
            f"/api/book/{action}", json={"id": str(uuid4()), "version": self.book["version"]} | keys
        )

    def save(self, action="add", /, *, number=None, **scores):
        """Each is a score, or a score and a head start."""
        pairs = {name: score if isinstance(score, tuple) else (score, "") for name, score in scores.items()}
        entries = [{"name": name, "score": str(a), "head_start": str(b)} for name, (a, b) in pairs.items()]
        return self.change(action, entries=entries, **({"number": number} if number else {}))

    def seat(self, **ages):
        return self.change("people", people=[{"name": name, "age": age} for name, age in ages.items()])

    def ask(self, screen, **question):
        return list(map(json.loads, self.client.post(f"/api/ask/{screen}", json=question).text.splitlines()))


@contextmanager
def serving(folder, *arguments):
    command = [PROGRAM, "serve", *arguments, "--port", "0", "--no-open"]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as process:
        try:
            with closing((served := Served(process, folder)).client):
                yield served
        finally:
            process.kill()
        assert "Traceback" not in process.stdout.read()


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served")) as served:
        yield served


@pytest.fixture
def served(shared):
    """One server for most tests, since each start costs seconds. Its folder is empty."""
    for file in shared.folder.iterdir():
        file.unlink()
    return shared


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(serving(tmp_path, *arguments))
