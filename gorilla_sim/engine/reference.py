"""The game in plain Python, one at a time. It plays the very same games as the kernel, and can tell them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import luck
from gorilla_sim.experiment.player import Entrant, Lineup
from gorilla_sim.model.terms import ARROWS, WHOLE_WIN, Action, Card, Cell, Ending, Fate, RoundEnd, View, homes
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.question import Question, bonus


@dataclass(frozen=True)
class Event:
    """Something that happened.

    | kind      | meaning |
    | `draw`    | `card` joined the hand; None if the stack had run out |
    | `lay`     | `card` went on `cell`; `slip` if that made the path faulty |
    | `blocked` | a rival got in the way of `card` on `cell`, so it stayed in the hand |
    | `wait`    | a wait ended |
    | `ready`   | the player's ready moment |
    | `think`   | the player began to count, so that their next action lasts `pause` longer |
    | `declined`| the player could lay, and began to draw instead |
    | `calling` | a call began |
    | `done`    | the player has nothing left to do in this round |
    | `call`    | a call ended the round; `slip` if the path was faulty |
    | `uncalled`| the round ended with no call; `player` is None |
    """

    round: int
    milliseconds: int  # since the round began
    kind: Literal["draw", "lay", "blocked", "wait", "ready", "think", "declined", "calling", "done", "call", "uncalled"]
    player: int | None = None
    card: Card | None = None
    cell: Cell | None = None
    slip: bool = False
    pause: int = 0  # milliseconds


@dataclass(frozen=True)
class Hold:
    view: View  # at the ready moment
    held_milliseconds: int
    laid_since_ready: int
    fate: Fate


@dataclass(frozen=True)
class Part:
    """One player's part of a round."""

    path: int
    passed_cards: int
    passed_gorillas: int
    path_points: int
    gorilla_points: int
    passed_card_points: int  # from the right neighbour
    passed_gorilla_points: int
    fault_points: int  # lost to a faulty call
    bonus_points: int
    hold: Hold | None

    @property
    def points(self) -> int:
        passed = self.passed_card_points + self.passed_gorilla_points
        return self.path_points + self.gorilla_points + passed + self.bonus_points


@dataclass(frozen=True)
class Round:
    milliseconds: int
    caller: int | None
    caught: int  # in the game so far
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Game:
    """Each tuple before `ending` has an entry for each player, in the line-up's order."""

    seats: tuple[int, ...]
    homes: tuple[Cell, ...]
    scores: tuple[int, ...]
    wins: tuple[int, ...]  # 840ths
    ending: Ending
    rounds: tuple[Round, ...]
    events: tuple[Event, ...]
    round_ends: tuple[RoundEnd, ...]  # from which the bonuses were worked out, if the rules have one


Move = tuple[Card, Cell]
Forced = tuple[int, int, Strategy]  # a player, a round, and whose `call` question they use in it


