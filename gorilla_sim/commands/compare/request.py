"""What `compare` was asked: its strategies, rules and sizes."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import PlainSerializer

from gorilla_sim.commands.base.arguments import MAX_LISTED, Count, Keys, count_for
from gorilla_sim.commands.base.request import Arguments, MayChange, Stored, TableRequest
from gorilla_sim.commands.base.rivals import TABLE_SIZE, read_setting, setting_of
from gorilla_sim.commands.compare.schedule import FEWEST_FIELDS
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.player import player_table
from gorilla_sim.experiment.reading import Source
from gorilla_sim.experiment.roster import build_player, names_of
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.mistakes import BadKeys, Mistakes
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.plugins.loading import catalogue

if TYPE_CHECKING:
    from gorilla_sim.commands.base.session import Measured, Session

GAMES, MAX_GAMES = 40_000, 10**9
BUDGET, MAX_BUDGET = 30_000, 200_000

_WITHOUT_RISK = PlainSerializer(lambda table: {key: value for key, value in table.to_dict().items() if key != "risk"})
_IN_A_SPEC = (("strategy",), ("tempo",))


class CompareRequest(TableRequest):
    """The experiment has a player for each strategy, and its games are those of each cell of the matrix."""

    kind, positional, seats = "compare", "specs", ("specs",)

    experiment: Annotated[Stored, _WITHOUT_RISK, MayChange("games", "name")]
    # A job's key names its rivals, so these change only which jobs are played.
    table_sizes: Annotated[list[int], MayChange()]
    budget: Annotated[int, MayChange()]

    @classmethod
    def read(
        cls,
        specs: Sequence[AnyPlayer] = (),
        table_size: object = TABLE_SIZE,
        experiment: Source = None,
        games: Count = GAMES,
        budget: Count = BUDGET,
        seed: Count = None,
        set: Keys = None,
    ) -> "CompareRequest":
        if len(specs) > MAX_LISTED:
            raise InputError(f"At most {MAX_LISTED} strategies can be compared at once, and there are more.")
        games = count_for("games", games, 1, MAX_GAMES)
        example = either("`compare Mum=instant Ann=closer@child`", 'compare(["Mum=instant", "Ann=closer@child"])')
        to_seat = f"To compare its players, name each, as in {example}."
        setting = read_setting(experiment, games, seed, set, fixed=("seating", "games"), to_seat=to_seat)
        table = _seat(specs or list(catalogue(installed=False)), setting)
        budget = count_for("budget", budget, FEWEST_FIELDS * len(table.players), MAX_BUDGET)
        return cls.about(table, table_sizes=_table_sizes(table_size), budget=budget)

    def arguments(self) -> Arguments:
        return {
            "specs": list(self.experiment.players),
            "table_size": ",".join(map(str, self.table_sizes)),
            "games": self.experiment.games,
            "budget": self.budget,
            "experiment": setting_of(self.experiment, "seating", "games"),
        }

    @property
    def yardstick(self) -> str:
        """`instant`, at the tempo of all the strategies if they share one."""
        tempo, *others = {player.tempo for player in self.experiment.players}
        return "instant" if others or tempo == DEFAULT_TEMPO else f"instant@{tempo}"

    def play(self, session: "Session") -> "Measured":
        from gorilla_sim.commands.compare.tables import compare_tables  # SciPy is slow to import

        return compare_tables(session.runner, self.playable, self.table_sizes, self.budget, self.yardstick)


def _seat(specs: Sequence[AnyPlayer], setting: Experiment) -> Experiment:
    """The setting with a player for each strategy, more than fit at any table, and with their tempos."""
    mistakes, tempos = Mistakes(), dict(setting.tempos)
    tables: list[dict[str, Any] | None] = [None] * len(specs)
    for index, spec in enumerate(specs):
        with mistakes.under(quoted(spec)):
            tables[index] = player_table(spec, mistakes)
    names = names_of(tables)
    players = [
        build_player(table | {"name": table.get("name") or name}, tempos, (quoted(spec),), mistakes)
        for spec, name, table in zip(specs, names, tables, strict=True)
        if table is not None
    ]
    if mistakes:
        # A spec is one word to its user, who never typed its `strategy` or `tempo` key.
        raise BadKeys(m._replace(origin=m.key[0], key=() if m.key[1:] in _IN_A_SPEC else m.key[1:]) for m in mistakes)
    if len(players) < 2:
        raise InputError("A comparison needs two strategies or more. Add another, such as instant.")
    for index, name in enumerate(names):
        if fold_key(name) in map(fold_key, names[:index]):
            raise InputError(f"Two strategies are called {quoted(name)}. Names must differ in more than letter case.")
    seated = {"players": tuple(filter(None, players)), "tempos": tempos, "seating": "shuffled"}
    return setting.model_copy(update=seated)


def _table_sizes(given: object) -> list[int]:
    sizes = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    checked = sorted({count_for("table_size", size, MIN_PLAYERS, MAX_PLAYERS) for size in sizes})
    if not checked:
        raise InputError(f"{option('table_size')}: give at least one size, such as 4 or 2,3,4.")
    return checked
