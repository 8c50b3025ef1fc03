"""Which strategy is best, and against whom. docs/compare.md explains each table."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gorilla_sim.commands.compare.matrix import matrix_table, play_matrix, replies_table
from gorilla_sim.commands.compare.mixed import Tables, mix_tables, ranking_tables
from gorilla_sim.commands.compare.schedule import Schedule
from gorilla_sim.commands.compare.speed import speeds_table
from gorilla_sim.commands.compare.tournament import Tournament
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.lineup import Entrant
from gorilla_sim.runner.runner import Runner


def compare_tables(
    runner: Runner, experiment: Experiment, sizes: Sequence[int], budget: int, yardstick: str
) -> tuple[Tables, dict[str, Any]]:
    """Plays a tournament of the experiment's players at each size. Every table starts with the column `table_size`."""
    names, lineup = [player.name for player in experiment.players], experiment.lineup()
    schedules = [Schedule(len(names), size, experiment.games, budget) for size in sizes]
    runner.say("\n".join([f"Comparing {len(names)} strategies.", *map(str, schedules)]))
    tournaments = [Tournament(names, lineup.players, lineup.rules, lineup.seed, each, runner) for each in schedules]
    by_size = [_tables(tournament, experiment.entrant(yardstick)[1]) for tournament in tournaments]
    tables = {
        name: pd.concat([each[name] for each in by_size], keys=sizes, names=["table_size"])
        .reset_index("table_size")
        .reset_index(drop=True)
        for name in by_size[0]
    }
    return tables, {
        "games": sum(sum(tournament.played.values()) for tournament in tournaments),
        "yardstick": yardstick,
        "mixed_tables": [
            {"table_size": each.table_size, "played": each.ranking_fields, "possible": each.all_fields}
            for each in schedules
        ],
    }


def _tables(tournament: Tournament, yardstick: Entrant) -> Tables:
    matrix = play_matrix(tournament)
    tables = {"matrix": matrix_table(tournament, matrix)} | ranking_tables(tournament)
    tables["replies"] = replies_table(tournament, matrix)
    tables |= mix_tables(tournament, first=tournament.names.index(tables["ranking"]["strategy"].iloc[0]))
    return tables | {"speeds": speeds_table(tournament, yardstick)}
