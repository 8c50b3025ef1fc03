"""The engine's front door. Everything here is thread-safe, and the games are played without the GIL."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from ctypes import c_uint64
from functools import cached_property, lru_cache, partial
from math import factorial
from time import perf_counter
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import code, layout, luck, records
from gorilla_sim.engine.layout import ALL_FREE, floor_plan
from gorilla_sim.engine.machine import GAMES, PIECE, Native, aligned, refer
from gorilla_sim.engine.records import Keep, Played, Records, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import MAX_PLAYERS, WHOLE_WIN
from gorilla_sim.strategy.contract import Strategy, instant
from gorilla_sim.strategy.question import Question, bonus
from gorilla_sim.strategy.rewriting import Obstacle

TIMING_SECONDS = 0.002


def prepare(
    lineups: Iterable[Lineup],
    stand_ins: Iterable[Strategy] = (),
    on_compile: Callable[[str], None] | None = None,
    views: bool = False,
) -> list[tuple[Strategy, Obstacle]]:
    """Load or compile all that these need, and what records `views` if they are wanted.

    `on_compile` hears the name of each thing before it is compiled. Gives the strategies that run as Python, with why.
    """
    lineups, tell, in_python = list(lineups), on_compile or (lambda _: None), []
    for strategy in (*(entrant.strategy for lineup in lineups for entrant in lineup.players), *stand_ins):
        for question in strategy.questions.values():
            if isinstance(obstacle := code.question(question, partial(tell, strategy.name)), Obstacle):
                _ = question.trial
                in_python.append((strategy, obstacle))
    for size in sorted({len(lineup.players) for lineup in lineups}):  # last, so a faulty strategy is shown sooner
        code.kernel(size, partial(tell, f"the engine for {size} players"))
    for lineup in lineups:
        if lineup.rules.bonus:
            code.bonus(bonus(lineup.rules.bonus), len(lineup.players), partial(tell, "the bonus"))
    if views:
        code.view_recorder(partial(tell, "the recorder of views"))
    if in_python:
        code.view_lister(partial(tell, "the way to Python"))
    return in_python


def slowdown(lineup: Lineup, strategy: Strategy) -> float:
    """How many times as long the games take with that strategy in one place, against `instant` in all."""
    compiled = lineup.playing(instant, *range(len(lineup.players)))

    def seconds(table: Lineup, games: int) -> float:
        space, start = Workspace(table, range(games)), perf_counter()
        space.play()
        return perf_counter() - start

    def seconds_a_game(table: Lineup) -> float:
        """The best of a few tries, since other work on the machine can only add to it."""
        games = 2
        while min(tries := [seconds(table, games) for _ in range(3)]) < TIMING_SECONDS:
            games *= 4
        return min(tries) / games

    return seconds_a_game(compiled.playing(strategy, 0)) / seconds_a_game(compiled)


def play(lineup: Lineup, games: range, keep: Keep) -> Played:
    """Play the games of those consecutive numbers."""
    space = Workspace(lineup, games)
    outputs = Outputs(space, keep)
    space.play()
    return outputs.played()


Span = tuple[int, int]


def questions_of(strategy: Strategy) -> tuple[Question | None, ...]:
    """In the kernel's order."""
    return tuple(map(strategy.questions.get, ("call", "lay", "draw")))


