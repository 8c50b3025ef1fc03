"""Checks that two folders of one run, from two systems, hold the same results: python same-results.py A B

The games and every estimate must be equal to the last digit. An interval's ends come from the system's own
mathematics, so they may differ in theirs.
"""

import sys
from pathlib import Path

import pandas as pd
from pandas.testing import assert_frame_equal

first, second = sys.argv[1:]
ENDS = "_(low|high)$"

for name in ("tallies.parquet", "games", "rounds", "holds", "decisions"):
    ours, theirs = (pd.read_parquet(f"{folder}/{name}") for folder in (first, second))
    assert_frame_equal(ours, theirs, check_exact=True, obj=name)

farthest = 0.0
for file in sorted(Path(first).glob("*.csv")):
    ours, theirs = (pd.read_csv(Path(folder, file.name), engine="pyarrow") for folder in (first, second))
    ends = ours.filter(regex=ENDS).columns
    assert_frame_equal(ours.drop(columns=ends), theirs.drop(columns=ends), check_exact=True, obj=file.name)
    assert_frame_equal(ours[ends], theirs[ends], rtol=0, atol=1e-12, obj=file.name)
    farthest = max(farthest, (ours[ends] - theirs[ends]).abs().max(axis=None))
print(f"The games and the estimates are the same. The ends of intervals differ by at most {farthest:.1g}.")
