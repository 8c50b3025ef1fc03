"""The writer of raw tables, against two readers that share no code."""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gorilla_sim.analysis.raw_tables import category, fractions, table_of
from gorilla_sim.store.parquet import encode

WHOLE = ["u1", "i1", "i2", "i4", "i8"]


def assert_reads_back(table, expected):
    content = encode(table)
    read = pq.ParquetFile(pa.BufferReader(content)).read()
    assert read.schema == expected.schema
    assert read.to_pydict() == expected.to_pydict()
    Path("part.parquet").write_bytes(content)
    assert duckdb.sql("from 'part.parquet'").fetchall() == [tuple(row.values()) for row in expected.to_pylist()]


@settings(max_examples=60)
@given(
    rows=st.sampled_from([0, 1, 2, 7, 8, 9, 1024, 1025, 1026, 2100]),
    bits=st.integers(0, 64),
    missing=st.sampled_from([0, 0.3, 1]),
    first=st.sampled_from([0, 5, 10**11]),
)
def test_any_table_reads_back_exactly(rows, bits, missing, first):
    luck = np.random.default_rng([rows, bits])
    absent, columns = luck.random(rows) < missing, {"flag": luck.random(rows) < 0.5}
    for limits in map(np.iinfo, WHOLE):
        reach = min(2**bits - 1, limits.max - limits.min)
        for end, least in (("low", limits.min), ("high", limits.max - reach)):
            columns[f"{limits.dtype} {end}"] = luck.integers(least, least + reach, rows, limits.dtype, endpoint=True)
    columns |= {"single": luck.random(rows, np.float32), "double": luck.normal(size=rows)}
    table = table_of(
        game=first + luck.integers(2 ** min(bits, 24), size=rows).cumsum(),
        name=category(np.where(absent, -1, luck.integers(3, size=rows)).astype(np.int8), ["Zoë", "", "李" * 99, "-"]),
        **columns,
        **{f"{name} or none": pa.array(column, mask=absent) for name, column in columns.items()},
    )
    assert_reads_back(table, table)


@pytest.mark.parametrize("most", [1, 841, 3_600_000])
@pytest.mark.parametrize("rows", [0, 70_000])
def test_fractions_read_back_as_plain_numbers(most, rows):
    counts, game = np.random.default_rng(1).integers(most, size=rows), np.arange(rows).repeat(2)
    expected = table_of(game=game, seconds=(counts / 1000).repeat(2))
    assert_reads_back(table_of(game=game, seconds=fractions(counts, 1000, each=2)), expected)


def test_a_query_can_tell_a_files_games_from_its_footer():
    content = encode(table_of(game=np.arange(300, 600).repeat(4)))
    bounds = pq.read_metadata(pa.BufferReader(content)).row_group(0).column(0).statistics
    assert (bounds.min, bounds.max) == (300, 599)
