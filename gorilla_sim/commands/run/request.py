"""What `run` was asked to play: experiments from objects, files or stored runs, with the flags on top."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gorilla_sim.commands.base.arguments import count_for, under_flag
from gorilla_sim.commands.base.command_line import (
    each_flag,
    set_words,
)
from gorilla_sim.commands.base.stored import Place, StoredRun, as_path
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.limits import KEEPS, MAX_GAMES, check_precision
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.store.folder import folder_name
from gorilla_sim.store.info import INFO
from gorilla_sim.store.store import reading


@dataclass(frozen=True)
class Flags:
    players: Sequence[AnyPlayer]
    games: int | str | None
    seed: int | str | None
    set: Mapping[str, object] | None
    risk_games: int | str | None
    keep: str | None
    precision: float | str | None
    trust: bool

    def words(self) -> list[str]:
        """The flags as they would be typed."""
        words = [*each_flag("--player", self.players), *set_words(self.set or {})]
        for name in ("games", "seed", "risk_games", "keep", "precision"):
            if (value := getattr(self, name)) is not None:
                words += [f"--{name.replace('_', '-')}", str(value)]
        return words


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    keep: str
    precision: float | None
    stored: StoredRun | None = None

    @property
    def request(self) -> dict[str, Any]:
        return {"experiment": self.experiment.to_dict(), "keep": self.keep, "precision": self.precision}

    @property
    def strategies(self) -> list[Strategy]:
        return [player.strategy for player in self.experiment.players]


def plans_of(source: Source, flags: Flags, earlier: Mapping[str, Any]) -> dict[str, Plan]:
    """The plan of one source, or those of a stored batch. `earlier` is the request that is being resumed, if any."""
    if isinstance(source, str | os.PathLike) and _is_stored(as_path(source, "The experiment")):
        return stored_plans(StoredRun(source, flags.players, flags.trust), flags)
    plan = _plan(source, flags.players, flags, earlier)
    return {plan.experiment.name: plan}


def stored_plans(stored: StoredRun, flags: Flags) -> dict[str, Plan]:
    if stored.info["kind"] not in ("run", "batch"):
        raise InputError(
            f"{stored.path} was made by `{stored.info['kind']}`, not `run`. Its run.json gives the command."
        )
    plans = {}
    with reading(stored.path):
        for name, request in stored.request.get("runs", {"": stored.request}).items():
            experiment = stored.experiment(request["experiment"])
            players = () if stored.only_lends(len(experiment.players)) else flags.players
            plans[name or experiment.name] = _plan(experiment, players, flags, request, stored)
    return plans


def batch_of(sources: Sequence[Source], flags: Flags, earlier: Mapping[str, Any]) -> dict[str, Plan]:
    """The plans by the names of their subfolders. The mistakes of all the sources are reported together."""
    if not sources:
        raise InputError("The list of experiments is empty. Give at least one.")
    resumed: Mapping[str, Any] = next(iter(earlier.get("runs", {}).values()), {})
    plans: dict[str, Plan] = {}
    mistakes = []
    for source in sources:
        try:
            for name, plan in plans_of(source, flags, resumed).items():
                plans[_unused(folder_name(name), plans)] = plan
        except InputError as error:
            mistakes.append(error)
    if len(mistakes) > 1:
        raise InputError("\n".join(dict.fromkeys(map(str, mistakes))))
    if mistakes:
        raise mistakes[0]
    return plans


def command_for(sources: Sequence[Source], flags: Flags, plans: Sequence[Plan], out: Place | None) -> list[str]:
    """A command that plays the same games: what was typed if it could have been, or else by the run's `run.json`."""
    files = [source for source in sources if source is not None]
    typed = all(isinstance(word, str | os.PathLike) for word in (*files, *flags.players))
    if typed and not any(plan.stored for plan in plans):
        return ["gorilla-sim", "run", *map(str, files), *flags.words()]
    return stored_command(plans, out)


def stored_command(plans: Sequence[Plan], out: Place | None) -> list[str]:
    """Empty if only Python can say it."""
    origins = {strategy.origin for plan in plans for strategy in plan.strategies}
    command = ["gorilla-sim", "run", str(Path(out or "DIR", INFO)), *["--trust"] * ("file" in origins)]
    return [] if "python" in origins else command


def _plan(
    source: Source,
    players: Sequence[AnyPlayer],
    flags: Flags,
    earlier: Mapping[str, Any],
    stored: StoredRun | None = None,
) -> Plan:
    keys = flags.set
    if flags.risk_games is not None and isinstance(keys, Mapping | None):
        keys = {**(keys or {}), "risk.games": count_for("--risk-games", flags.risk_games, 0, MAX_GAMES)}
    experiment = read_experiment(source, players=players, games=flags.games, seed=flags.seed, set=keys)
    keep = earlier.get("keep", "games") if flags.keep is None else flags.keep
    precision = earlier.get("precision") if flags.precision is None else flags.precision
    with under_flag("--precision"):
        precision = None if precision is None else check_precision(precision)
    return Plan(experiment, _check_keep(keep), precision, stored)


def _is_stored(path: Path) -> bool:
    return path.suffix.lower() == ".json" or os.path.isfile(path / INFO)  # noqa: PTH113, as Path's own can raise


def _unused(name: str, taken: Mapping[str, object]) -> str:
    # Some file systems ignore letter case, and a batch's own folder must not seem to hold tables.
    folded = {"tables", "games", "rounds", "holds", *map(fold_key, taken)}
    numbered = (f"{name[:45].rstrip('-')}-{number}" for number in range(2, len(folded) + 3))
    return next(new for new in (name, *numbered) if fold_key(new) not in folded)


def _check_keep(keep: object) -> str:
    if fold_key(str(keep)) not in KEEPS:
        raise InputError(f"--keep: {quoted(keep)} is not a choice. {suggest(str(keep), KEEPS)}")
    return fold_key(str(keep))
