"""The rule options."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, ValidationInfo, field_validator

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import Checked, one_of, table_of, within
from gorilla_sim.inputs.typed import parse_count, parse_seconds
from gorilla_sim.model.terms import MAX_GORILLAS

LONGEST_ROUND = 3600

Copies = Annotated[int, within(0, 30, parse_count)]


class Deck(Checked):
    """The copies of each kind of card."""

    left: Copies = 11
    right: Copies = 11
    up: Copies = 11
    down: Copies = 11
    left_right: Copies = 8
    up_down: Copies = 8
    gorilla: Annotated[int, within(1, MAX_GORILLAS, parse_count)] = 5

    @property
    def counts(self) -> tuple[int, ...]:
        """The copies of each kind, in the order of `Card`."""
        return (self.left, self.right, self.up, self.down, self.left_right, self.up_down, self.gorilla)


class Rules(Checked):
    """The rule options, such as `Rules(min_path=2, deck={"gorilla": 6})`. The defaults are the printed game."""

    misplaced: ClassVar[dict[str, str]] = {
        key: f"The number of such cards is a key of the deck: rules.deck.{kind}."
        for kind in Deck.model_fields
        for key in (kind, f"{kind}s")
    }

    deck: Annotated[Deck, table_of(Deck)] = Field(default_factory=Deck)
    gorillas_to_end: Annotated[int, within(1, MAX_GORILLAS, parse_count)] = 4  # or all, if there are fewer
    gorilla_points: Annotated[int, within(0, 100, parse_count)] = 5
    min_path: Annotated[int, within(0, 30, parse_count)] = 1
    floor: Annotated[Literal["shared", "separate"], one_of("shared", "separate")] = "shared"
    spacing: Annotated[int, within(2, 30, parse_count)] = 10
    faulty_gorilla: Annotated[Literal["discarded", "counted", "kept"], one_of("discarded", "counted", "kept")] = (
        "discarded"
    )
    round_limit: Annotated[float, within(1, LONGEST_ROUND, parse_seconds, " seconds")] = 600.0

    @field_validator("gorillas_to_end")
    @classmethod
    def _within_the_deck(cls, wanted: int, info: ValidationInfo) -> int:
        if (deck := info.data.get("deck")) and wanted > deck.gorilla:
            raise InputError(f"{wanted} is more gorillas than the deck has. Choose from 1 to {deck.gorilla}.")
        return wanted

    def model_post_init(self, context: Any, /) -> None:
        # It stays among the keys left out, so that it follows the deck when a key of that is changed.
        self.__dict__["gorillas_to_end"] = min(self.gorillas_to_end, self.deck.gorilla)
