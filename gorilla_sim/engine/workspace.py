"""Lays a line-up out in memory for one call of the kernel."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import code, layout, luck, records
from gorilla_sim.engine.floor_plan import floor_plan
from gorilla_sim.engine.machine.spans import aligned, refer
from gorilla_sim.errors import StrategyError
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.model.terms import MAX_PLAYERS
from gorilla_sim.model.view import View
from gorilla_sim.plugins.contract import Question, Strategy


class Workspace:
    """The kernel's three records. It keeps alive every array that they refer to."""

    def __init__(self, lineup: Lineup, size: int, stand_in: Strategy | None = None) -> None:
        self._lineup, self._stand_in = lineup, stand_in
        self._arrays: list[NDArray[Any]] = []
        self._setup, self._table, self.batch = (aligned(1, t) for t in (layout.SETUP, layout.TABLE, layout.BATCH))
        self.batch["size"] = size
        self.batch["stand_in"] = self._question(stand_in.call_question if stand_in else None)
        self._table["asked_lane"] = -1
        self._write_rules()
        self._write_entrants()
        self._lay_floor()

    def attach(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """Make the array the batch's input or output of that name."""
        self.batch[name] = self._refer(array)
        if name == "views" and array.size:
            self.batch["view_recorder"] = code.view_recorder().address
        return array

    def play(self) -> None:
        kernel = code.kernel(len(self._lineup.players))
        if not kernel.succeeds(self._setup.ctypes.data, self._table.ctypes.data, self.batch.ctypes.data, 0):
            self._explain()

    def _refer(self, array: NDArray[Any]) -> tuple[int, int]:
        self._arrays.append(array)
        return refer(array)

    def _question(self, question: Question | None) -> tuple[int, tuple[int, int]]:
        if question is None:
            return 0, (0, 0)
        values = np.zeros(len(question.values), layout.VALUE)
        for index, value in enumerate(question.values):
            values["real" if isinstance(value, float) else "whole"][index] = value
        return code.question(question).address, self._refer(values)

    def _write_rules(self) -> None:
        setup, lineup, rules = self._setup, self._lineup, self._lineup.rules
        setup["seed"], setup["players"] = lineup.seed, len(lineup.players)
        setup["shuffled"] = lineup.seating == "shuffled"
        setup["deck"], setup["gorillas_to_end"] = rules.deck.counts, rules.gorillas_to_end
        setup["gorilla_points"], setup["min_path"] = rules.gorilla_points, rules.min_path
        setup["round_limit"] = luck.milliseconds(rules.round_limit)
        setup["faulty_gorilla_scores"] = rules.faulty_gorilla == "kept"
        setup["faulty_gorilla_is_caught"] = rules.faulty_gorilla != "discarded"

    def _write_entrants(self) -> None:
        entrants = self._lineup.players
        paces = list(dict.fromkeys((entrant.tempo, entrant.speed) for entrant in entrants))
        self._setup["durations"] = self._refer(np.array([luck.durations(*pace) for pace in paces], np.uint32))
        self._setup["anyone_waits"] = any(entrant.strategy.draw_question for entrant in entrants)
        for number, entrant in enumerate(entrants):
            self._setup["entrants"][0, number] = (
                self._question(entrant.strategy.call_question),
                self._question(entrant.strategy.draw_question),
                luck.slip_threshold(entrant.tempo.slip),
                luck.milliseconds(entrant.start_delay),
            )
            self._setup["paces"][0, number] = paces.index((entrant.tempo, entrant.speed))
            self._setup["head_starts"][0, number] = entrant.head_start
        self._setup["numbers"] = range(MAX_PLAYERS)
        self._setup["highest_slip"] = self._setup["entrants"]["slip"].max()

    def _lay_floor(self) -> None:
        plan = floor_plan(len(self._lineup.players), self._lineup.rules)
        floor = aligned(plan.size, np.uint8)
        floor.fill(0xFF)  # all free
        self._setup["floor"], self._setup["lines"] = plan.shape, self._refer(plan.lines)
        self._table["floor"], self._table["floor_start"] = self._refer(floor), plan.starts

    def _explain(self) -> NoReturn:
        """Compiled code knows only that it failed. Python, asked the same question, says where and why."""
        table = self._table[0]
        lane = int(table["asked_lane"])
        if lane < 0:
            raise IndexError("the kernel failed a bounds check")
        game, views = table["games"][lane], np.zeros(len(self._lineup.players), records.VIEW)
        game["first_view"], place = 0, np.array(refer(views), np.uint64)
        bit = int(np.int64(1) << np.int64(lane))
        code.view_recorder().succeeds(self._setup.ctypes.data, self._table.ctypes.data, place.ctypes.data, bit)
        player = int(views["players"].argmax())
        view = View(**{name: views[player][name].item() for name in records.VIEW.names or ()})
        strategy = self._lineup.players[player].strategy
        if table["question"] == luck.DRAW_CHANCE and strategy.draw_question:
            strategy.draw_question.ask(view)
        else:
            strategy = self._stand_in if self._stand_in and table["forced"][player] & bit else strategy
            strategy.call_question.ask(view)
        raise StrategyError(
            f"The strategy {strategy.name} failed in game {game['number']} when compiled, though not as plain Python. "
            f"Check that its whole numbers fit in 64 bits. It was asked about {view}."
        )
