"""What the tables need to know of an experiment. It is read from the stored form, so no strategy is loaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Setting:
    experiment: Mapping[str, Any]  # an Experiment.to_dict()

    def each_player(self, key: str) -> list[Any]:
        return [player[key] for player in self.experiment["players"]]

    @property
    def names(self) -> list[str]:
        return self.each_player("name")

    @property
    def rules(self) -> Mapping[str, Any]:
        rules: Mapping[str, Any] = self.experiment["rules"]
        return rules

    @property
    def most_rounds(self) -> int:
        """A round that is followed by another has used up a gorilla."""
        return int(self.rules["deck"]["gorilla"])

    @property
    def all_points(self) -> int:
        """What the whole deck is worth."""
        deck = self.rules["deck"]
        return int(sum(deck.values()) + deck["gorilla"] * (self.rules["gorilla_points"] - 1))

    @property
    def best_card(self) -> int:
        """The most that one card is worth."""
        return max(int(self.rules["gorilla_points"]), 1)
