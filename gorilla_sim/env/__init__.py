"""A Gymnasium environment, in which a learner answers one player's questions."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import notice
from gorilla_sim.inputs.checking import Mistakes, check_range, pick
from gorilla_sim.inputs.typed import parse_count

if TYPE_CHECKING:
    from gymnasium.vector import AutoresetMode

    from gorilla_sim.env.vector_env import GorillaEnv


MAX_ENVS = 2**17
QUESTIONS = ("call", "lay", "draw")  # an observation's `question` is a place in this


def make_env(
    experiment: Source = None,
    *,
    player: str | None = None,
    num_envs: int = 4096,
    questions: Iterable[str] = ("call",),
    autoreset_mode: "AutoresetMode | str" = "SameStep",
) -> "GorillaEnv":
    """A `gymnasium.vector.VectorEnv` of games that each stand at one of `player`'s questions.

    An observation is the player's view and then the question: `env.fields` names the columns. An answer is 1 for yes.
    An episode is one game in which the player is asked, and its one reward is their win share. After `reset(seed=s)`,
    game g is game g of `run` with seed s.

    Args:
        experiment: an Experiment or the path of an experiment file.
        player: the learner's name; by default the first player.
        num_envs: how many games stand at once.
        questions: those of "call", "lay" and "draw" that the learner answers. The player's strategy answers the others.
        autoreset_mode: "SameStep", or "NextStep", which Gymnasium's observation wrappers demand.
    """
    _check_gymnasium()
    from gorilla_sim.env.vector_env import GorillaEnv
    from gorilla_sim.runner.bonus import check_bonuses

    table, mistakes = read_experiment(experiment), Mistakes()
    names = [each.name for each in table.players]
    with mistakes.under("player"):
        seat = 0 if player is None else names.index(pick(player, names, "player"))
        if think := table.lineup().players[seat].tempo.think:
            raise InputError(
                f"{names[seat]} has think = {think:g}, which is charged for what a strategy reads, and an environment "
                "cannot see what a policy reads. Give them a tempo with think = 0."
            )
    with mistakes.under("num_envs"):
        count = check_range(num_envs, 1, MAX_ENVS, parse_count)
    with mistakes.under("questions"):
        listed = list(questions) if isinstance(questions, Iterable) and not isinstance(questions, str) else [questions]
        asked = {QUESTIONS.index(pick(question, QUESTIONS, "question")) for question in listed}
        if not asked:
            raise InputError(f"the list is empty. Choose from: {', '.join(QUESTIONS)}.")
    with mistakes.under("autoreset_mode"):
        mode = pick(getattr(autoreset_mode, "value", autoreset_mode), ("SameStep", "NextStep"), "mode")
    mistakes.raise_any()
    if rare := check_bonuses([table.lineup()]):
        notice(rare)
    return GorillaEnv(table, seat, count, asked, mode)


def _check_gymnasium() -> None:
    """Before 1.4 its `RecordEpisodeStatistics` miscounts episodes that reset in the same step."""
    needs = "make_env needs Gymnasium 1.4 or later"
    try:
        from gymnasium import __version__ as found
    except ImportError as error:
        raise RunError(f"{needs}: install gorilla-sim's `gym` extra. ({error})") from None
    if [int(part) for part in re.findall(r"\d+", found)] < [1, 4]:
        raise RunError(f"{needs}, since {found} counts episodes wrongly. Upgrade it: pip install -U gymnasium")
