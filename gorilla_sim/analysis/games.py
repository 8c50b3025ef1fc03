"""The work of a plain run: play the games, tally them, and keep the raw tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import POINTS, Keep, Played, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.inputs.caller import notice
from gorilla_sim.model.terms import WHOLE_WIN, Ending, Fate
from gorilla_sim.runner import Batch, Job, Runner, Task

_RECORDS = {"summary": Keep.TOTALS, "games": Keep.TOTALS | Keep.GAMES, "all": Keep.TOTALS | Keep.GAMES | Keep.VIEWS}
_FEW_GAMES = 1250  # whose raw tables are made only if they are read, which in a training loop they seldom are
_MOST_ROWS = 2**18  # of one raw table in one batch
RECOUNT, MOST_RECOUNTED = "{} close", 10_000_000  # the key of a job's games played again, and how many of them


@dataclass(frozen=True)
class PlayGames(Task):
    """Its tally is the engine's totals. `keep` is "summary", "games" or "all"."""

    lineup: Lineup
    names: Sequence[str]
    keep: str = "summary"

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    @property
    def needs_views(self) -> bool:
        return Keep.VIEWS in _RECORDS[self.keep]

    @property
    def max_batch(self) -> int:
        if self.keep == "summary":
            return 2**22
        most_rounds = self.lineup.rules.deck.gorilla if self.keep == "all" else 1
        return _MOST_ROWS // (len(self.lineup.players) * most_rounds)

    def __call__(self, games: range) -> Batch:
        played = play(self.lineup, games, _RECORDS[self.keep])
        tables = {}
        if self.keep != "summary":
            tables["games"] = partial(_games_table, played, games, self.names, bonus=bool(self.lineup.rules.bonus))
        if self.keep == "all":
            tables["rounds"] = partial(_rounds_table, played, self.names)
            tables["holds"] = partial(_holds_table, played, self.names)
        is_few = len(games) <= _FEW_GAMES
        return Batch(played.totals, {name: make if is_few else make() for name, make in tables.items()})


def with_close_games(runner: Runner, jobs: Sequence[Job], tallies: Sequence[Tally]) -> list[Tally]:
    """The tallies of those plain jobs. One whose saved games were not counted as close or not is played again."""
    lacking = [job for job, tally in zip(jobs, tallies, strict=True) if "close" not in tally]
    if any(job.games > MOST_RECOUNTED for job in lacking):
        notice(f"The share of close games is counted anew, and only in the first {MOST_RECOUNTED:,} games.")
    again = [Job(RECOUNT.format(job.key), job.task, min(job.games, MOST_RECOUNTED)) for job in lacking]
    recounts = iter(runner.play(again, "Counting close games"))
    return [tally if "close" in tally else next(recounts) | tally for tally in tallies]


# The engine's records as Arrow tables, with small types, and names as categories.

# At the ready moment these say nothing that the hold's own columns don't.
_REDUNDANT_VIEW_FIELDS = {"time", "held_for", "laid_since_ready", "round"}


def words(terms: type[IntEnum]) -> list[str]:
    """How the tables spell each of the terms."""
    return [term.name.lower() for term in terms]


def _games_table(played: Played, games: range, names: Sequence[str], *, bonus: bool) -> pa.Table:
    """A row for each game and player."""
    size, players = len(names), played.players.ravel()
    sources = (*POINTS[1:], "bonus_points") if bonus else POINTS[1:]
    return table_of(
        game=np.arange(games.start, games.stop, dtype=np.int64).repeat(size),
        player=_each_player(names, len(games)),
        seat=players["seat"].astype(np.int8),
        score=players["score"],
        win_share=players["win"] / WHOLE_WIN,
        **{source: players[source] for source in sources},
        rounds=played.games["rounds"].repeat(size),
        # Single precision tells milliseconds apart for four hours, and takes a sixth off the table's size on disk.
        seconds=(played.games["milliseconds"] / 1000).astype(np.float32).repeat(size),
        ending=category(played.games["ending"].repeat(size), words(Ending)),
    )


def _rounds_table(played: Played, names: Sequence[str]) -> pa.Table:
    """A row for each game, round and player."""
    size, rounds, parts = len(names), played.rounds, played.parts.ravel()
    hands = ("passed_cards", "passed_gorillas", "received_cards", "received_gorillas")
    return table_of(
        game=rounds["game"].repeat(size),
        round=rounds["round"].repeat(size),
        player=_each_player(names, len(rounds)),
        **{name: parts[name] for name in ("path", *hands, "points")},
        score=parts["opening_score"] + parts["points"],
        fate=category(parts["fate"], words(Fate)),
        caller=category(rounds["caller"].repeat(size), names),
        seconds=(rounds["milliseconds"] / 1000).repeat(size),
    )


def _holds_table(played: Played, names: Sequence[str]) -> pa.Table:
    """A row for each hold, with the view at its ready moment."""
    holds, views = played.holds, played.views
    return table_of(
        game=holds["game"],
        round=holds["round"],
        player=category(holds["player"], names),
        ready_seconds=holds["ready_milliseconds"] / 1000,
        held_seconds=holds["held_milliseconds"] / 1000,
        cards_laid=holds["laid_since_ready"],
        fate=category(holds["fate"], words(Fate)),
        **{name: views[name] for name in views.dtype.names or () if name not in _REDUNDANT_VIEW_FIELDS},
    )


def table_of(**columns: NDArray[Any] | pa.Array) -> pa.Table:
    """Only a column that is given as an Arrow array may have missing values."""
    # Numpy unpicks a field of a record array much faster than Arrow does.
    arrays = [data if isinstance(data, pa.Array) else pa.array(np.ascontiguousarray(data)) for data in columns.values()]
    named = zip(columns.items(), arrays, strict=True)
    schema = pa.schema(pa.field(name, array.type, nullable=data is array) for (name, data), array in named)
    return pa.Table.from_arrays(arrays, schema=schema)


def _each_player(names: Sequence[str], times: int) -> pa.DictionaryArray:
    return category(np.tile(np.arange(len(names), dtype=np.int8), times), names)


def category(codes: NDArray[Any], names: Sequence[str]) -> pa.DictionaryArray:
    """A negative code is a missing value."""
    codes = np.ascontiguousarray(codes)
    missing = codes < 0
    indices = pa.array(codes, mask=missing if missing.any() else None)
    return pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()), safe=False)
