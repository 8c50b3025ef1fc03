"""Plays the studies' experiments, each once, into a folder of its own."""

import tomllib
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import gorilla_sim as gs

EXPERIMENTS = Path(__file__).parent / "experiments"
TABLE_SIZES = (2, 3, 4, 5)
FRESH_SEED = 2  # for measuring what was picked on the experiments' own seed, which is 1
FEWEST_GAMES = 100


def keys_of(experiment: str) -> dict[str, Any]:
    return tomllib.loads((EXPERIMENTS / f"{experiment}.toml").read_text(encoding="utf-8"))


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
        keys = keys_of(experiment)
        options["games"] = self._scaled(games or keys["games"])
        if command is gs.run:
            options |= {"keep": "summary", "risk_games": options["games"] if "risk" in keys else 0}
        self.used.append(experiment)
        play = partial(command, experiment=EXPERIMENTS / f"{experiment}.toml")
        return self._once(f"{command.__name__}-{experiment}", keys, play, options)

    def before_and_after(self, experiments: Mapping[str, Mapping[str, Any]], games: int, **options: Any) -> gs.Results:
        """A batch, from the keys of each experiment by its name, on another seed than the searches'."""
        batch = [gs.Experiment(name=name, **keys) for name, keys in experiments.items()]
        options = {"games": self._scaled(games), "seed": FRESH_SEED, "keep": "summary", "risk_games": 0} | options
        return self._once("batch", [each.to_dict() for each in batch], partial(gs.run, batch), options)

    def _scaled(self, games: int) -> int:
        return max(FEWEST_GAMES, round(games * self.scale))

    def _once(self, kind: str, keys: object, play: Callable[..., gs.Results], options: dict[str, Any]) -> gs.Results:
        name = f"{kind}-{sha256(repr((keys, options)).encode()).hexdigest()[:10]}"
        if name not in self._played:
            out = self.runs / name
            options |= {"resume": True} if self.resume else {"overwrite": True}
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The players")  # of a file, which `solve` and `compare` do not seat
                self._played[name] = self._finished(out) or play(out=out, plots=False, **options)
        return self._played[name]

    def _finished(self, out: Path) -> gs.Results | None:
        if not (self.resume and (out / "run.json").exists()):
            return None
        with warnings.catch_warnings(action="ignore"):  # that the run is partial
            results = gs.load(out)
        return results if results.complete and results.info["engine_version"] == engine_version() else None
