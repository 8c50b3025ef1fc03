"""The raw tables. Each is kept in parts: a Parquet file for each batch of games, in a folder or in memory."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gorilla_sim.errors import InputError

RAW_TABLES = ("games", "rounds", "holds", "decisions")  # the only folders in which parts are written or removed
MEMORY_LIMIT = 2 * 10**9  # bytes of raw tables that one call may hold
_FEW_ROWS = 2**13
_FEW_VALUES = ("win_share", "ready_seconds", "held_seconds")
_NAME = re.compile(r"(\d{12})-(\d{12})\.parquet")


def encode(table: pa.Table) -> bytes:
    """Whole numbers are split into their bytes, which is twice as quick as listing their values, and as small."""
    split = [field.name for field in table.schema if pa.types.is_integer(field.type) or field.name == "chance"]
    listed = [field.name for field in table.schema if pa.types.is_dictionary(field.type) or field.name in _FEW_VALUES]
    pq.write_table(
        table,
        file := pa.BufferOutputStream(),
        compression="zstd",
        compression_level=1,
        use_dictionary=listed,
        column_encoding=dict.fromkeys(split, "BYTE_STREAM_SPLIT"),
        write_statistics=["game"],  # by which a query skips whole files
        write_batch_size=2**16,
    )
    return bytes(file.getvalue())


class NewPart:
    """A batch's rows as a file. A large one is encoded at once, by the thread that played it; a small one if needed."""

    def __init__(self, rows: pa.Table) -> None:
        self._held = encode(rows) if len(rows) > _FEW_ROWS else rows

    def content(self) -> bytes:
        self._held = content = self._held if isinstance(self._held, bytes) else encode(self._held)
        return content

    def open(self) -> AbstractContextManager[bytes]:
        return nullcontext(self.content())


@dataclass(frozen=True)
class Part:
    games: range
    open: Callable[[], AbstractContextManager[bytes]]  # whatever fails within it is blamed on this part

    def schema(self) -> pa.Schema:
        with self.open() as content:
            return pq.read_schema(pa.BufferReader(content))

    def rows(self) -> int:
        with self.open() as content:
            return int(pq.read_metadata(pa.BufferReader(content)).num_rows)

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
        size += part.rows() * row_bytes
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
