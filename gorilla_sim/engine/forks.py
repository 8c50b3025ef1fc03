"""Games that fork at a player's decision, so that what they have in common is played once. See kernel/forks.py.

Luck is a hash, so every line of play is the very game that would have been played from the start with its answers.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gorilla_sim.engine import code, layout, records
from gorilla_sim.engine.machine import refer
from gorilla_sim.engine.play import Outputs, Workspace, prepare, questions_of
from gorilla_sim.engine.records import Keep, Played, Records
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.strategy.contract import Strategy

USUAL_DECISIONS = 8  # room for each hold that could be; a batch that needs more is played again
PATIENCE = 10_000  # games running in which a player is not asked, after which they are taken never to be


def play_candidates(lineup: Lineup, player: int, candidates: Sequence[Strategy], games: range) -> NDArray[np.int16]:
    """The player's 840ths of a win, by candidate and game, were that candidate their strategy."""
    if len(candidates) > layout.MOST_CANDIDATES:
        parts = candidates[: layout.MOST_CANDIDATES], candidates[layout.MOST_CANDIDATES :]
        return np.concatenate([play_candidates(lineup, player, part, games) for part in parts])
    space = Workspace(lineup.playing(candidates[0], player), games)
    wins = np.empty((len(games), len(candidates)), np.int16)
    asked = [questions_of(candidate) for candidate in candidates]
    kinds = [kind for kind, questions in enumerate(zip(*asked, strict=True)) if any(questions)]
    fork = space.fork("candidates", [player], kinds, piled=len(candidates) - 1)
    fork["player"], fork["count"], fork["wins"] = player, len(candidates), space.refer(wins)
    fork["everyone"] = (1 << len(candidates)) - 1
    fork["candidates"]["questions"][: len(candidates)] = [list(map(space.question, each)) for each in asked]
    space.play()
    return wins.T


@dataclass(frozen=True)
class Branches:
    """Some holds, and what calling at each of their decisions leads to."""

    played: Played  # the games as played, with GAMES and ROUNDS
    holds: Records  # HOLD [hold]: those of `played` that were asked for
    situations: NDArray[np.uint32]  # [hold]: bit k is set if situation k was true at the ready moment
    starts: NDArray[np.int64]  # [hold + 1]: the first row of each hold, and the end of the last
    decisions: Records  # DECISION [row], in order of hold and decision
    views: Records  # VIEW [row], if asked for; zeros in a closing row


def branch_holds(
    lineup: Lineup,
    games: range,
    players: Sequence[int],
    guide: Strategy,
    *,
    calls: int = 1,
    most: int | None = None,
    situations: Sequence[Strategy] = (),
    views: bool = False,
) -> Branches:
    """From each ready moment of those players, a line on which they hold, with a branch that calls at each decision.

    The guide's `call` question stands in for theirs on the line, and its thinking is charged. The line ends where the
    guide has said to call `calls` times, or after `most` decisions. A situation is a `call` question, asked for free.
    """
    size, room = len(lineup.players), 1 + len(games) * len(players) * lineup.rules.deck.gorilla * USUAL_DECISIONS
    while True:
        space = Workspace(lineup, games)
        outputs = Outputs(space, Keep.GAMES | Keep.ROUNDS)
        rows, seen = np.zeros(room, records.DECISION), space.views(room if views else 0)
        met = np.zeros(outputs.parts.size, np.uint32)
        asked = np.array([space.question(situation.questions["call"]) for situation in situations], layout.QUESTION)
        fork = space.fork("holds", players, [layout.CALL_QUESTION], piled=2)
        fork["own"][:size] = [space.question(entrant.strategy.questions["call"]) for entrant in lineup.players]
        fork["guide"], fork["calls"], fork["most"] = space.question(guide.questions["call"]), calls, most or 0
        for name, array in {"decisions": rows, "views": seen, "situations": asked, "met": met}.items():
            fork[name] = space.refer(array)
        space.play()
        if fork["rows"] <= room:
            break
        room = int(fork["rows"])

    # The kernel knows a hold by its place in the batch's parts, and adds rows as it comes to them.
    rows, played = rows[: fork["rows"]], outputs.played()
    holds = played.holds.compress(np.isin(played.holds["player"], players))
    places, numbers, order = outputs.places(holds), np.empty(len(met), np.int32), np.empty(len(rows), np.intp)
    numbers[places] = np.arange(len(holds))
    rows["hold"] = numbers.take(rows["hold"])
    starts = np.concatenate([[0], np.bincount(rows["hold"], minlength=len(holds)).cumsum()])
    order[starts.take(rows["hold"]) + rows["decision"]] = np.arange(len(rows))
    rows = rows.take(order)

    same = np.flatnonzero(rows["fate"] == records.AS_PLAYED)
    hold = holds.take(rows["hold"][same])
    result = played.players.take((hold["game"] - games.start) * size + hold["player"])
    rows["fate"][same], rows["score"][same], rows["win"][same] = hold["fate"], result["score"], result["win"]
    if views:
        seen = seen.take(order)
        seen.view(np.uint8).reshape(len(rows), records.VIEW.itemsize)[rows["closing"]] = 0
    return Branches(played, holds, met[places], starts, rows, seen)