class Workspace:
    """The kernel's three structs. It keeps alive every array and function that they refer to."""

    def __init__(self, lineup: Lineup, games: range) -> None:
        self.lineup, self.games = lineup, games
        self._arrays: list[NDArray[Any]] = []
        self._code: list[Native] = []
        self._questions: list[code.InPython] = []
        setup, state, batch = (aligned(1, dtype) for dtype in (layout.SETUP, layout.STATE, layout.BATCH))
        self._addresses = refer(setup)[0], refer(state)[0], refer(batch)[0]
        self._setup, self._state, self.batch = setup[0], state[0], batch[0]
        self.batch["first_game"], self.batch["size"] = games.start, len(games)
        self._counted = c_uint64.from_address(refer(state["counted"])[0])
        self._state["places"] = range(layout.NOTES.shape[0])
        self._write_rules()
        self._write_entrants()
        self._lay_floor()

    def refer(self, array: NDArray[Any]) -> Span:
        """The value of a field that refers to the array."""
        self._arrays.append(array)
        return refer(array)

    def address(self, function: Native) -> int:
        """The value of a field that refers to the function."""
        self._code.append(function)
        return function.address

    def question(self, question: Question | None) -> tuple[int, Span]:
        """The value of a QUESTION."""
        if question is None:
            return 0, (0, 0)
        compiled = code.question(question)
        in_python = code.InPython(question, self._counted, isinstance(compiled, Native))
        self._questions.append(in_python)  # its question owns the arrays that the values point to
        pointer = self.address(in_python.pointer())
        if not isinstance(compiled, Native):
            return pointer, (0, 0)
        return self.address(compiled), self.refer(np.array([question.packed.ctypes.data, pointer], np.uint64))

    def views(self, count: int) -> records.Records:
        """Room for the kernel to record so many views."""
        if count:
            self._setup["view_recorder"] = self.address(code.view_recorder())
        return np.empty(count, records.VIEW)

    def fork(self, name: str, players: Iterable[int], kinds: Iterable[int], *, piled: int = 0, slots: int = 0) -> Any:
        """Has that fork take those questions of those players. Returns its struct, to be filled in.

        There is room for `piled` copies on each lane's pile, or else for `slots` in all.
        """
        fork, slots = aligned(1, layout.FORKS[name]), slots or piled * GAMES
        self.batch["go_on"] = self.address(code.fork(name, "go_on")), self.refer(fork)
        places = np.ix_(list(players), list(kinds))
        self._setup["entrants"]["questions"][places] = self.address(code.fork(name, "ask")), refer(fork)
        self._state["copies"] = self.refer(aligned(slots, layout.COPY))
        floors = aligned(slots * int(self._setup["pieces"]["length"]) * PIECE, np.uint8)
        self._state["copied_floors"] = self.refer(floors)
        return fork[0]

    def play(self) -> None:
        if not self.succeeds():
            self.explain()

    def succeeds(self) -> bool:
        """Runs the kernel. False if it failed."""
        asked = self._setup["entrants"]["questions"]["address"].any(axis=0)
        self._setup["asks_lay"], self._setup["asks_draw"] = asked[[layout.LAY_QUESTION, layout.DRAW_QUESTION]]
        kernel = code.kernel(len(self.lineup.players))
        trials = [each.question.trial for each in self._questions if not each.is_compiled]
        with code.playing_in_python() if trials else nullcontext():
            succeeded = kernel.succeeds(*self._addresses, 0)
            for trial in trials:
                trial.check()
        return succeeded

    def explain(self) -> NoReturn:
        """Raises what made the kernel fail."""
        errors = (each.error for each in self._questions if each.error)
        raise next(errors, IndexError("the kernel failed a bounds check"))

    def _write_rules(self) -> None:
        setup, lineup, rules = self._setup, self.lineup, self.lineup.rules
        setup["seed"], setup["players"] = lineup.seed, len(lineup.players)
        setup["orders"] = self.refer(orders(len(lineup.players)))
        setup["seatings"] = self.refer(seatings(len(lineup.players), lineup.seating == "shuffled", lineup.on_right))
        setup["chances"] = luck.CALL_CHANCE, luck.LAY_CHANCE, luck.DRAW_CHANCE
        setup["shares"][1:] = WHOLE_WIN // np.arange(1, MAX_PLAYERS + 1)
        setup["deck"], setup["cards"] = rules.deck.counts, sum(rules.deck.counts)
        setup["gorillas_to_end"] = rules.gorillas_to_end
        setup["gorilla_points"], setup["min_path"] = rules.gorilla_points, rules.min_path
        setup["round_limit"] = luck.milliseconds(rules.round_limit)
        setup["faulty_gorilla_scores"] = rules.faulty_gorilla == "kept"
        setup["faulty_gorilla_is_caught"] = rules.faulty_gorilla != "discarded"
        if rules.bonus:
            setup["bonus"]["address"] = self.address(code.bonus(bonus(rules.bonus), len(lineup.players)))

    def _write_entrants(self) -> None:
        setup, entrants = self._setup, self.lineup.players
        paces = list(dict.fromkeys((entrant.tempo, entrant.speed) for entrant in entrants))
        setup["durations"] = self.refer(np.array([luck.durations(*pace) for pace in paces], np.uint32))
        setup["numbers"], setup["head_starts"] = range(MAX_PLAYERS), layout.NO_SCORE
        for number, entrant in enumerate(entrants):
            setup["entrants"][number] = (
                list(map(self.question, questions_of(entrant.strategy))),
                luck.slip_threshold(entrant.tempo.slip),
                min(luck.milliseconds(entrant.tempo.think / entrant.speed), setup["round_limit"]),
            )
            setup["paces"][number] = paces.index((entrant.tempo, entrant.speed))
            setup["start_delays"][number] = luck.milliseconds(entrant.start_delay)
            setup["head_starts"][number] = entrant.head_start
        setup["highest_slip"], setup["anyone_thinks"] = (
            setup["entrants"]["slip"].max(),
            setup["entrants"]["think"].any(),
        )

    def _lay_floor(self) -> None:
        plan = floor_plan(len(self.lineup.players), self.lineup.rules)
        floor = aligned(plan.size, np.uint8)
        floor.fill(ALL_FREE)
        self._setup["floor"], self._setup["pieces"] = plan.shape[0], self.refer(plan.pieces)
        self._state["floor"], self._state["floor_start"] = self.refer(floor), plan.starts