def play(lineup: Lineup, game: int, forced: Forced | None = None) -> Game:
    """Play the game of that number."""
    table, rounds, ending = Table(lineup, game), [], None
    while ending is None:
        table.deal(forced)
        caller = table.play_round()
        rounds.append(table.settle(caller))
        if caller is None:
            ending = Ending.UNCALLED
        elif table.caught >= lineup.rules.gorillas_to_end:
            ending = Ending.CAUGHT
        elif Card.GORILLA not in table.stack:
            ending = Ending.NO_GORILLAS
    best = max(table.banks)
    wins = tuple(WHOLE_WIN // table.banks.count(best) if bank == best else 0 for bank in table.banks)
    told = tuple(rounds), tuple(table.events), tuple(table.round_ends)
    return Game(table.seats, table.homes, tuple(table.banks), wins, ending, *told)


@dataclass(eq=False)
class Player:
    """A player during one round."""

    number: int
    entrant: Entrant
    questions: dict[str, Question]
    durations: NDArray[np.int64]
    taken: set[Cell]  # the cells of their floor that are not free
    hand: Counter[Card] = field(default_factory=Counter)
    path: list[Move] = field(default_factory=list)
    faulty: bool = False
    ready: View | None = None  # what they saw at their ready moment
    ready_at: int = 0
    counted: bool = False  # a question read a counted field in their latest decision
    action: Action | None = None  # under way; None once they are done
    move: Move = (Card.GORILLA, (0, 0))  # of the last `lay` begun
    ends: tuple[int, int] = (0, 0)  # when the action ends, and its precedence at that instant
    actions: int = 0  # ended so far

    @property
    def gorillas(self) -> int:
        return self.hand[Card.GORILLA]

    @property
    def cards(self) -> int:
        return self.hand.total() - self.gorillas

    @property
    def laid_since_ready(self) -> int:
        return len(self.path) - self.ready.path if self.ready else 0

    def held_for(self, now: int) -> float:
        return (now - self.ready_at) / 1000 if self.ready else 0.0

    def exits(self, card: Card, cell: Cell) -> list[Cell]:
        """The free cells that a card on that cell points to."""
        return [there for x, y in ARROWS[card] if (there := (cell[0] + x, cell[1] + y)) not in self.taken]


class Table:
    def __init__(self, lineup: Lineup, game: int) -> None:
        self.lineup, self.rules, self.size = lineup, lineup.rules, len(lineup.players)
        self.roll = partial(luck.roll, luck.game_key(lineup.seed, game))
        self.seats = self.seating()
        self.ranks = self.shuffled(luck.RANKS)
        self.homes = tuple(homes(self.size, self.rules.spacing)[seat] for seat in self.seats)
        self.stack = [card for card in Card for _ in range(self.rules.deck.counts[card])]
        self.banks = [entrant.head_start for entrant in lineup.players]
        self.players: list[Player] = []
        self.events: list[Event] = []
        self.round_ends: list[RoundEnd] = []
        self.round = self.caught = self.now = 0

    def seating(self) -> tuple[int, ...]:
        seats = list(self.shuffled(luck.SEATS) if self.lineup.seating == "shuffled" else range(self.size))
        if self.lineup.on_right:
            player, neighbour = self.lineup.on_right
            other = seats.index((seats[player] - 1) % self.size)
            seats[neighbour], seats[other] = seats[other], seats[neighbour]
        return tuple(seats)

    def deal(self, forced: Forced | None) -> None:
        self.round, self.now, self.players = self.round + 1, 0, []
        floor = set(self.homes)
        for number, entrant in enumerate(self.lineup.players):
            strategy = forced[2] if forced and forced[:2] == (number, self.round) else entrant.strategy
            taken = floor if self.rules.floor == "shared" else {self.homes[number]}
            questions = entrant.strategy.questions | {"call": strategy.questions["call"]}
            self.players.append(Player(number, entrant, questions, luck.durations(entrant.tempo, entrant.speed), taken))
            self.begin(self.players[-1], Action.DRAW, delay=luck.milliseconds(entrant.start_delay))

    def play_round(self) -> Player | None:
        """Play until the round ends, and return the caller."""
        limit = luck.milliseconds(self.rules.round_limit)
        while busy := [player for player in self.players if player.action is not None]:
            player = min(busy, key=lambda player: player.ends)
            self.now = min(player.ends[0], limit)
            if self.now == limit:
                break
            if player.action is Action.CALL:
                self.events.append(Event(self.round, self.now, "call", player.number, slip=player.faulty))
                return player
            self.events.append(self.take_effect(player))
            player.actions += 1
            self.decide(player)
        self.events.append(Event(self.round, self.now, "uncalled"))
        return None

    def take_effect(self, player: Player) -> Event:
        event = partial(Event, self.round, self.now)
        if player.action is Action.WAIT:
            return event("wait", player.number)
        if player.action is Action.DRAW:
            if not self.stack:
                return event("draw", player.number)
            card = self.stack.pop(luck.place_in_stack(self.roll(luck.CARD + len(self.stack)), len(self.stack)))
            player.hand[card] += 1
            return event("draw", player.number, card)
        card, cell = player.move
        if player.move not in self.moves(player):
            return event("blocked", player.number, card, cell)
        slip = luck.slips(self.luck_of(player, luck.SLIP), luck.slip_threshold(player.entrant.tempo.slip))
        player.hand[card] -= 1
        player.path.append(player.move)
        player.taken.add(cell)
        player.faulty |= slip
        return event("lay", player.number, card, cell, slip)

    def moves(self, player: Player) -> list[Move]:
        cells = player.exits(*player.path[-1]) if player.path else [self.homes[player.number]]
        return [(card, cell) for card in ARROWS if player.hand[card] for cell in cells if player.exits(card, cell)]

    def decide(self, player: Player) -> None:
        player.counted = False
        may_call = player.gorillas > 0 and len(player.path) >= self.rules.min_path
        if may_call and player.ready is None:
            player.ready, player.ready_at = self.view(player, luck.CALL_CHANCE), self.now
            self.events.append(Event(self.round, self.now, "ready", player.number))
        if may_call and self.ask(player, "call", luck.CALL_CHANCE):
            self.begin(player, Action.CALL)
        elif moves := self.moves(player):
            if self.stack and not self.ask(player, "lay", luck.LAY_CHANCE):
                self.events.append(Event(self.round, self.now, "declined", player.number))
                self.begin(player, Action.DRAW)
            else:
                player.move = moves[luck.move_number(self.luck_of(player, luck.ACTION), len(moves))]
                self.begin(player, Action.LAY)
        elif self.stack:
            self.begin(player, Action.WAIT if self.waits(player) else Action.DRAW)
        elif may_call:
            self.begin(player, Action.CALL)
        else:
            player.action = None
            self.events.append(Event(self.round, self.now, "done", player.number))

    def waits(self, player: Player) -> bool:
        table_goes_on = any(rival.action not in (None, Action.WAIT) for rival in self.rivals(player))
        return table_goes_on and not self.ask(player, "draw", luck.DRAW_CHANCE)

    def ask(self, player: Player, kind: str, purpose: int) -> bool:
        """A question that the strategy does not define is answered yes."""
        if kind not in player.questions:
            return True
        answer, counted = player.questions[kind].ask_and_watch(self.view(player, purpose))
        player.counted |= counted
        return answer

    def begin(self, player: Player, action: Action, delay: int = 0) -> None:
        bits = self.luck_of(player, luck.ACTION)
        if player.counted and (pause := luck.milliseconds(player.entrant.tempo.think / player.entrant.speed)):
            self.events.append(Event(self.round, self.now, "think", player.number, pause=pause))
            delay += pause
        duration = int(player.durations[action, luck.quantile(bits)])
        player.action = action
        player.ends = (self.now + delay + duration, luck.precedence(bits, self.ranks[player.number]))
        if action is Action.CALL:
            self.events.append(Event(self.round, self.now, "calling", player.number))

    def settle(self, caller: Player | None) -> Round:
        worth, faulty_gorilla, parts = self.rules.gorilla_points, self.rules.faulty_gorilla, []
        bonuses = self.bonuses(caller)
        if caller:
            caller.hand[Card.GORILLA] -= 1
            self.caught += not caller.faulty or faulty_gorilla != "discarded"
        for player in self.players:
            path, right = len(player.path), self.right_of(player)
            gorilla = worth if player is caller else 0
            faulty = player is caller and player.faulty
            lost_path, lost_gorilla = (path, 0 if faulty_gorilla == "kept" else worth) if faulty else (0, 0)
            part = Part(
                path=path,
                passed_cards=player.cards,
                passed_gorillas=player.gorillas,
                path_points=path - lost_path,
                gorilla_points=gorilla - lost_gorilla,
                passed_card_points=right.cards,
                passed_gorilla_points=right.gorillas * worth,
                fault_points=lost_path + lost_gorilla,
                bonus_points=bonuses[player.number],
                hold=self.hold(player, caller),
            )
            parts.append(part)
            self.banks[player.number] += part.points
            self.caught += player.gorillas
        return Round(self.now, caller.number if caller else None, self.caught, tuple(parts))

    def hold(self, player: Player, caller: Player | None) -> Hold | None:
        if player.ready is None:
            return None
        own = Fate.FAULTY if player.faulty else Fate.CALLED
        fate = own if player is caller else Fate.SCOOPED if caller else Fate.UNCALLED
        return Hold(player.ready, self.now - player.ready_at, player.laid_since_ready, fate)

    def view(self, player: Player, question: int) -> View:
        rivals = self.rivals(player)
        return View(
            time=self.now / 1000,
            held_for=player.held_for(self.now),
            laid_since_ready=player.laid_since_ready,
            path=len(player.path),
            hand=player.cards,
            gorillas=player.gorillas,
            can_lay=bool(self.moves(player)),
            stack=len(self.stack),
            players=self.size,
            round=self.round,
            caught=self.caught,
            unseen_gorillas=self.stack.count(Card.GORILLA) + sum(rival.gorillas for rival in rivals),
            rival_hands=sum(rival.hand.total() for rival in rivals),
            right_hand=self.right_of(player).hand.total(),
            longest_rival_path=max(len(rival.path) for rival in rivals),
            rival_calling=any(rival.action is Action.CALL for rival in rivals),
            score=self.banks[player.number],
            lead=self.lead(player, self.banks),
            lead_if_called=self.lead(player, self.banks_if_called(player)),
            ends_game=self.caught + player.gorillas >= self.rules.gorillas_to_end,
            chance=luck.chance(self.luck_of(player, question)),
        )

    def banks_if_called(self, me: Player) -> list[int]:
        """Every bank if I ended the round now, as far as I can count it: a card in a rival's hand is 1 point."""
        caller = me if me.gorillas else None
        banks = []
        passed = {player: self.passed(me, caller) if player is me else player.hand.total() for player in self.players}
        for player in self.players:
            gorilla = self.rules.gorilla_points if player is caller else 0
            banks.append(self.banks[player.number] + len(player.path) + gorilla + passed[self.right_of(player)])
            if self.rules.bonus:
                supposed = replace(self.round_end(player, caller, passed), faulty=False, scooped=False)
                if player is not me:
                    supposed = replace(supposed, held_for=0.0, laid_since_ready=0)
                banks[-1] += bonus(self.rules.bonus).points(supposed)
        return banks

    def bonuses(self, caller: Player | None) -> list[int]:
        """By player, for the round that has just ended."""
        if not self.rules.bonus:
            return [0] * self.size
        passed = {player: self.passed(player, caller) for player in self.players}
        self.round_ends += (ends := [self.round_end(player, caller, passed) for player in self.players])
        return list(map(bonus(self.rules.bonus).points, ends))

    def round_end(self, player: Player, caller: Player | None, passed: dict[Player, int]) -> RoundEnd:
        return RoundEnd(
            called=player is caller,
            scooped=player.ready is not None and caller not in (None, player),
            faulty=player.faulty,
            passed=passed[player],
            received=passed[self.right_of(player)],
            left_passed=passed[self.left_of(player)],
            path=len(player.path),
            longest_rival_path=max(len(rival.path) for rival in self.rivals(player)),
            held_for=player.held_for(self.now),
            laid_since_ready=player.laid_since_ready,
            time=self.now / 1000,
            lead=self.lead(player, self.banks),
            round=self.round,
            players=self.size,
        )

    def passed(self, player: Player, caller: Player | None) -> int:
        """The points in the player's hand, but for the gorilla that the caller is playing."""
        return player.cards + (player.gorillas - (player is caller)) * self.rules.gorilla_points

    def lead(self, player: Player, banks: list[int]) -> int:
        return banks[player.number] - max(banks[rival.number] for rival in self.rivals(player))

    def rivals(self, player: Player) -> list[Player]:
        return [rival for rival in self.players if rival is not player]

    def right_of(self, player: Player) -> Player:
        return self.players[self.seats.index((self.seats[player.number] - 1) % self.size)]

    def left_of(self, player: Player) -> Player:
        return self.players[self.seats.index((self.seats[player.number] + 1) % self.size)]

    def luck_of(self, player: Player, purpose: int) -> int:
        return self.roll(purpose + luck.moment(self.round, player.number, player.actions))

    def shuffled(self, purpose: int) -> tuple[int, ...]:
        order = luck.shuffled(self.roll(purpose), self.size)
        return tuple(order >> 4 * place & 15 for place in range(self.size))