def prepare_holds(stand_ins: Iterable[Strategy]) -> None:
    """Loads or compiles all that `branch_holds` and `step_sums` need beyond plain games."""
    prepare([], stand_ins)
    code.fork("holds", "go_on")
    code.fork("holds", "ask")
    code.step_sums()


class StoppedGames:
    """Games that stand at one player's questions, a game to a slot. One thread at a time may use them.

    Of n slots, slot i plays game `firsts[i]` and every n-th after it, but for those in which the player is never asked.
    `views`, `questions` and `numbers` say where each slot stands, and change in place. The questions are 0 for `call`,
    1 for `lay` and 2 for `draw`; the player's own strategy answers those that are not listed.
    """

    def __init__(self, lineup: Lineup, player: int, firsts: NDArray[np.int64], questions: Collection[int]) -> None:
        space, count = Workspace(lineup, range(0)), len(firsts)
        self._space = space
        self._slots, self._ended = np.zeros(count, layout.SLOT), np.zeros(count, records.ENDED)
        self.views, self.questions, self.numbers = space.views(count), self._slots["question"], self._slots["number"]
        fork = self._fork = space.fork("stops", [player], questions, slots=count)
        fork["player"], fork["patience"], self._slots["unasked"] = player, PATIENCE, 1
        fork["slots"], fork["ended"], fork["views"] = map(space.refer, (self._slots, self._ended, self.views))
        self.numbers[:], fork["waiting"] = firsts, count
        self._play()

    def go_on(self, answers: ArrayLike, resting: ArrayLike = False) -> Records:
        """Plays every slot but those `resting` to its next question. Gives an ENDED for each, of a game that ended."""
        self._slots["rests"] = resting
        self._slots["answer"], self._fork["waiting"] = answers, len(self._slots)
        self._ended.view(np.uint8).fill(0)
        self._play()
        return self._ended.view(np.uint8).copy().view(records.ENDED)

    def _play(self) -> None:
        if self._space.succeeds():
            return
        if self._slots["unasked"].max() > PATIENCE:
            raise InputError(f"The player was not asked any of those questions in {PATIENCE:,} games running.")
        self._space.explain()


def step_sums(
    values: NDArray[np.int16],
    ends: NDArray[np.int16],
    firsts: NDArray[np.int64],
    sizes: NDArray[np.int64],
    owners: NDArray[np.int64],
    shape: tuple[int, int],
) -> NDArray[np.int64]:
    """By owner, step and measure: the sums over groups of x, of x * x in two parts (see SQUARE_SPLIT) and of x * n.

    The outcome of a hold is a step function of how long it is held: each of its decisions serves a stretch of the holds
    on offer. So is the sum x over the n holds of one game, and so are x * x and x * n. Each is added to the sums only
    where it changes, and a running total over the steps then gives the sums at all of them.

    Args:
        values, ends: by row, each measure's value, and the step at which the next row takes over. A function's last
            row ends at the number of steps.
        firsts: each function's first row, group after group.
        sizes, owners: by group, its number n of functions, whose sum is x, and whose sums it goes to.
        shape: the numbers of owners and of steps.
    """
    changes = np.zeros((*shape, layout.MEASURES, 4), np.int64)
    rows = firsts.astype(np.int64)  # a copy, since each moves on through its function
    arrays = [np.ascontiguousarray(array, np.int16) for array in (values, ends)]
    arrays += [np.ascontiguousarray(array, np.int64) for array in (sizes, owners)]
    functions = np.array((*map(refer, arrays[:2]), refer(rows)), layout.STEP_FUNCTIONS)
    groups, sums = (
        np.array(tuple(map(refer, arrays[2:])), layout.STEP_GROUPS),
        np.array((refer(changes), 0), layout.STEP_SUMS),
    )
    if not code.step_sums().succeeds(functions.ctypes.data, groups.ctypes.data, sums.ctypes.data, shape[1]):
        raise IndexError("the step sums failed a bounds check")
    return changes.cumsum(axis=1)
