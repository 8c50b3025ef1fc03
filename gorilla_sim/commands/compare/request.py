"""What `compare` was asked: its strategies, rules and sizes, from arguments or from the run that it resumes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gorilla_sim.commands.base.arguments import count_for
from gorilla_sim.commands.base.command_line import (
    setting_words,
    spec_of,
    specs_can_say,
)
from gorilla_sim.commands.base.rivals import OWN_KEYS, TABLE_SIZE, check_keys
from gorilla_sim.commands.base.stored import StoredRun
from gorilla_sim.commands.compare.plan import FEWEST_FIELDS
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.player import Player, player_table
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.experiment.table import build_player, names_of
from gorilla_sim.inputs.mistakes import BadKeys, Mistakes
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.plugins.loading import catalogue, is_file_spec
from gorilla_sim.store.store import reading

GAMES, MAX_GAMES = 40_000, 10**9
BUDGET, MAX_BUDGET = 30_000, 200_000

_STAND_INS = ("instant", "instant")  # an Experiment needs players, though only its rules and tempos are used
_IN_A_SPEC = (("strategy",), ("tempo",))


@dataclass(frozen=True)
class Comparison:
    setting: Experiment  # its rules, tempos and seed
    players: Sequence[Player]  # one for each strategy compared
    table_sizes: Sequence[int]
    games: int
    budget: int

    @property
    def yardstick(self) -> str:
        """`instant`, at the tempo of all the strategies if they share one."""
        tempo, *others = {player.tempo_name for player in self.players}
        return "instant" if others or tempo == DEFAULT_TEMPO else f"instant@{tempo}"

    def request(self) -> dict[str, Any]:
        setting = self.setting.to_dict()
        players = [
            {"name": p.name, "strategy": p.strategy.spec, "label": p.label} | p.model_dump(include={*OWN_KEYS})
            for p in self.players
        ]
        experiment = {key: setting[key] for key in ("name", "seed", "rules", "tempos")}
        experiment |= {"games": self.games, "seating": "shuffled", "players": players}
        return {"experiment": experiment, "table_sizes": list(self.table_sizes), "budget": self.budget}

    def command(self) -> list[str]:
        """The command that plays the same games, needing no experiment file. Empty if only Python can say it."""
        if not specs_can_say(self.players):
            return []
        words = ["gorilla-sim", "compare", *map(_typed, self.players)]
        words += ["--table-size", ",".join(map(str, self.table_sizes)), "--games", str(self.games)]
        words += ["--seed", str(self.setting.seed), *(["--budget", str(self.budget)] if self.budget != BUDGET else [])]
        return words + setting_words(self.setting)


def read_comparison(
    specs: Sequence[AnyPlayer],
    source: Source,
    keys: Mapping[str, object] | None,
    seed: int | str | None,
    numbers: Mapping[str, object],
    earlier: StoredRun | None,
) -> Comparison:
    """`numbers` holds table_size, games and budget. What is not given is as in the `earlier` run, or the default."""
    usual: dict[str, object] = {"table_size": TABLE_SIZE, "games": GAMES, "budget": BUDGET}
    if earlier:
        with reading(earlier.path):
            stored = earlier.request["experiment"]
            usual = {"table_size": earlier.request["table_sizes"], "budget": earlier.request["budget"]}
            usual["games"] = stored["games"]
            if source is None:
                source = Experiment(_STAND_INS, **{key: stored[key] for key in ("name", "seed", "rules", "tempos")})
            if earlier.only_lends(len(stored["players"])):
                specs = earlier.players(stored)
    given = usual | {key: value for key, value in numbers.items() if value is not None}
    check_keys(keys, "compare", "--games or --table-size", fixed=("seating", "games"))
    setting = read_experiment(source, players=_STAND_INS, seed=seed, set=keys)
    setting, players = _seat(specs or list(catalogue(installed=False)), setting)
    return Comparison(
        setting,
        players,
        _table_sizes(given["table_size"]),
        count_for("--games", given["games"], 1, MAX_GAMES),
        count_for("--budget", given["budget"], FEWEST_FIELDS * len(players), MAX_BUDGET),
    )


def _seat(specs: Sequence[AnyPlayer], setting: Experiment) -> tuple[Experiment, list[Player]]:
    """The players, and the setting with any tempo that came with one of them."""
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
    setting = Experiment(_STAND_INS, name=setting.name, seed=setting.seed, rules=setting.rules, tempos=tempos)
    return setting, list(filter(None, players))


def _table_sizes(given: object) -> list[int]:
    sizes = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    checked = sorted({count_for("--table-size", size, MIN_PLAYERS, MAX_PLAYERS) for size in sizes})
    if not checked:
        raise InputError("--table-size: give at least one size, such as 4 or 2,3,4.")
    return checked


def _typed(player: Player) -> str:
    """A strategy without a name was called after what was typed, so typing the same gives it that name again."""
    typed = re.sub(r" #\d+$", "", player.name)
    can_load = player.strategy.origin != "file" or is_file_spec(player.label)
    tempos = [f"@{player.tempo_name}", *[""] * (player.tempo_name == DEFAULT_TEMPO)]
    return typed if can_load and typed in (player.label + tempo for tempo in tempos) else spec_of(player)
