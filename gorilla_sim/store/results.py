"""What every command that plays games returns, and `load` opens."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import pandas as pd
import pyarrow as pa

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.inputs.caller import option
from gorilla_sim.store.tables import RAW_TABLES, FindParts, Part, overlapping, read_parts

Value = TypeVar("Value")
Later: TypeAlias = Value | Callable[[], Value]  # worked out on first use: a training loop reads one table of a dozen


def now(value: Later[Value]) -> Value:
    return value() if callable(value) else value


class Results:
    """The tables of one command. Each is also an attribute, as in `results.summary`.

    Attributes:
        info: what `run.json` holds.
        tables: the DataFrames by name, the main one first. The raw tables are not among them: see `read`.
        path: the folder, or None if nothing was written.
        runs: for a batch of experiments, the results of each by name.
        notices: a sentence for each piece of input that was not used as given.
    """

    def __init__(
        self,
        info: Later[dict[str, Any]],
        tables: Mapping[str, Later[pd.DataFrame]],
        path: Path | None = None,
        parts: FindParts | None = None,
        runs: Mapping[str, "Results"] | None = None,
    ) -> None:
        self._info, self._tables = info, dict(tables)
        self.path = path
        self.runs = dict(runs or {})
        self.notices: list[str] = []
        self._parts = parts

    @cached_property
    def info(self) -> dict[str, Any]:
        return now(self._info)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        self._tables |= {name: now(table) for name, table in self._tables.items()}
        return cast(dict[str, pd.DataFrame], self._tables)

    @property
    def kind(self) -> str:
        """The command that made them, or "batch" for a `run` of several experiments."""
        return str(self.info["kind"])

    @property
    def complete(self) -> bool:
        """False for a run that was stopped, or is still going."""
        return bool(self.info["status"] == "complete")

    @cached_property
    def games(self) -> pd.DataFrame:
        """A row for each game and player."""
        return self.read("games")

    @cached_property
    def rounds(self) -> pd.DataFrame:
        """A row for each game, round and player."""
        return self.read("rounds")

    @cached_property
    def holds(self) -> pd.DataFrame:
        """A row for each hold."""
        return self.read("holds")

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """A row for each decision of a forced hold."""
        return self.read("decisions")

    def read(self, table: str, *, columns: Sequence[str] | None = None, games: range | None = None) -> pd.DataFrame:
        """Reads a raw table, such as "games": all of it, or some columns and a range of games."""
        parts = self._parts_of(table)
        games = range(parts[-1].games.stop) if games is None else games
        if not isinstance(games, range) or games.step != 1:
            raise InputError(f"games must be a range of game numbers, such as range(1000, 2000), not {games!r}.")
        wanted = overlapping(parts, games)
        schema = (wanted or parts)[0].file().schema_arrow
        columns = schema.names if columns is None else [columns] if isinstance(columns, str) else list(columns)
        for column in columns:
            if column not in schema.names:
                raise InputError(f"The {table} table has no column {column!r}. {suggest(str(column), schema.names)}")
        chosen = pa.schema(map(schema.field, columns), schema.metadata)
        frame: pd.DataFrame = read_parts(wanted, chosen, games).to_pandas()
        return frame

    def _parts_of(self, table: str) -> Sequence[Part]:
        if table not in RAW_TABLES:
            raise InputError(f"There is no raw table {table!r}. {suggest(str(table), RAW_TABLES)}")
        if self.runs:
            raise InputError(f"Each run of a batch has its own: try results.runs[{next(iter(self.runs))!r}].{table}.")
        if not (parts := self._parts and self._parts(table)):
            if not self.complete and not self.info["games"]:
                raise InputError(f"This run was stopped before any game was saved. {_finish_it()}")
            keep = "games" if table == "games" else "all"
            message = f'The {table} table was not kept. `run` keeps it with keep="{keep}" (--keep {keep})'
            if self.info["request"].get("keep") == "all":
                message = f"The {table} table is empty, since none of the games that it comes from has been played"
            raise InputError(f"{message}." if self.complete else f"{message}. {_finish_it()}")
        return parts

    def __getattr__(self, name: str) -> pd.DataFrame:
        """One table, without working out the others."""
        tables: dict[str, Later[pd.DataFrame]] = vars(self).get("_tables", {})  # a copy has none at first
        if name not in tables:
            hint = suggest(name, tables) if tables else f"The run is unfinished, and has none yet. {_finish_it()}"
            raise AttributeError(f"These results have no table {name!r}. {hint}")
        tables[name] = table = now(tables[name])
        return table

    def __getstate__(self) -> dict[str, Any]:
        worked_out = {"_info": self.info, "_tables": self.tables}
        return vars(self) | worked_out

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._tables]

    def __repr__(self) -> str:
        return f"<{self._caption()}>"

    def _repr_html_(self) -> str:
        main = next(iter(self.tables.values()), pd.DataFrame())
        return f"<p>{escape(self._caption())}</p>{main.to_html(index=False, max_rows=60, border=0)}"

    def _caption(self) -> str:
        state = "Results" if self.complete else "Partial results"
        place = f" in {self.path}" if self.path else ""
        return f"{state} of {self.kind}{place}, with tables: {', '.join(self.tables) or 'none'}"


def _finish_it() -> str:
    return f"Finish it with {option('resume', True)}."
