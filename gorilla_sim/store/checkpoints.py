"""The exact sums of the games played so far, by job."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gorilla_sim.engine.records import Tally

_NUMBERS = pa.list_(pa.int64())
SCHEMA = pa.schema(
    {
        "key": pa.string(),
        "games": pa.int64(),
        "final": pa.bool_(),
        "name": pa.string(),
        "shape": _NUMBERS,
        "places": _NUMBERS,
        "values": _NUMBERS,
    }
)


@dataclass(frozen=True)
class _Sparse:
    """An array by its cells that are not zero, which in a tally are few."""

    shape: tuple[int, ...]
    places: NDArray[np.int64]
    values: NDArray[np.int64]

    @classmethod
    def of(cls, array: NDArray[np.int64]) -> "_Sparse":
        flat = np.ravel(array).astype(np.int64, casting="safe", copy=False)
        places = np.flatnonzero(flat != 0)
        return cls(np.shape(array), places, flat[places])

    def dense(self) -> NDArray[np.int64]:
        array = np.zeros(self.shape, np.int64)
        array.put(self.places, self.values)
        return array


@dataclass(frozen=True)
class _Entry:
    final: bool  # a job ended here, so a search that is run again will ask for just this count
    arrays: dict[str, _Sparse]


class Checkpoints:
    """For each key, the tallies of games 0 to n - 1: at every n where a job ended, and at the latest n under way."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[int, _Entry]] = {}
        self.changed = False

    def played(self, key: str) -> int:
        return max(self._entries.get(key, ()), default=0)

    def total(self) -> int:
        return sum(map(self.played, self._entries))

    def nearest(self, key: str, games: int) -> tuple[int, Tally]:
        """The most games, up to `games`, whose tally is known, and that tally."""
        known = max((count for count in self._entries.get(key, ()) if count <= games), default=0)
        arrays = self._entries[key][known].arrays if known else {}
        return known, {name: sparse.dense() for name, sparse in arrays.items()}

    def latest(self, key: str) -> Tally:
        return self.nearest(key, self.played(key))[1]

    def note(self, key: str, games: int, tally: Tally, *, final: bool) -> None:
        entries = self._entries.get(key, {})
        if not games or (games in entries and entries[games].final >= final):
            return
        kept = {count: entry for count, entry in entries.items() if entry.final or count > games}
        self._entries[key] = kept | {games: _Entry(final, {name: _Sparse.of(sums) for name, sums in tally.items()})}
        self.changed = True

    def rewind(self, key: str, games: int) -> None:
        """Forgets every count above `games`."""
        self._entries[key] = {count: entry for count, entry in self._entries[key].items() if count <= games}
        self.changed = True

    def to_parquet(self) -> bytes:
        rows = [
            (key, games, entry.final, name, sparse.shape, sparse.places, sparse.values)
            for key, entries in self._entries.items()
            for games, entry in entries.items()
            for name, sparse in entry.arrays.items()
        ]
        table = pa.table([[row[column] for row in rows] for column in range(len(SCHEMA))], schema=SCHEMA)
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_page_checksum=True)
        return bytes(sink.getvalue())

    @classmethod
    def from_parquet(cls, content: bytes) -> "Checkpoints":
        table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read()
        checkpoints = cls()
        plain = table.select(["key", "games", "final", "name", "shape"]).to_pylist()
        for row, places, values in zip(plain, table["places"], table["values"], strict=True):
            entry = checkpoints._entries.setdefault(row["key"], {}).setdefault(row["games"], _Entry(row["final"], {}))
            entry.arrays[row["name"]] = _Sparse(tuple(row["shape"]), places.values.to_numpy(), values.values.to_numpy())
        return checkpoints
