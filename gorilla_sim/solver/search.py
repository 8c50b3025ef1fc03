"""The search for one player's best reply, and for a table at which everyone has adapted to everyone else."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from gorilla_sim.engine.records import Records, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.present.words import at_most, size
from gorilla_sim.solver.card import CALL_AT_ONCE, ENDS_GAME, NEVER_CALL, Card, Condition, Split, branch
from gorilla_sim.solver.fitting import Counts, RuleScores, SampleHolds, before_last_round, improve
from gorilla_sim.stats import Estimate, Trials, paired_difference
from gorilla_sim.strategy.contract import instant

METHOD = 3  # raised when a search would go another way, so that the saved games of an earlier one are of no use


def with_tempo(lineup: Lineup, player: int, **changes: float) -> Lineup:
    """The line-up with those figures of one player's tempo changed."""
    players = list(lineup.players)
    players[player] = replace(players[player], tempo=players[player].tempo.model_copy(update=changes))
    return replace(lineup, players=tuple(players))


def _remembered(trials: Trials, purpose: str, learn: Callable[[], list[Card]]) -> list[Card]:
    """The cards are saved, so that a resumed search need not play their samples again."""
    saved = trials.runner.remembered(
        trials.key_of(purpose), lambda: {str(place): card.nodes for place, card in enumerate(learn())}
    )
    return [Card.of_nodes(saved[str(place)]) for place in range(len(saved))]


# Learning a card.

# A sample plays one in so many of the games. A hold that would end the game is quick to play out, and its small gains
# take many games to show. So the two surveys, which follow holds to their end, are of all holds and of those.
SURVEYS = (((), 128), ((ENDS_GAME,), 16))
# A pass follows each hold to so many calls of the card. With 1, it follows it for as long as holding looks promising.
PASSES = ((64, 3), (4, 1), (16, 2))
LEAST_PASS = 40_000  # games, or a quarter of them all. A card that is fitted to fewer forgets what it knew.
POOLED = 4  # the latest samples, to which each card is fitted
MOST_DECISIONS = 1_000_000  # of a sample, which bounds the memory. Nor has it more than half as many as `games`.
SHORTLIST = 2  # rules of each length from each survey

_CLOSER = Card.holding(ENDS_GAME, Condition.read("lead_if_called < 1"))
_COUNTING = Condition.read("stack >= 0")  # always met, but it takes the time to count


