"""The raw tables: a Parquet file for each batch of games, in a folder or in memory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gorilla_sim.errors import InputError

RAW_TABLES = ("games", "rounds", "holds")
MEMORY_LIMIT = 2 * 10**9  # bytes of raw tables that one call may hold
_MANY_VALUES = re.compile(r"game|\w*seconds|chance")  # the other columns take a few bits a row from a dictionary
_NAME = re.compile(r"(\d{12})-(\d{12})\.parquet")


@dataclass(frozen=True)
class Part:
    games: range
    content: Path | bytes

    def open(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.content if isinstance(self.content, Path) else pa.BufferReader(self.content))


def part_name(games: range) -> str:
    """Named after its first and last game, and padded so that any reader's order of names is the order of games."""
    return f"{games[0]:012}-{games[-1]:012}.parquet"


def parts_in(folder: Path) -> list[Part]:
    names = (_NAME.fullmatch(path.name) for path in sorted(folder.glob("*.parquet")))
    return [Part(range(int(name[1]), int(name[2]) + 1), folder / name[0]) for name in names if name]


def encode(table: pa.Table) -> bytes:
    """Tuned for size and speed, within what pandas, DuckDB and Polars have long been able to read."""
    # Only categories have missing values, and a column that can have none is quicker to write.
    schema = pa.schema(field.with_nullable(pa.types.is_dictionary(field.type)) for field in table.schema)
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.Table.from_arrays(table.columns, schema=schema),
        sink,
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name in schema.names if not _MANY_VALUES.fullmatch(name)],
        column_encoding={"game": "DELTA_BINARY_PACKED"},
        write_statistics=["game"],
        write_batch_size=2**14,
    )
    return bytes(sink.getvalue())


def read_parts(parts: Sequence[Part], columns: Sequence[str], games: range) -> pa.Table:
    """Those columns of those games. Only parts that hold some of the games are opened."""
    wanted = [part for part in parts if max(part.games.start, games.start) < min(part.games.stop, games.stop)]
    empty = parts[0].open().schema_arrow.empty_table().select(columns)
    row_bytes = sum(max(field.type.bit_width // 8, 1) for field in empty.schema)
    size = 0
    for part in wanted:
        size += part.open().metadata.num_rows * row_bytes
        if size > MEMORY_LIMIT:
            raise InputError(
                f"That would read over {MEMORY_LIMIT / 1e9:g} GB into memory. Ask for less, as in "
                'read("games", columns=["player", "score"], games=range(1_000_000)), or query the folder with DuckDB.'
            )
    pieces = []
    for part in wanted:
        piece = part.open().read(list(dict.fromkeys(["game", *columns])))
        if part.games.start < games.start or part.games.stop > games.stop:
            piece = piece.filter((pc.field("game") >= games.start) & (pc.field("game") < games.stop))
        pieces.append(piece.select(columns))
    return pa.concat_tables(pieces or [empty])
