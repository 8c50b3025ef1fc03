"""Which strategy is best, and against whom. docs/compare.md explains each table."""

from collections.abc import Sequence

import pandas as pd

from gorilla_sim.commands.compare.contest import Contest
from gorilla_sim.commands.compare.matrix import matrix_table, play_matrix, replies_table
from gorilla_sim.commands.compare.mixed import Tables, mix_tables, ranking_tables
from gorilla_sim.commands.compare.speed import speeds_table
from gorilla_sim.experiment.lineup import Entrant


def compare_tables(contests: Sequence[Contest], yardstick: Entrant) -> Tables:
    """Plays each table size's contest. Every table starts with the column `table_size`."""
    by_size = {contest.plan.table_size: _tables(contest, yardstick) for contest in contests}
    return {
        name: pd.concat({size: tables[name] for size, tables in by_size.items()}, names=["table_size"])
        .reset_index("table_size")
        .reset_index(drop=True)
        for name in by_size[contests[0].plan.table_size]
    }


def _tables(contest: Contest, yardstick: Entrant) -> Tables:
    matrix = play_matrix(contest)
    tables = {"matrix": matrix_table(contest, matrix)} | ranking_tables(contest)
    tables["replies"] = replies_table(contest, matrix)
    tables |= mix_tables(contest, first=contest.names.index(tables["ranking"]["strategy"].iloc[0]))
    return tables | {"speeds": speeds_table(contest, yardstick)}