class _Learner:
    """Learns from the holds of the player of `trials`, at a table that may change from pass to pass."""

    def __init__(self, trials: Trials, lineup: Lineup, label: str, card: Card = CALL_AT_ONCE) -> None:
        self.trials, self.lineup, self._label = trials, lineup, label
        self._thinks = lineup.players[trials.player].tempo.think > 0
        self.card = self._promising = card
        self._counts = (card.counts_when(~ENDS_GAME), card.counts_when(ENDS_GAME)) if self._thinks else (True, True)
        self._surveys: dict[bool, list[Records]] = {}
        self._pool: list[Records] = []

    def outline(self) -> None:
        """Finds a first card from the surveys, and in which stages of the game counting pays.

        Holding often pays only over several actions, such as a draw and then a lay. So the first fit is for a player
        who goes on holding, and the second for one who follows the first.
        """
        outlines: list[tuple[Counts, list[Records], Card]] = []
        for before, last in product((False, True), repeat=2) if self._thinks else [(True, True)]:
            rows, card = np.concatenate([before_last_round(self._survey(before)[0]), self._survey(last)[1]]), NEVER_CALL
            for _ in range(2):
                card = Card(improve(rows, card, (before, last)).card).tidied()
            outlines.append(((before, last), [rows], card))
        best = self.race([card for *_, card in outlines], "outlines", 8).tally["wins"].argmax() if self._thinks else 0
        self._counts, self._pool, self.card = outlines[best]

    def take_pass(self, number: int, part: int, calls: int, seats: Sequence[int]) -> None:
        """All those seats follow the card, and all their holds are evidence."""
        guide = self._charged(self.card if calls > 1 else self._promising, self._counts)
        part = min(part, max(self.trials.games // LEAST_PASS, 4))
        sample = self._sample(self.card, seats, guide, calls, f"pass {number}", part)
        self._pool = [*self._pool, sample][-POOLED:]
        fit = improve(np.concatenate(self._pool), self.card, self._counts)
        self.card, self._promising = replace(self.card, tree=fit.card).tidied(), Card(fit.promising)

    def learn(self) -> list[Card]:
        """Against a table that stays as it is."""
        if not self.card.tree:
            self.outline()
        for number, (part, calls) in enumerate(PASSES, 1):
            self.take_pass(number, part, calls, [self.trials.player])
        return [self.card]

    def shortlist(self) -> list[Card]:
        """Of rules. Three ready-made strategies that are rules are always on it."""
        found = (
            Card.holding(*conditions)
            for counts in (False, True)
            for (given, _), rows in zip(SURVEYS, self._survey(counts), strict=True)
            for conditions in RuleScores(rows, given, counts).best(SHORTLIST)
        )
        return list(dict.fromkeys([CALL_AT_ONCE, NEVER_CALL, _CLOSER, *found]))

    def race(self, cards: list[Card], purpose: str, part: int) -> "_Race":
        strategies = [card.strategy for card in cards]
        return _Race(cards, self.trials.try_out(self.lineup, strategies, purpose, self._label, part))

    def _survey(self, counts: bool) -> list[Records]:
        """With the player calling at once in all other rounds."""
        charged, seats = counts and self._thinks, [self.trials.player]  # free counting needs no games of its own
        if charged not in self._surveys:
            self._surveys[charged] = []
            for number, (given, part) in enumerate(SURVEYS, 1):
                guide = self._charged(Card.holding(*given), (charged and not given, charged))
                self._surveys[charged].append(self._sample(CALL_AT_ONCE, seats, guide, 1, f"survey {number}", part))
        return self._surveys[charged]

    def _charged(self, card: Card, counts: Counts) -> Card:
        """The same choices, but with the time to count spent at every decision of those stages."""
        counting = Split(_COUNTING, card.tree, False)
        early, late = (counting if may and self._thinks else card.tree for may in counts)
        return Card(branch(ENDS_GAME, late, early))

    def _sample(self, card: Card, seats: Sequence[int], guide: Card, calls: int, purpose: str, part: int) -> Records:
        trials, most = self.trials, min(self.trials.games // 2, MOST_DECISIONS)
        table = trials.fresh(self.lineup.playing(card.strategy, *seats), purpose)
        job = trials.job(SampleHolds(table, seats, guide.strategy, calls), purpose, part * len(seats))
        return trials.runner.sample(job, self._label, lambda tally: bool(tally["decisions"] >= most))


# One player's best reply.

HEATS = ((64, 5), (12, 3), (2, 1))  # one in how many of the games to play, and how many of each contest go on
PLAINNESS = 0.97  # a further condition must add 3% to a rule's gain
NEAR = 0.01  # of the leading rule's gain: a rule that could add no more than that is not worth further games
HAND_LIMITS = (1, 2, 3, 5)
AMPLE, AMPLE_GAMES = 8, 400_000  # a search has so many times `games`, up to so many


class Reply(NamedTuple):
    """What a search picked, with `think` charged. The gains are yet to be measured."""

    card: Card
    plain: Card  # the best short rule that counts nothing
    best: Card  # the best that may count


def best_reply(trials: Trials, lineup: Lineup) -> Reply:
    """The player's best card and rules against the rest of the line-up. The rules are among the cards that it tries."""
    return _reply(_ample(trials), lineup, "Solving", CALL_AT_ONCE)


def best_rule(trials: Trials, lineup: Lineup, trifle: float) -> Card:
    """The best short rule alone. No games are spent on another that could add no more than a `trifle` to its gain."""
    player = _Learner(trials, lineup, "Finding short rules")
    rules = _remembered(trials, "shortlist", player.shortlist)
    for heat, (part, kept) in enumerate(HEATS, 1):
        if len(rules) > 1:
            race = player.race(list(dict.fromkeys([CALL_AT_ONCE, *rules])), f"heat {heat}", part)
            rules = race.survivors(rules, PLAINNESS, NEAR, trifle)[:kept]
    return rules[0]


def _ample(trials: Trials) -> Trials:
    """A small search gets more than its share of games, or it would miss what even a few fresh games can show."""
    return replace(trials, games=max(trials.games, min(trials.games * AMPLE, AMPLE_GAMES)))


def _reply(trials: Trials, lineup: Lineup, label: str, start: Card) -> Reply:
    player = _Learner(trials, lineup, label, start)
    with trials.runner.part(0.1, len(SURVEYS)):
        rules = _remembered(trials, "shortlist", player.shortlist)
    with trials.runner.part(0.55, len(PASSES)):
        (card,) = _remembered(trials, "learnt", player.learn)
    with trials.runner.part(0.35, len(HEATS)):
        return _heats(player, rules, card, start)


def _heats(player: _Learner, rules: list[Card], learnt: Card, start: Card) -> Reply:
    """Real games decide each of the three. Not drawing is no part of the samples, so limits on the hand enter here."""
    plain, cards = [rule for rule in rules if not rule.counts], list(dict.fromkeys([*rules, learnt, start]))
    limited = [Card(tree, limit) for tree in (False, learnt.tree) for limit in HAND_LIMITS]
    for heat, (part, kept) in enumerate(HEATS, 1):
        race = player.race(list(dict.fromkeys([CALL_AT_ONCE, *plain, *rules, *cards, *limited])), f"heat {heat}", part)
        plain, rules = (race.survivors(each, PLAINNESS, NEAR)[:kept] for each in (plain, rules))
        cards = race.survivors(cards)[:kept]
        limited = [each for each in race.ranked(limited) if race.lead(each, cards[0]).high > 0][:1]
        if len(plain) == len(rules) == len(cards) == 1 and not limited:
            break
    found = limited[0] if limited and race.lead(limited[0], cards[0]).surely_above() else cards[0]
    return Reply(found.tidied(), plain[0], rules[0])


class _Race(NamedTuple):
    entrants: list[Card]
    tally: Tally

    def lead(self, card: Card, rival: Card = CALL_AT_ONCE) -> Estimate:
        return paired_difference(self.tally, self.entrants.index(card), self.entrants.index(rival))

    def ranked(self, cards: list[Card], plainness: float = 1) -> list[Card]:
        """By their gain less about one standard error: to wait for certainty would lose small gains."""
        return sorted(cards, key=lambda card: -np.mean(self.lead(card)[:2]) * plainness ** len(card.cases))

    def survivors(self, cards: list[Card], plainness: float = 1, near: float = 0, trifle: float = 0) -> list[Card]:
        """The leader, and those that more games may yet show to be better."""
        leader, *others = self.ranked(cards, plainness)
        least = max(near * float(self.lead(leader).value), trifle)
        return [leader, *(card for card in others if self.lead(card, leader).high > least)]


# Players who adapt.

PRACTICE = ((64, 3), *((8, 1), (32, 2)) * 4)  # as PASSES
ROUNDS = (0.4, 0.2, 0.1)  # the most rounds of best replies, each with its likely share of the work
TRIFLE = 0.0002  # one game in five thousand: with enough games, every reply would show some gain
SETTLED = 0.05  # of what holding gains a player, which a further reply may add


class Adapted(NamedTuple):
    """A table whose players have replied to each other. Lists are by player."""

    lineup: Lineup
    cards: list[Card]
    replies: list[Reply]  # the best that were found against this table
    excess: list[float]  # by how much each reply surely gains more than a settled table allows
    rounds: int

    @property
    def settled(self) -> bool:
        return max(self.excess) <= 0


def adapt(trials: Trials, lineup: Lineup) -> Adapted:
    """Has the players practise against each other, and then take up their best replies for as long as that helps.

    Best replies alone go round in circles, since each makes too much of the last one's faults. In practice a card is
    fitted to the holds of several passes, and so replies to a mix of recent rivals. The habits that the players came
    with play no part. The kinds of player share the games between them.
    """
    kinds, runner = kinds_of_player(lineup), trials.runner
    trials = replace(trials, games=max(1, _ample(trials).games // len(kinds)))
    with runner.part(0.3, len(kinds) * (len(SURVEYS) + len(PRACTICE))):
        cards = _remembered(trials, "practice", partial(_practise, trials, lineup, kinds))
    tried: list[Adapted] = []
    for number, share in enumerate(ROUNDS, 1):
        with runner.part(share):
            tried.append(table := _replied(trials.within(f"round {number}"), _seated(lineup, cards), cards, kinds))
        best = min(tried, key=lambda each: max(each.excess))
        if table.settled or best is not table:
            break
        cards = [table.replies[at].card if gains > 0 else cards[at] for at, gains in enumerate(table.excess)]
    return best._replace(rounds=len(tried))


def _practise(trials: Trials, lineup: Lineup, kinds: list[list[int]]) -> list[Card]:
    cards = [CALL_AT_ONCE] * len(lineup.players)
    own = (replace(trials, player=kind[0]).within(f"practice {kind[0]}") for kind in kinds)
    learners = [_Learner(each, _seated(lineup, cards), "Adapting") for each in own]
    for learner in learners:
        learner.outline()
    for (number, (part, calls)), (kind, learner) in product(enumerate(PRACTICE, 1), zip(kinds, learners, strict=True)):
        learner.lineup = _seated(lineup, cards)
        learner.take_pass(number, part, calls, kind)
        cards = [learner.card if player in kind else card for player, card in enumerate(cards)]
    return cards


def _replied(trials: Trials, table: Lineup, cards: list[Card], kinds: list[list[int]]) -> Adapted:
    replies, excess = dict[int, Reply](), dict[int, float]()
    for kind in kinds:
        own, card = replace(trials, player=kind[0]).within(f"player {kind[0]}"), cards[kind[0]]
        with trials.runner.part(0.8 / len(kinds)):
            reply = _reply(own, table, "Adapting", card)
        with trials.runner.part(0.2 / len(kinds)):
            tally = own.try_out(table, [instant, card.strategy, reply.card.strategy], "check", "Adapting", 2)
        allowed = max(TRIFLE, SETTLED * float(paired_difference(tally, 1, 0).value))
        replies |= dict.fromkeys(kind, reply)
        excess |= dict.fromkeys(kind, float(paired_difference(tally, 2, 1).low) - allowed)
    players = range(len(cards))
    return Adapted(table, cards, [replies[each] for each in players], [excess[each] for each in players], 1)


def _seated(lineup: Lineup, cards: Sequence[Card]) -> Lineup:
    for player, card in enumerate(cards):
        lineup = lineup.playing(card.strategy, player)
    return lineup


def settling_words(further: Estimate, settled: bool, where: str = "") -> str:
    """`further` is what the best further reply gains, and `where` names the tables that do not settle."""
    most = 100 * max(float(further.high), 0)
    gain = size(further, "points") if further.surely_above() else f"at most {at_most(most)}"
    state = "settle" if settled else f"do not settle {where}".rstrip()
    return f"The players {state}: the best further reply gains {gain} percentage points."


def kinds_of_player(lineup: Lineup) -> list[list[int]]:
    """Groups who face the same choices. In fixed seats among unlike players, each has neighbours of their own."""
    players = [replace(entrant, strategy=instant) for entrant in lineup.players]
    firsts = [players.index(player) for player in players]
    if lineup.seating == "fixed" and any(firsts):
        firsts = list(range(len(players)))
    return [[player for player, own in enumerate(firsts) if own == first] for first in dict.fromkeys(firsts)]
