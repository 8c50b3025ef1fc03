"""Compares strategies at tables of each other."""

from collections.abc import Iterable, Mapping

from gorilla_sim.commands.base.arguments import MAX_LISTED, listed_players, nothing_to_resume
from gorilla_sim.commands.base.session import Session
from gorilla_sim.commands.base.stored import Place, resumed_run
from gorilla_sim.commands.compare.contest import Contest
from gorilla_sim.commands.compare.plan import Plan
from gorilla_sim.commands.compare.request import read_comparison
from gorilla_sim.commands.compare.tables import compare_tables
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.store.results import Results

# A job's key names its rivals, so these change only which jobs are played, and for how long.
CHANGEABLE = ("experiment.games", "experiment.name", "table_sizes", "budget")


def compare(
    specs: Iterable[AnyPlayer] | None = None,
    *,
    table_size: int | str | Iterable[int] | None = None,
    experiment: Source = None,
    games: int | str | None = None,
    budget: int | str | None = None,
    seed: int | str | None = None,
    set: Mapping[str, object] | None = None,
    out: Place | None = None,
    overwrite: bool = False,
    resume: bool = False,
    trust: bool = False,
    threads: int | None = None,
    cluster: object = None,
    plots: bool = True,
    progress: bool = False,
) -> Results:
    """Tells which strategy is best, and against whom.

    The tables are `matrix`, `ranking`, `differences`, `replies`, `mix`, `regret` and `speeds`.

    Args:
        specs: 2 to 50 specs, strategies or Players. By default, the built-ins and the library.
        table_size: one size or several, from 2 to 8. The default is 4.
        experiment: an Experiment or the path of an experiment file, for its rules, tempos and seed.
        games: for each line-up of the matrix; 40,000 by default. The other stages grow in proportion.
        budget: the most mixed line-ups that a stage plays before it takes a sample instead; 30,000 by default.

    The other options are those of `run`.
    """
    named = listed_players(specs)
    if len(named) > MAX_LISTED:
        raise InputError(f"At most {MAX_LISTED} strategies can be compared at once, and there are more.")
    earlier = resumed_run(out, "compare", resume, named, trust)
    if resume and out and not any((earlier, named, table_size, experiment, games, budget, seed, set)):
        raise nothing_to_resume(out, "give strategies or --table-size")
    numbers = {"table_size": table_size, "games": games, "budget": budget}
    asked = read_comparison(named, experiment, set, seed, numbers, earlier)
    setting, names = asked.setting, [player.name for player in asked.players]
    entrants = [setting.entrant(player)[1] for player in asked.players]
    plans = [Plan(len(names), size, asked.games, asked.budget) for size in asked.table_sizes]
    with Session(
        "compare",
        asked.request(),
        [player.strategy for player in asked.players],
        asked.command(),
        out=out,
        overwrite=overwrite,
        resume=resume,
        threads=threads,
        cluster=cluster,
        plots=plots,
        progress=progress,
        changeable=CHANGEABLE,
    ) as session:
        session.runner.say("\n".join([f"Comparing {len(names)} strategies.", *map(str, plans)]))
        contests = [Contest(names, entrants, setting.rules, setting.seed, plan, session.runner) for plan in plans]
        tables = compare_tables(contests, setting.entrant(asked.yardstick)[1])
        facts = {
            "games": sum(sum(contest.played.values()) for contest in contests),
            "yardstick": asked.yardstick,
            "mixed_tables": [
                {"table_size": plan.table_size, "played": plan.ranking_fields, "possible": plan.all_fields}
                for plan in plans
            ],
        }
        return session.finish(tables, facts)
