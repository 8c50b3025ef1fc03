"""A run's numbers as files: checkpoints, result tables and raw tables."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gorilla_sim.engine.records import Tally
from gorilla_sim.errors import InputError

CHECKPOINTS = "tallies.parquet"


def is_editable(name: str) -> bool:
    """Whether people are invited to edit a file that a run wrote: an experiment or a strategy."""
    return name.endswith((".toml", ".py"))


# Checksums of whole files. Parquet's own leave out the page headers and the footer.

INSIDE = "inside"  # what run.json gives as the checksum of a file that carries its own

# A file that is written while the games are played carries its own checksum, so that no crash can part the two.
# Readers of Parquet go by the offsets in the footer, and never look at the bytes before it:
#
#     PAR1 | column chunks | crc32:0123abcd | footer | the footer's length, 4 bytes | PAR1
_MARK = b"crc32:"
_SEAL_BYTES, _TAIL_BYTES = len(_MARK) + 8, 8


def checksum(*pieces: bytes | memoryview) -> str:
    value = 0
    for piece in pieces:
        value = crc32(piece, value)
    return f"{_MARK.decode()}{value:08x}"


def sealed(parquet: bytes, label: str) -> tuple[bytes | memoryview, ...]:
    """In pieces, the file with its checksum inside. That covers the label too, so that no file passes for another."""
    footer, whole = _footer_start(parquet), memoryview(parquet)
    return whole[:footer], checksum(label.encode(), parquet).encode(), whole[footer:]


def verify_seal(parquet: bytes, label: str, *, required: bool) -> None:
    footer, whole = _footer_start(parquet), memoryview(parquet)
    seal = parquet[footer - _SEAL_BYTES : footer]
    if required or seal.startswith(_MARK):
        verify(seal.decode("latin-1"), label.encode(), whole[: footer - _SEAL_BYTES], whole[footer:])


def verify(expected: str, *pieces: bytes | memoryview) -> None:
    if checksum(*pieces) != expected:
        raise ValueError("it does not match its checksum")


def _footer_start(parquet: bytes) -> int:
    return len(parquet) - _TAIL_BYTES - int.from_bytes(parquet[-_TAIL_BYTES:][:4], "little")


# A result's tables as files: Parquet to read back exactly, and CSV for spreadsheets.

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_parquet(frame: pd.DataFrame) -> bytes:
    # A Parquet column has one type, so one that mixes words with numbers is kept as words.
    mixed = [name for name in frame if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer")]
    return frame.astype(dict.fromkeys(mixed, str)).to_parquet(compression="zstd")


def to_csv(frame: pd.DataFrame) -> bytes:
    safe = frame.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype(object).map(_as_text)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Excel takes a file for UTF-8 only if it opens with a byte order mark, which plain ASCII is better without.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


# The exact sums of the games played so far, by job.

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


class _Sparse(NamedTuple):
    """An array by its cells that are not zero, which in a tally are few."""

    shape: Sequence[int]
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


class _Entry(NamedTuple):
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

    def forget(self, name: str) -> None:
        """One sum of every tally. It is then left out of what is added to them."""
        for entry in (entry for entries in self._entries.values() for entry in entries.values()):
            self.changed |= entry.arrays.pop(name, None) is not None

    def to_parquet(self) -> bytes:
        rows = [
            (key, games, entry.final, name, *sparse)
            for key, entries in self._entries.items()
            for games, entry in entries.items()
            for name, sparse in entry.arrays.items()
        ]
        table = pa.table([[row[column] for row in rows] for column in range(len(SCHEMA))], schema=SCHEMA)
        return _as_parquet(table, use_dictionary=False, write_page_checksum=True)

    @classmethod
    def from_parquet(cls, content: bytes) -> "Checkpoints":
        table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read()
        checkpoints = cls()
        plain = table.select(["key", "games", "final", "name", "shape"]).to_pylist()
        for row, places, values in zip(plain, table["places"], table["values"], strict=True):
            entry = checkpoints._entries.setdefault(row["key"], {}).setdefault(row["games"], _Entry(row["final"], {}))
            entry.arrays[row["name"]] = _Sparse(row["shape"], places.values.to_numpy(), values.values.to_numpy())
        return checkpoints


# The raw tables. Each is kept in parts: a Parquet file for each batch of games, in a folder or in memory.

RAW_TABLES = ("games", "rounds", "holds", "decisions")  # the only folders in which parts are written or removed
MEMORY_LIMIT = 2 * 10**9  # bytes of raw tables that one call may hold
_FEW_VALUES = ("win_share", "ready_seconds", "held_seconds")
_NAME = re.compile(r"(\d{12})-(\d{12})\.parquet")


def encode(table: pa.Table) -> bytes:
    """Whole numbers are split into their bytes, which is twice as quick as listing their values, and as small."""
    split = [field.name for field in table.schema if pa.types.is_integer(field.type) or field.name == "chance"]
    listed = [field.name for field in table.schema if pa.types.is_dictionary(field.type) or field.name in _FEW_VALUES]
    return _as_parquet(
        table.replace_schema_metadata(_pandas_types(table.schema)),
        compression_level=1,
        use_dictionary=listed,
        column_encoding=dict.fromkeys(split, "BYTE_STREAM_SPLIT"),
        write_statistics=["game"],  # by which a query skips whole files
        write_batch_size=2**16,
    )


def _as_parquet(table: pa.Table, **options: object) -> bytes:
    pq.write_table(table, file := pa.BufferOutputStream(), compression="zstd", **options)
    return bytes(file.getvalue())


@lru_cache(maxsize=16)
def _pandas_types(schema: pa.Schema) -> dict[bytes, bytes] | None:
    """Has pandas keep whole numbers and booleans as such in spite of gaps, also where it reads the file itself."""
    gapped = [field for field in schema if field.nullable]
    types = {field.name: f"Int{field.type.bit_width}" for field in gapped if pa.types.is_integer(field.type)}
    types |= {field.name: "boolean" for field in gapped if pa.types.is_boolean(field.type)}
    if not types:
        return None
    frame = schema.empty_table().to_pandas().astype(types)
    return dict(pa.Schema.from_pandas(frame, preserve_index=False).metadata)


class NewPart:
    """A batch's rows as a file. A table is encoded at once, by the thread that played it; a function's when needed."""

    def __init__(self, rows: pa.Table | Callable[[], pa.Table]) -> None:
        self._held = rows if callable(rows) else encode(rows)

    def content(self) -> bytes:
        self._held = content = self._held if isinstance(self._held, bytes) else encode(self._held())
        return content

    def open(self) -> AbstractContextManager[bytes]:
        return nullcontext(self.content())


class Part(NamedTuple):
    games: range
    open: Callable[[], AbstractContextManager[bytes]]  # whatever fails within it is blamed on this part

    def file(self) -> pq.ParquetFile:
        """For its schema and its count of rows."""
        with self.open() as content:
            return pq.ParquetFile(pa.BufferReader(content))

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        with self.open() as content:
            return pq.ParquetFile(pa.BufferReader(content)).read(columns)


FindParts = Callable[[str], Sequence[Part] | None]  # a raw table's parts in order, if the run has it


def part_name(table: str, games: range) -> str:
    """Named after its first and last game, and padded so that any reader's order of names is the order of games."""
    return f"{table}/{games[0]:012}-{games[-1]:012}.parquet"


