"""What a comparison will play at one table size. Every stage's games are a multiple of those of one matrix cell."""

from dataclasses import dataclass

from gorilla_sim.commands.compare.fields import count_fields

RANKING = 20  # for each strategy, over all its mixed tables
REPLY = 2  # for each best reply, on the fresh seed
PLAY_OFF = 10  # for each strategy, into one pot for the tables that the matrix left open; also the most for a line-up
SEARCH_STEP = 3  # for each strategy, each time that the search for the stable mix lets one more in
REGRET = 8  # for each strategy, against the stable mix
SPEED = 4  # for each strategy, and for each speed of the yardstick

MOST_MIXED = 6  # strategies that the search lets in
FEWEST_FIELDS = 20  # that a sample of mixed tables may have
FEWEST_GAMES = 200  # that are worth setting up a mixed line-up for

# The yardstick's speeds, as logarithms: close together near 1, where most strategies lie, and out to a factor of 3.
LOG_SPEEDS = (-1.1, -0.7, -0.45, -0.28, -0.16, -0.08, -0.03, 0.0, 0.03, 0.08, 0.16, 0.28, 0.45, 0.7, 1.1)


@dataclass(frozen=True)
class Schedule:
    strategies: int
    table_size: int
    games: int  # for each cell of the matrix
    budget: int  # the most mixed line-ups of any one stage

    @property
    def rivals(self) -> int:
        return self.table_size - 1

    def most_fields(self, games: int) -> int:
        """How many fields a stage may play, given the games that it has for each strategy."""
        return min(self.budget // self.strategies, max(games // FEWEST_GAMES, FEWEST_FIELDS))

    @property
    def all_fields(self) -> int:
        return count_fields(self.strategies, self.rivals)

    @property
    def ranking_fields(self) -> int:
        return min(self.all_fields, self.most_fields(RANKING * self.games))

    @property
    def most_mixed(self) -> int:
        """The search needs every field of the strategies that it lets in, so the budget limits their number."""
        sizes = range(1, min(MOST_MIXED, self.strategies) + 1)
        return max(size for size in sizes if count_fields(size, self.rivals) * self.strategies <= self.budget)

    @property
    def most_games(self) -> int:
        """Over all stages, rounded up to two digits. The play-offs and the search often need fewer."""
        each = self.strategies + RANKING + 2 * REPLY + PLAY_OFF + SEARCH_STEP * self.most_mixed + REGRET + SPEED
        # Sharing a stage's games among its fields can add up to two for each.
        rounding = 2 * self.ranking_fields + 3 * count_fields(self.most_mixed, self.rivals)
        games = (each * self.strategies + SPEED * len(LOG_SPEEDS)) * self.games + rounding * self.strategies
        step: int = 10 ** (len(str(games)) - 2)
        return -(-games // step) * step

    def __str__(self) -> str:
        count, played, possible = self.strategies, self.ranking_fields, self.all_fields
        mixed = f"all {possible * count:,} mixed line-ups"
        if played < possible:
            mixed = f"a sample of {played * count:,} of the {possible * count:,} mixed line-ups"
        return (
            f"Tables of {self.table_size}: {count * count:,} line-ups for the matrix, {self.games:,} games each; "
            f"{mixed} for the ranking, {RANKING * self.games:,} games a strategy; "
            f"then best replies, the stable mix and hand speeds. At most {self.most_games:,} games."
        )