class Outputs:
    """The arrays that the kernel writes the games to."""

    def __init__(self, space: Workspace, keep: Keep) -> None:
        self._lineup, size, games = space.lineup, len(space.lineup.players), len(space.games)
        self._batch, most = space.batch, space.lineup.rules.deck.gorilla  # a round takes a gorilla, or is the last
        rounds = games * most if keep & (Keep.ROUNDS | Keep.VIEWS) else 0
        self.totals = np.zeros(1 if keep & Keep.TOTALS else 0, layout.SUMS)
        self.games = np.zeros(games if keep & Keep.GAMES else 0, records.GAME)
        self.players = np.zeros((len(self.games), size), records.PLAYER)
        self.rounds, self.parts = np.empty(rounds, records.ROUND), np.empty((rounds, size), records.PART)
        self.views = space.views(self.parts.size if keep & Keep.VIEWS else 0)
        for name in "totals", "games", "players", "rounds", "parts", "views":
            space.batch[name] = space.refer(getattr(self, name))

    @cached_property
    def _in_order(self) -> NDArray[np.intp]:
        """The rows of the rounds that were played, game by game."""
        return np.argsort(self.rounds["game"][: self._batch["opened"]], kind="stable")

    def places(self, holds: Records) -> NDArray[np.intp]:
        """Where the kernel wrote those holds, among the parts and the views."""
        places: NDArray[np.intp] = self._in_order.take(holds["round_row"]) * self.parts.shape[1] + holds["player"]
        return places

    def played(self) -> Played:
        """Once the kernel is done."""
        rounds, parts = self.rounds.take(self._in_order), self.parts.take(self._in_order, axis=0)
        holds = _holds(rounds, parts)
        views = self.views.take(self.places(holds)) if len(self.views) else self.views
        totals = _tally(self.totals[0], self._lineup) if len(self.totals) else {}
        return Played(totals, self.games, self.players, rounds, parts, holds, views)


def _holds(rounds: Records, parts: Records) -> Records:
    places = np.flatnonzero(parts["fate"] != records.NO_HOLD)
    holds = np.zeros(len(places), records.HOLD)
    holds["round_row"], holds["player"] = np.divmod(places, parts.shape[1])
    of_round, of_part = rounds.take(holds["round_row"]), parts.take(places)
    holds["game"], holds["round"] = of_round["game"], of_round["round"]
    for name in "ready_milliseconds", "laid_since_ready", "fate":
        holds[name] = of_part[name]
    holds["held_milliseconds"] = of_round["milliseconds"] - of_part["ready_milliseconds"]
    return holds


def _tally(sums: np.void, lineup: Lineup) -> Tally:
    size, sources = len(lineup.players), len(records.POINTS)
    powers = sums["powers"].transpose(2, 0, 1)[:size]
    cut = {
        "wins": sums["wins"][:size, :size],
        "points": powers[:, :sources],
        "bonus": powers[:, layout.COUNTED.index("bonus_points")],
        "holds": powers[:, layout.COUNTED.index("holds")],
        "fates": sums["fates"][:size],
        "margins": sums["margins"][: None if lineup.rules.bonus else records.MARGINS],
    }
    return {name: np.array(cut[name] if name in cut else sums[name]) for name in records.TOTALS.names or ()}


# Every way in which a table's players can be ordered and seated, so that the kernel has only to pick one.
#
# `luck.shuffled` reads its bits as a fraction, whose digits in the bases 2, 3 and so on make the order. So of these
# equally likely orders it gives the one at that fraction of the list.


@lru_cache
def orders(players: int) -> NDArray[np.uint32]:
    """All that `luck.shuffled` can give, in the order of its bits."""
    count = factorial(players)
    first_bits: Any = (np.arange(count, dtype=np.int64) * 2**32 + count - 1) // count
    return np.array(luck.shuffled(first_bits, players), np.uint32)


@lru_cache(maxsize=16)
def seatings(players: int, shuffled: bool, on_right: tuple[int, int] | None) -> NDArray[np.void]:
    """A SEATING for each order, or one for fixed seats. `on_right` is a player, and who must sit on their right."""
    shifts = luck.DIGIT_BITS * np.arange(players)
    seats = orders(players)[:, None] >> shifts & luck.LAST_DIGIT if shuffled else np.arange(players)[None]
    if on_right:
        player, neighbour = on_right
        theirs, wanted = seats[:, [neighbour]], (seats[:, [player]] - 1) % players
        seats = np.where(seats == theirs, wanted, np.where(seats == wanted, theirs, seats))
    rights = np.take_along_axis(seats.argsort(axis=1), (seats - 1) % players, axis=1)
    found = np.empty(len(seats), layout.SEATING)
    found["seats"], found["rights"] = (seats << shifts).sum(axis=1), (rights << shifts).sum(axis=1)
    return found