def batches_in(folder: Path) -> list[range]:
    """The games of each part in a raw table's folder, in order."""
    names = map(_NAME.fullmatch, sorted(path.name for path in folder.glob("*.parquet")))
    return [range(int(name[1]), int(name[2]) + 1) for name in names if name and name[1] <= name[2]]


def gaps(batches: Sequence[range], games: int) -> list[range]:
    """The stretches of the first `games` games that the batches, which are in order, do not cover just once."""
    stops, starts = [0, *(batch.stop for batch in batches)], [*(batch.start for batch in batches), games]
    return [range(*sorted(ends)) for ends in zip(stops, starts, strict=True) if ends[0] != ends[1]]


def overlapping(parts: Iterable[Part], games: range) -> list[Part]:
    """The parts that hold some of the games."""
    return [part for part in parts if max(part.games.start, games.start) < min(part.games.stop, games.stop)]


def read_parts(parts: Sequence[Part], schema: pa.Schema, games: range) -> pa.Table:
    """The schema's columns of those games."""
    row_bytes = sum(max(field.type.bit_width // 8, 1) for field in schema)
    size = 0
    for part in parts:
        size += part.file().metadata.num_rows * row_bytes
        if size > MEMORY_LIMIT:
            raise InputError(
                f"That would read over {MEMORY_LIMIT / 1e9:g} GB into memory. Ask for less, as in "
                'read("games", columns=["player", "score"], games=range(1_000_000)), or query the folder with DuckDB.'
            )
    pieces = []
    for part in parts:
        piece = part.read(list(dict.fromkeys(["game", *schema.names])))
        if part.games.start < games.start or part.games.stop > games.stop:
            piece = piece.filter((pc.field("game") >= games.start) & (pc.field("game") < games.stop))
        pieces.append(piece.select(schema.names))
    return pa.concat_tables(pieces or [schema.empty_table()])
