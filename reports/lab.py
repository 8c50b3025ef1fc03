"""Plays the studies' experiments, each once, into a folder of its own."""

import tomllib
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import gorilla_sim as gs

EXPERIMENTS = Path(__file__).parent / "experiments"
TABLE_SIZES = (2, 3, 4, 5)
FRESH_SEED = 2  # for measuring what was picked on the experiments' own seed, which is 1
FEWEST_GAMES = 100


@cache
def engine_version() -> int:
    return int(gs.run(players=["instant", "instant"], games=1, risk_games=0).info["engine_version"])


@dataclass
class Lab:
    """`used` lists the experiments that were asked for, for a page to say what it rests on."""

    runs: Path
    scale: float = 1.0
    resume: bool = False
    used: list[str] = field(default_factory=list)
    _played: dict[str, gs.Results] = field(default_factory=dict)

    def play(self, command: Callable[..., gs.Results], experiment: str, games: int = 0, **options: Any) -> gs.Results:
        """A command's results for `experiments/<experiment>.toml`, on the file's own games unless others are given."""
        file = EXPERIMENTS / f"{experiment}.toml"
        keys = tomllib.loads(file.read_text(encoding="utf-8"))
        options["games"] = max(FEWEST_GAMES, round((games or keys["games"]) * self.scale))
        if command is gs.run:
            options |= {"keep": "summary", "risk_games": options["games"] if "risk" in keys else 0}
        name = f"{command.__name__}-{experiment}-{sha256(repr((keys, options)).encode()).hexdigest()[:10]}"
        if name not in self._played:
            out = self.runs / name
            options |= {"resume": True} if self.resume else {"overwrite": True}
            self._played[name] = self._finished(out) or command(experiment=file, out=out, plots=False, **options)
        self.used.append(experiment)
        return self._played[name]

    def _finished(self, out: Path) -> gs.Results | None:
        if not (self.resume and (out / "run.json").exists()):
            return None
        with warnings.catch_warnings(action="ignore"):  # that the run is partial
            results = gs.load(out)
        return results if results.complete and results.info["engine_version"] == engine_version() else None
