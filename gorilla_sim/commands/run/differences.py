"""What sets the experiments of a batch apart: in how they are set up, and surely in their figures."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from gorilla_sim.analysis.whole_game import WORDS
from gorilla_sim.commands.run.findings import with_verdicts
from gorilla_sim.experiment.stored import StoredExperiment


class Measure(NamedTuple):
    words: str
    unit: str  # of a change in it
    up: str  # what a rise means, to follow a player's name or "the game"
    down: str


SHARE = "percentage points"
_OF_GAME = {
    "mean_rounds": ("rounds", "has more rounds", "has fewer rounds"),
    "mean_seconds": ("seconds", "lasts longer", "is shorter"),
    "mean_margin": ("points", "is won by more", "is won by less"),
    "comebacks": (SHARE, "has more comebacks", "has fewer comebacks"),
    "win_gap": (SHARE, "is less even", "is more even"),
    "close_games": (SHARE, "is close more often", "is close less often"),
}
MEASURES = {
    "win_rate": Measure("Win rate", SHARE, "wins more often", "wins less often"),
    "mean_score": Measure("Mean score", "points", "scores more", "scores less"),
    "scooped_share": Measure("Holds scooped", SHARE, "is scooped more often", "is scooped less often"),
    **{name: Measure(WORDS[name].heading, *rest) for name, rest in _OF_GAME.items()},
}


def figure_words(measure: str, player: object) -> str:
    words = MEASURES[measure].words
    return f"{player}: {words.lower()}" if isinstance(player, str) else words


def judged_changes(changes: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a change, with a `verdict` that allows for how many each experiment has."""
    return pd.concat(with_verdicts(rows, "change") for _, rows in changes.groupby("experiment", sort=False))


class Difference(NamedTuple):
    words: str
    before: str
    after: str


def differing_keys(before: StoredExperiment, after: StoredExperiment) -> Iterator[Difference]:
    """In the words of the rules table. The keys of a player whom only one of them seats are left out."""
    if before.names != after.names:
        yield Difference("Players", ", ".join(before.names), ", ".join(after.names))
    earlier = {option.key: option.value for option in before.options()}
    for key, words, value in after.options():
        if earlier.get(key, value) != value:
            yield Difference(words, earlier[key], value)


def why_unpaired(before: StoredExperiment, after: StoredExperiment) -> list[str]:
    """What keeps game g of the two from having the same cards, seats and luck. Empty if nothing does."""
    shared = [name for name in before.names if name in after.names]
    reasons = {
        "their seeds differ": before.seed != after.seed,
        "their decks differ": before.rules.deck != after.rules.deck,
        "their tables differ in size": len(before.players) != len(after.players),
        "their seating differs": before.seating != after.seating,
        "they list the players in another order": any(before.names.index(n) != after.names.index(n) for n in shared),
    }
    return [reason for reason, holds in reasons.items() if holds]
