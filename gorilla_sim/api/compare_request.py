"""What `compare` was asked: its strategies, rules and sizes, from arguments or from the run that it resumes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from gorilla_sim.analysis.compare_plan import FEWEST_FIELDS
from gorilla_sim.api.stored import StoredRun
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.keys import split_key
from gorilla_sim.experiment.player import Player, player_table
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.experiment.table import build_player, names_of
from gorilla_sim.model.checking import check_range
from gorilla_sim.model.mistakes import Mistakes
from gorilla_sim.model.tempo import DEFAULT_TEMPO, TEMPOS
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.model.typed import fold_key, parse_count, quoted
from gorilla_sim.plugins.loading import catalogue, is_file_spec
from gorilla_sim.store.provenance import OWN_CODE
from gorilla_sim.store.store import reading

GAMES, MAX_GAMES = 40_000, 10**9
BUDGET, MAX_BUDGET = 30_000, 200_000
TABLE_SIZE = 4
MAX_STRATEGIES = 50

_STAND_INS = ("instant", "instant")  # an Experiment needs players, though only its rules and tempos are used
_OWN_KEYS = ("tempo", "speed", "head_start", "start_delay")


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
            {"name": p.name, "strategy": p.strategy.spec, "label": p.label} | p.model_dump(include={*_OWN_KEYS})
            for p in self.players
        ]
        experiment = {key: setting[key] for key in ("name", "seed", "rules", "tempos")}
        experiment |= {"games": self.games, "seating": "shuffled", "players": players}
        return {"experiment": experiment, "table_sizes": list(self.table_sizes), "budget": self.budget}

    def command(self) -> list[str]:
        """The command that plays the same games, needing no experiment file. Empty if only Python can say it."""
        if any(
            p.strategy.origin == "python" or (p.speed, p.head_start, p.start_delay) != (1, 0, 0) for p in self.players
        ):
            return []
        words = ["gorilla-sim", "compare", *map(_typed, self.players)]
        words += ["--table-size", ",".join(map(str, self.table_sizes)), "--games", str(self.games)]
        words += ["--seed", str(self.setting.seed), *(["--budget", str(self.budget)] if self.budget != BUDGET else [])]
        now, usual = _flat_keys(self.setting), _flat_keys(Experiment(_STAND_INS))
        changed: dict[str, object] = {
            f"tempos.{name}.like": DEFAULT_TEMPO for name in self.setting.tempos if name not in TEMPOS
        }
        changed |= {key: value for key, value in now.items() if value != usual.get(key)}
        if "rules.deck.gorilla" in changed:  # its default follows the deck
            changed["rules.gorillas_to_end"] = now["rules.gorillas_to_end"]
        return words + [word for key, value in changed.items() for word in ("--set", f"{key}={value}")]


def listed_specs(specs: Any) -> list[AnyPlayer]:
    if specs is None:
        return []
    if isinstance(specs, str | Mapping | Player) or not isinstance(specs, Iterable):
        specs = [specs]
    listed: list[Any] = list(islice(specs, MAX_STRATEGIES + 1))
    if len(listed) > MAX_STRATEGIES:
        raise InputError(f"At most {MAX_STRATEGIES} strategies can be compared at once, and there are more.")
    return listed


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
            if _only_lends(earlier):
                specs = _stored_players(earlier)
    given = usual | {key: value for key, value in numbers.items() if value is not None}
    _check_keys(keys)
    setting = read_experiment(source, players=_STAND_INS, seed=seed, set=keys)
    setting, players = _seat(specs or list(catalogue(installed=False)), setting)
    return Comparison(
        setting,
        players,
        _table_sizes(given["table_size"]),
        _count("--games", given["games"], 1, MAX_GAMES),
        _count("--budget", given["budget"], FEWEST_FIELDS * len(players), MAX_BUDGET),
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
    mistakes.raise_any()
    if len(players) < 2:
        raise InputError("A comparison needs two strategies or more. Add another, such as instant.")
    for index, name in enumerate(names):
        if fold_key(name) in map(fold_key, names[:index]):
            raise InputError(f"Two strategies are called {quoted(name)}. Names must differ in more than letter case.")
    setting = Experiment(_STAND_INS, name=setting.name, seed=setting.seed, rules=setting.rules, tempos=tempos)
    return setting, list(filter(None, players))


def _only_lends(earlier: StoredRun) -> bool:
    """Whether the specs, if there are any, only name the run's own strategy files again."""
    records = earlier.info["strategies"]
    own = {record["name"] for record in records if record["origin"] in OWN_CODE}
    return len(earlier.named) < len(records) and all(strategy.name in own for strategy in earlier.named)


def _stored_players(earlier: StoredRun) -> list[AnyPlayer]:
    players = earlier.request["experiment"]["players"]
    specs = [player["strategy"] for player in players]
    return [
        {key: player[key] for key in ("name", "label", *_OWN_KEYS)}
        | {"strategy": earlier.strategy(spec, specs[:index].count(spec))}
        for index, (player, spec) in enumerate(zip(players, specs, strict=True))
    ]


def _check_keys(keys: object) -> None:
    for key in keys if isinstance(keys, Mapping) else ():
        if split_key(str(key))[0] in ("players", "risk", "seating", "games", "table_size"):
            raise InputError(
                f"--set: {quoted(key)} has no part in a comparison, which seats its own tables. "
                "Set rules.KEY or tempos.NAME.KEY, or use --games or --table-size."
            )


def _table_sizes(given: object) -> list[int]:
    sizes = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    checked = sorted({_count("--table-size", size, MIN_PLAYERS, MAX_PLAYERS) for size in sizes})
    if not checked:
        raise InputError("--table-size: give at least one size, such as 4 or 2,3,4.")
    return checked


def _count(flag: str, value: object, low: int, high: int) -> int:
    try:
        return check_range(value, low, high, parse_count)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def _typed(player: Player) -> str:
    by_path = player.strategy.origin == "file" and not is_file_spec(player.label)
    spec = player.strategy.spec if by_path else player.label
    if player.tempo != DEFAULT_TEMPO or player.name.endswith(f"@{DEFAULT_TEMPO}"):
        spec += f"@{player.tempo_name}"
    unnamed = player.name.startswith(spec) and player.name.removeprefix(spec)[:2] in ("", " #")
    return spec if unnamed or any(mark in player.name for mark in ":/\\=") else f"{player.name}={spec}"


def _flat_keys(setting: Experiment) -> dict[str, object]:
    data = setting.to_dict()
    rules = dict(data["rules"])
    keys = {f"rules.deck.{kind}": count for kind, count in rules.pop("deck").items()}
    keys |= {f"rules.{key}": value for key, value in rules.items()}
    return keys | {
        f"tempos.{name}.{key}": value for name, tempo in data["tempos"].items() for key, value in tempo.items()
    }
