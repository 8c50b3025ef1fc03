"""An installed gorilla-sim that can be timed: the checkout, or any commit in an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any, NamedTuple

import psutil

HERE = Path(__file__).parent
RELEASE, RELEASE_NAME = "1dd476d", "1.1.0"


class Timed(NamedTuple):
    seconds: float
    cpu_seconds: float
    table: dict[str, list[Any]]  # its first rows, by column


Timer = Callable[..., Timed]


class Watched(NamedTuple):
    seconds: float
    megabytes: float  # the peak resident size


@dataclass(frozen=True)
class Side:
    name: str
    scripts: Path = Path(sysconfig.get_path("scripts"))
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_release(self) -> bool:
        return self.name == RELEASE_NAME

    def having(self, **variables: str) -> "Side":
        return replace(self, variables={**self.variables, **variables})

    @contextmanager
    def timer(self, core: int | None = None) -> Iterator[Timer]:
        """A process that stays warm. `time("run", "summary", games=9)` times `gs.run(games=9).summary` in it."""
        with self._start(
            "python", "-P", str(HERE / "timer.py"), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as child:
            if core is not None:
                child.cpu_affinity([core])

            def time(command: str, table: str, calls: int = 1, **options: object) -> Timed:
                print(json.dumps([command, table, options, calls]), file=child.stdin, flush=True)
                if not (answer := child.stdout.readline()):
                    raise RuntimeError(f"{command} failed in {self.name}; its error is above")
                return Timed(*json.loads(answer))

            yield time

    def process(self, *command: str) -> Watched:
        """A whole command as a user waits for it, in an empty folder. Its size is sampled every 10 ms."""
        with TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
            start, peak = perf_counter(), 0
            child = self._start(*command, cwd=folder, stdout=log, stderr=log)
            while child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, child.memory_info().rss)
                sleep(0.01)
            if child.returncode:
                log.seek(0)
                raise RuntimeError(f"{' '.join(command)} failed in {self.name}:\n{log.read()}")
            return Watched(perf_counter() - start, peak / 1e6)

    def _start(self, program: str, *arguments: str, **streams: Any) -> Any:
        # A user's Python keeps its bytecode, and without that every start would be slow.
        variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **self.variables}
        return psutil.Popen([self.scripts / program, *arguments], env=variables, text=True, **streams)


def installed(commit: str, folder: Path) -> Side:
    """That commit, installed under `folder` unless it is there. It runs on the checkout's Python and libraries."""
    full = _git("rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    home = folder.resolve() / f"{full[:7]}-{sha256(sys.executable.encode()).hexdigest()[:7]}"
    scripts, site = (Path(sysconfig.get_path(part, "venv", {"base": str(home)})) for part in ("scripts", "purelib"))
    if not (done := home / "installed").exists():
        print(f"Installing {full[:7]} in {home}", flush=True)
        venv.create(home, clear=True, symlinks=os.name != "nt")
        _git("archive", "--output", str(home / "source.zip"), full)
        shutil.unpack_archive(home / "source.zip", home / "source")
        (site / "libraries.pth").write_text(str(Path(psutil.__file__).parents[1]))  # so pip adds only what they lack
        pip = [sys.executable, "-m", "pip", "--python", str(home), "install", "--quiet"]
        subprocess.run([*pip, str(home / "source")], check=True)
        done.touch()
    name = RELEASE_NAME if full.startswith(RELEASE) else full[:7]
    return Side(name, scripts, {"GORILLA_SIM_CACHE": str(home / "cache")})


def _git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=HERE.parent, text=True).strip()
