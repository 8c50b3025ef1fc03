"""The rule options. Each is declared here once: its range, its default, and the words that reports use for it."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import OMIT_DEFAULT, Checked, one_of, table_of, within
from gorilla_sim.inputs.typed import parse_count, parse_seconds
from gorilla_sim.model.expressions import BONUS
from gorilla_sim.model.terms import MAX_COPIES, MAX_GORILLAS, MAX_SPACING

LONGEST_ROUND = 3600

Floor = Literal["shared", "separate"]
FaultyGorilla = Literal["discarded", "counted", "kept"]
Copies = Annotated[int, within(0, MAX_COPIES, parse_count)]
Gorillas = Annotated[int, within(1, MAX_GORILLAS, parse_count)]


def _bonus(value: object) -> str | None:
    text = " ".join(str(value).split())
    return None if text.casefold() in ("", "none") else BONUS.check(text)


class Deck(Checked):
    """The copies of each kind of card."""

    left: Copies = Field(default=11, title="Left cards")
    right: Copies = Field(default=11, title="Right cards")
    up: Copies = Field(default=11, title="Up cards")
    down: Copies = Field(default=11, title="Down cards")
    left_right: Copies = Field(default=8, title="Left-right cards")
    up_down: Copies = Field(default=8, title="Up-down cards")
    gorilla: Gorillas = Field(default=5, title="Gorilla cards")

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
    gorillas_to_end: Gorillas = Field(default=4, title="Gorillas caught to end the game")  # or all, if there are fewer
    gorilla_points: Annotated[int, within(0, 100, parse_count)] = Field(default=5, title="Points for a gorilla")
    min_path: Annotated[int, within(0, 30, parse_count)] = Field(default=1, title="Cards to lay before calling")
    floor: Annotated[Floor, one_of(Floor)] = Field(default="shared", title="Floor")
    spacing: Annotated[int, within(2, MAX_SPACING, parse_count)] = Field(default=10, title="Cells between neighbours")
    faulty_gorilla: Annotated[FaultyGorilla, one_of(FaultyGorilla)] = Field(
        default="discarded", title="Gorilla on a faulty path"
    )
    round_limit: Annotated[float, within(1, LONGEST_ROUND, parse_seconds, " seconds")] = Field(
        default=600.0, title="Longest round, in seconds"
    )
    bonus: Annotated[str | None, BeforeValidator(_bonus), OMIT_DEFAULT] = Field(
        default=None, title="Bonus at the end of each round"
    )

    @field_validator("gorillas_to_end")
    @classmethod
    def _within_the_deck(cls, wanted: int, info: ValidationInfo) -> int:
        if (deck := info.data.get("deck")) and wanted > deck.gorilla:
            raise InputError(f"{wanted} is more gorillas than the deck has. Choose from 1 to {deck.gorilla}.")
        return wanted

    def model_post_init(self, context: Any, /) -> None:
        # It stays among the keys left out, so that it follows the deck when a key of that is changed.
        self.__dict__["gorillas_to_end"] = min(self.gorillas_to_end, self.deck.gorilla)
