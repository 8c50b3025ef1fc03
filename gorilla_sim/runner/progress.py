"""How a run tells what it is doing."""

from typing import Protocol


class Progress(Protocol):
    def say(self, text: str) -> None:
        """A message of one line."""

    def start(self, label: str, total: int, done: int) -> None:
        """A stage of `total` games begins, of which `done` were played before."""

    def advance(self, games: int) -> None:
        """So many more games have been played."""

    def finish(self) -> None:
        """The stage is over, whether or not it reached its total."""


class Silent:
    """Tells nothing."""

    def say(self, text: str) -> None:
        pass

    def start(self, label: str, total: int, done: int) -> None:
        pass

    def advance(self, games: int) -> None:
        pass

    def finish(self) -> None:
        pass
