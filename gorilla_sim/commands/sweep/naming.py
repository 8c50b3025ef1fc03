"""Keys and points in the words of the rules table."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from gorilla_sim.experiment.keys import find_player, split_key
from gorilla_sim.experiment.stored import StoredExperiment, StoredPlayer
from gorilla_sim.model.tempo import Tempo
from gorilla_sim.present.wording import code, listed

MOST_NAMED = 5  # points in one sentence


class Naming:
    def __init__(self, keys: Sequence[str], experiment: StoredExperiment) -> None:
        self.headings = {key: _heading(key, experiment) for key in keys}
        # In mid-sentence, where only a player's name keeps its capital.
        self.words = {
            key: (text if split_key(key)[0] == "players" else lower(text)).replace(", in ", " in ")
            for key, text in self.headings.items()
        }

    def spelt_out(self, row: Mapping[Hashable, Any]) -> str:
        """`3 for cards to lay before calling`."""
        return listed(f"{code(spelt(row[key]))} for {words}" for key, words in self.words.items())

    def in_full(self, row: Mapping[Hashable, Any]) -> str:
        """With several keys, this also shows how `short` writes them."""
        return self.spelt_out(row) + f", or {self.short(row)} for short" * (len(self.words) > 1)

    def short(self, row: Mapping[Hashable, Any]) -> str:
        """The values alone: `3`, or `(3, shared)`."""
        values = ", ".join(code(spelt(row[key])) for key in self.words)
        return values if len(self.words) == 1 else f"({values})"

    def some(self, rows: Iterable[Mapping[Hashable, Any]]) -> str:
        points = list(map(self.short, rows))
        return f"the point{'s' * (len(points) > 1)} at {few(points)}"


def few(words: Sequence[object], joiner: str = "and") -> str:
    """A list that is cut short if it is long."""
    shown = words if len(words) <= MOST_NAMED + 1 else [*words[:MOST_NAMED], f"{len(words) - MOST_NAMED:,} more"]
    return listed(map(str, shown), joiner)


def lower(heading: str) -> str:
    return heading[0].lower() + heading[1:]


def spelt(value: object) -> str:
    """A key's value as it would be typed."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _heading(key: str, experiment: StoredExperiment) -> str:
    match split_key(key):
        case "players", name, last:
            title = StoredPlayer.model_fields[last].title if last in StoredPlayer.model_fields else None
            return f"{experiment.names[find_player(name, experiment.names)]}'s {lower(title or last)}"
        case "tempos", name, last if last in Tempo.model_fields:
            return f"{Tempo.model_fields[last].title} of the {name} tempo"
        case path:
            titles = {option.key: option.words for option in experiment.options()}
            return (titles | {"table_size": "Players at the table"}).get(".".join(path), key)
