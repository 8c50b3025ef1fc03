"""The kernel's stopped games, behind Gymnasium's interface."""

from collections.abc import Collection
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from gorilla_sim.analysis.summary import most_bonus, score_limits
from gorilla_sim.commands.base.request import count_for
from gorilla_sim.engine.forks import StoppedGames
from gorilla_sim.engine.records import VIEW, Records
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment, StoredExperiment
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.inputs.typed import MAX_SEED, quoted
from gorilla_sim.model.terms import MAX_PLAYERS, WHOLE_WIN

FIELDS = (*(VIEW.names or ()), "question")  # of an observation

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Info = dict[str, Any]


def space_of(experiment: StoredExperiment) -> Box:
    """Bounds that every observation keeps under these rules. None is tight enough to have no width."""
    rules, (least, most) = experiment.rules, score_limits(experiment)
    cards = sum(rules.deck.counts)
    lead = most.max() - least.min() + cards + most_bonus(rules)  # `lead_if_called` guesses at hands and at the bonus
    spans = {
        "time held_for": (0, rules.round_limit),
        "laid_since_ready path hand stack rival_hands right_hand longest_rival_path": (0, cards),
        "gorillas round caught unseen_gorillas": (0, rules.deck.gorilla),
        "can_lay rival_calling ends_game chance": (0, 1),
        "players": (0, MAX_PLAYERS),
        "score": (least.min(), most.max() + 1),
        "lead lead_if_called": (-lead, lead),
        "question": (0, 2),
    }
    by_field = {name: span for names, span in spans.items() for name in names.split()}
    low, high = np.array([by_field[name] for name in FIELDS], float).T
    return Box(low, high, dtype=np.float64)


class _Games(StoppedGames):
    """`seen` has each slot's observation.

    The kernel's memory is full of addresses, so a copy plays each game again, with the answers given so far.
    """

    def __init__(self, lineup: Lineup, player: int, numbers: NDArray[np.int64], questions: Collection[int]) -> None:
        super().__init__(lineup, player, numbers, questions)
        self.seen = self._observe()
        self._table = lineup, player, questions
        self._answers = np.zeros((1, len(numbers)), bool)  # by the question's place in its game, and by slot
        self._answered, self._every_slot = np.zeros(len(numbers), np.intp), np.arange(len(numbers))

    def go_on(self, answers: ArrayLike, resting: ArrayLike = False) -> Records:
        if self._answered.max() == len(self._answers):
            self._answers = np.concatenate([self._answers, self._answers])
        self._answers[self._answered, self._every_slot] = answers
        ended = super().go_on(answers, resting)
        self.seen = self._observe()
        self._answered = np.where(ended["ended"], 0, self._answered + np.logical_not(resting))
        return ended

    def _observe(self) -> Floats:
        observations = np.empty((len(self.views), len(FIELDS)))
        for column, name in enumerate(FIELDS[:-1]):
            observations[:, column] = self.views[name]
        observations[:, -1] = self.questions
        return observations

    def __reduce__(self) -> tuple[Any, ...]:
        lineup, player, questions = self._table
        history = self._answers[: self._answered.max()], self._answered
        return _Games, (lineup, player, self.numbers.copy(), questions), history

    def __setstate__(self, history: tuple[Mask, NDArray[np.intp]]) -> None:
        answers, answered = history
        for place, row in enumerate(answers):
            self.go_on(row, answered <= place)


class GorillaEnv(VectorEnv[Floats, ArrayLike, NDArray[Any]]):
    """Made by `make_env`. Sub-environment i plays games i, i + num_envs, i + 2 num_envs and so on."""

    fields = FIELDS

    def __init__(self, experiment: Experiment, player: int, count: int, questions: Collection[int], mode: str) -> None:
        self.num_envs = count
        self.autoreset_mode = AutoresetMode(mode)  # where Gymnasium's own vector environments have it too
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": []}
        self.single_observation_space, self.single_action_space = space_of(experiment.stored()), Discrete(2)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._lineup, self._player, self._questions = experiment.lineup(), player, questions
        self._first_seed = experiment.seed if "seed" in experiment.model_fields_set else None
        self._games: _Games | None = None
        self._seed = 0  # of the games under way
        self._resting = np.zeros(count, bool)  # under NextStep, those whose episode has just ended

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """With no seed it takes the experiment's, once, if that was stated; or else draws one, which `info` gives."""
        if options and (options.keys() != {"reset_mask"} or not np.all(options["reset_mask"])):
            raise InputError(
                f"options: reset takes none, and starts all the games afresh. Leave out {quoted(options)}."
            )
        seed = self._first_seed if seed is None else count_for("seed", seed, 0, MAX_SEED)
        super().reset(seed=seed)
        seed = int(self.np_random.integers(MAX_SEED)) if seed is None else seed
        self._first_seed = self._games = None
        self._games = _Games(replace(self._lineup, seed=seed), self._player, np.arange(self.num_envs), self._questions)
        self._resting[:] = False
        self._seed = seed
        return self._games.seen.copy(), self._where(self._games.numbers.copy())

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Mask, Mask, Info]:
        """Answers every game's question, and plays each to its next."""
        if (games := self._games) is None:
            raise ResetNeeded("Call reset() first.")
        answers, before, numbers = self._checked(actions), games.seen, games.numbers.copy()
        self._games = None  # if a rival's strategy fails, the games are left in mid-step
        ended = games.go_on(answers, self._resting)
        self._games, over = games, ended["ended"].copy()

        observations = games.seen.copy()
        final = _masked(over, game=np.where(over, ended["game"], -1), score=ended["score"].astype(np.int64))
        info = _masked(over, final_info=final)
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            numbers[over] = games.numbers[over]
            info |= _masked(over, final_obs=before)  # a game that is over has no view, so its last one stands
        else:
            observations[over], self._resting[:] = before[over], over
        info |= self._where(numbers)
        return observations, ended["win"] / WHOLE_WIN, over, np.zeros(self.num_envs, bool), info

    def __copy__(self) -> "GorillaEnv":
        """Two that shared their games would each answer the other's questions."""
        return deepcopy(self)

    def close_extras(self, **_: Any) -> None:
        self._games = None

    def _where(self, games: NDArray[np.int64]) -> Info:
        """The same keys after a reset as after a step, as TorchRL demands."""
        return _masked(np.ones(self.num_envs, bool), game=games, seed=np.full(self.num_envs, self._seed))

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


def _masked(mask: Mask, **entries: object) -> Info:
    """As Gymnasium has it: under `_NAME`, which sub-environments an entry holds for."""
    return entries | {f"_{name}": mask.copy() for name in entries}
