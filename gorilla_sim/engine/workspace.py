"""Lays a line-up out in memory for one call of the kernel."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import code, layout, luck, records
from gorilla_sim.engine.floor_plan import ALL_FREE, floor_plan
from gorilla_sim.engine.machine.spans import aligned, refer
from gorilla_sim.engine.machine.target import GAMES, PIECE
from gorilla_sim.engine.seatings import orders, seatings
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.model.terms import MAX_PLAYERS, WHOLE_WIN
from gorilla_sim.model.view import View
from gorilla_sim.plugins.contract import Question, Strategy
from gorilla_sim.plugins.expressions import bonus

Span = tuple[int, int]


def questions_of(strategy: Strategy) -> tuple[Question | None, ...]:
    """In the kernel's order."""
    return strategy.call_question, strategy.lay_question, strategy.draw_question


class Workspace:
    """The kernel's three structs. It keeps alive every array that they refer to."""

    def __init__(self, lineup: Lineup, games: range) -> None:
        self.lineup, self.games = lineup, games
        self._arrays: list[NDArray[Any]] = []
        self._questions: list[Question] = []
        setup, state, batch = (aligned(1, dtype) for dtype in (layout.SETUP, layout.STATE, layout.BATCH))
        self._addresses = refer(setup)[0], refer(state)[0], refer(batch)[0]
        self._setup, self._state, self.batch = setup[0], state[0], batch[0]
        self.batch["first_game"], self.batch["size"] = games.start, len(games)
        self._state["asked_lane"], self._state["places"] = -1, range(layout.NOTES.shape[0])
        self._write_rules()
        self._write_entrants()
        self._lay_floor()

    def refer(self, array: NDArray[Any]) -> Span:
        """The value of a field that refers to the array."""
        self._arrays.append(array)
        return refer(array)

    def question(self, question: Question | None) -> tuple[int, Span, int]:
        """The value of a QUESTION."""
        if question is None:
            return 0, (0, 0), 0
        self._questions.append(question)  # it owns the arrays that its values point to
        return code.question(question).address, refer(question.packed), len(self._questions) - 1

    def views(self, count: int) -> records.Records:
        """Room for the kernel to record so many views."""
        if count:
            self._setup["view_recorder"] = code.view_recorder().address
        return np.empty(count, records.VIEW)

    def fork(self, name: str, players: Iterable[int], kinds: Iterable[int], *, piled: int = 0, slots: int = 0) -> Any:
        """Has that fork take those questions of those players. Returns its struct, to be filled in.

        There is room for `piled` copies on each lane's pile, or else for `slots` in all.
        """
        fork, slots = aligned(1, layout.FORKS[name]), slots or piled * GAMES
        self.batch["go_on"] = code.fork(name, "go_on").address, self.refer(fork), 0
        places = np.ix_(list(players), list(kinds))
        self._setup["entrants"]["questions"][places] = code.fork(name, "ask").address, refer(fork), 0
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
        return code.kernel(len(self.lineup.players)).succeeds(*self._addresses, 0)

    def explain(self) -> NoReturn:
        """Compiled code knows only that it failed. Python, asked the same question, says where and why."""
        lane, views = int(self._state["asked_lane"]), self.views(1)
        if lane < 0:
            raise IndexError("the kernel failed a bounds check")
        game, place = self._state["games"][lane], np.array(refer(views), np.uint64)
        game["view_row"] = 0
        code.view_recorder().succeeds(*self._addresses[:2], place.ctypes.data, int(np.int64(1) << np.int64(lane)))
        view = View(**{name: views[0][name].item() for name in records.VIEW.names or ()})
        raise self._questions[self._state["asked_question"]].explain(view)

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
            setup["bonus"]["address"] = code.bonus(bonus(rules.bonus), len(lineup.players)).address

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
