"""The kernel's stopped games, behind Gymnasium's interface."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from gorilla_sim.engine.forks import StoppedGames
from gorilla_sim.env.observations import FIELDS, observe, space_of
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.limits import MAX_SEED
from gorilla_sim.inputs.checking import check_range
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import parse_count, quoted
from gorilla_sim.model.terms import WHOLE_WIN

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Info = dict[str, Any]


class GorillaEnv(VectorEnv[Floats, ArrayLike, NDArray[Any]]):
    """Made by `make_env`. Sub-environment i plays games i, i + num_envs, i + 2 num_envs and so on."""

    fields = FIELDS

    def __init__(self, experiment: Experiment, player: int, count: int, questions: Collection[int], mode: str) -> None:
        self.num_envs = count
        self.metadata = {"autoreset_mode": AutoresetMode(mode), "render_modes": []}
        self.single_observation_space, self.single_action_space = space_of(experiment.stored()), Discrete(2)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._lineup, self._player, self._questions = experiment.lineup(), player, questions
        self._first_seed = experiment.seed if "seed" in experiment.model_fields_set else None
        self._games: StoppedGames | None = None
        self._resting = np.zeros(count, bool)  # under NextStep, those whose episode has just ended

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """With no seed it takes the experiment's, once, if that was stated; or else draws one, which `info` gives."""
        if options and (options.keys() != {"reset_mask"} or not np.all(options["reset_mask"])):
            raise InputError(
                f"options: reset takes none, and starts all the games afresh. Leave out {quoted(options)}."
            )
        seed = self._first_seed if seed is None else _checked_seed(seed)
        super().reset(seed=seed)
        seed = int(self.np_random.integers(MAX_SEED)) if seed is None else seed
        self._first_seed = self._games = None
        self._games = StoppedGames(replace(self._lineup, seed=seed), self._player, self.num_envs, self._questions)
        self._resting[:] = False
        everyone = np.ones(self.num_envs, bool)
        info = _masked(everyone, game=self._games.numbers.copy(), seed=np.full(self.num_envs, seed))
        return observe(self._games), info

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Mask, Mask, Info]:
        """Answers every game's question, and plays each to its next."""
        if (games := self._games) is None:
            raise ResetNeeded("Call reset() first.")
        answers, before, numbers = self._checked(actions), observe(games), games.numbers.copy()
        self._games = None  # if a rival's strategy fails, the games are left in mid-step
        ended = games.go_on(answers, self._resting)
        self._games, over = games, ended["ended"].copy()

        observations = observe(games)
        final = _masked(over, game=np.where(over, ended["game"], -1), score=ended["score"].astype(np.int64))
        info = _masked(over, final_info=final)
        if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
            numbers[over] = games.numbers[over]
            info |= _masked(over, final_obs=before)  # a game that is over has no view, so its last one stands
        else:
            observations[over], self._resting[:] = before[over], over
        info |= _masked(np.ones(self.num_envs, bool), game=numbers)
        return observations, ended["win"] / WHOLE_WIN, over, np.zeros(self.num_envs, bool), info

    def close_extras(self, **_: Any) -> None:
        self._games = None

    def _checked(self, actions: ArrayLike) -> Mask:
        wanted = f"step takes {self.num_envs:,} answers, each 0 or 1, in an array of shape ({self.num_envs},)"
        try:
            answers = np.asarray(actions)
        except ValueError:
            raise InputError(f"{wanted}, not rows of unequal length.") from None
        if answers.shape != (self.num_envs,) or answers.dtype.kind not in "biuf":
            raise InputError(f"{wanted}, not one of shape {answers.shape} and type {answers.dtype}.")
        if len(wrong := np.flatnonzero((answers != 0) & (answers != 1))):
            raise InputError(f"{wanted}, and answer {wrong[0]} is {answers[wrong[0]]}.")
        return answers.astype(bool)


def _checked_seed(seed: object) -> int:
    mistakes = Mistakes()
    with mistakes.under("seed"):
        checked = check_range(seed, 0, MAX_SEED, parse_count)
    mistakes.raise_any()
    return checked


def _masked(mask: Mask, **entries: object) -> Info:
    """As Gymnasium has it: under `_NAME`, which sub-environments an entry holds for."""
    return entries | {f"_{name}": mask.copy() for name in entries}
