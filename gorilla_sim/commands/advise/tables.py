"""The table of `advise`: every change on the same games, none of which the search for a rule saw."""

from typing import Any

import pandas as pd

from gorilla_sim.commands.advise.changes import changed_lineups, thinking
from gorilla_sim.commands.advise.findings import leaders
from gorilla_sim.commands.solve.rule_search import short_rules
from gorilla_sim.commands.solve.trials import Trials
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.paired import PlayPaired, paired_difference


def advice_tables(
    runner: Runner, lineup: Lineup, names: list[str], games: int
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """`advice` has each player's changes, the best first. The facts have their rule, and which may be best."""
    runner.try_out([PlayPaired([lineup])])
    frames, facts = [], []
    for player, name in enumerate(names):
        # Another number of games may lead to another rule, so both are in the keys.
        trials = Trials(runner, player, games, f"player {player}/{games} games")
        rule = short_rules(trials, thinking(lineup, player), f"Finding a rule for {name}").best
        changes = changed_lineups(lineup, player, names, rule)
        distinct = list(dict.fromkeys([lineup, *changes.values()]))
        places = {change: distinct.index(changed) for change, changed in changes.items()}
        job = Job(f"player {player}/changes/{rule.call_when}", PlayPaired(distinct, player), games)
        (tally,) = runner.play([job], f"Trying each change for {name}")

        gains = paired_difference(tally, list(places.values()), 0).columns("gain")
        frame = pd.DataFrame({"player": name, "change": list(places)} | gains)
        frames.append(frame.sort_values("gain", ascending=False, kind="stable"))
        found = {"call_when": rule.call_when, "sentence": rule.sentence, "counts": rule.counts}
        habit = _habit(lineup.players[player].strategy)
        facts.append({"player": name, "habit": habit, "leaders": leaders(tally, places), "rule": found})
    return {"advice": pd.concat(frames, ignore_index=True)}, {"advice": facts}


def _habit(strategy: Strategy) -> str:
    if strategy == instant:
        return "calls_at_once"
    return "holds_back" if strategy.lay_question or strategy.draw_question else "holds"
