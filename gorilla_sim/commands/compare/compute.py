"""Which strategy is best, and against whom. docs/compare.md explains each table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from pydantic import PlainSerializer
from scipy.interpolate import PchipInterpolator
from scipy.special import stdtrit

from gorilla_sim.analysis.summary import stalled_fact
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import (
    MAX_LISTED,
    MayChange,
    Stored,
    TableRequest,
    count_for,
    listed_players,
    or_else,
)
from gorilla_sim.commands.base.seating import TABLE_SIZE, read_setting
from gorilla_sim.commands.compare import CompareOptions
from gorilla_sim.commands.compare.mixes import Rivals, count_fields, field_chances, fields_of, search_mix
from gorilla_sim.engine.records import Tally
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment, check_pace
from gorilla_sim.experiment.keys import data_of
from gorilla_sim.experiment.player import Entrant, Lineup
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.checking import BadKeys, Mistakes
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS, WHOLE_WIN
from gorilla_sim.runner import Job, Runner
from gorilla_sim.stats import (
    MISS,
    UNSEEN_GAMES,
    Estimate,
    Floats,
    PlayPaired,
    fresh_seed,
    paired_difference,
    paired_win_rates,
)
from gorilla_sim.strategy.loading import catalogue

Tables = dict[str, pd.DataFrame]

# What is played at one table size. Every stage's games are a multiple of those of one matrix cell.

RANKING = 20  # for each strategy, over all its mixed tables
REPLY = 2  # for each best reply, on the fresh seed
PLAY_OFF = 10  # for each strategy, into one pot for the tables that the matrix left open; also the most for a line-up
SEARCH_STEP = 3  # for each strategy, each time that the search for the stable mix lets one more in
REGRET = 8  # for each strategy, against the stable mix
SPEED = 4  # for each strategy, and for each speed of the yardstick

FEWEST_FIELDS = 20  # that a sample of mixed tables may have
FEWEST_GAMES = 200  # that are worth setting up a mixed line-up for


@dataclass(frozen=True)
class Tournament:
    """The strategies at tables of one size. Each is known by its place in `names`, and in `everyone`'s players."""

    runner: Runner
    names: Sequence[str]
    everyone: Lineup
    rivals: int  # at each table
    games: int  # for each cell of the matrix
    budget: int  # the most mixed line-ups of any one stage
    played: dict[str, int] = field(default_factory=dict)  # games over all line-ups, by the job's key

    def most_fields(self, games: int) -> int:
        """How many fields a stage may play, given the games that it has for each strategy."""
        return min(self.budget // len(self.names), max(games // FEWEST_GAMES, FEWEST_FIELDS))

    def job(self, rivals: Rivals | int, games: int, stream: str = "", visitors: Sequence[int] | None = None) -> Job:
        """Each visitor, by default every strategy, takes the one free seat among the rivals, in the same games.

        One number stands for a table of that strategy. Jobs of one stream share decks and seats, and no others do.
        """
        players, field = self.everyone.players, (rivals,) * self.rivals if isinstance(rivals, int) else rivals
        key = "/".join([stream or "table", *(".".join(map(str, each)) for each in (field, visitors) if each)])
        seated = [players[visitor] for visitor in visitors] if visitors else players
        return Job(key, self.task(seated, [players[rival] for rival in field], stream), games)

    def task(self, visitors: Iterable[Entrant], rivals: Sequence[Entrant], stream: str) -> PlayPaired:
        seed = fresh_seed(self.everyone.seed, f"compare {stream}") if stream else self.everyone.seed
        return PlayPaired([Lineup((visitor, *rivals), self.everyone.rules, seed) for visitor in visitors])

    def play(self, jobs: Sequence[Job], stage: str) -> list[Tally]:
        for job in jobs:
            self.played[job.key] = max(self.played.get(job.key, 0), job.games * len(job.task.lineups))
        return self.runner.play(jobs, f"Tables of {self.rivals + 1}: {stage}")


def tournament_tables(tournament: Tournament, yardstick: Entrant) -> Tables:
    part, count = tournament.runner.part, len(tournament.names)
    # Each stage's games for one strategy, in those of a matrix cell. Play-offs and the search use few of theirs.
    replies, mix, speeds = 2 * REPLY + PLAY_OFF / 2, SEARCH_STEP + REGRET, SPEED * (1 + len(LOG_SPEEDS) / count)
    whole = count + RANKING + replies + mix + speeds
    with part(count / whole):
        matrix = tournament.play([tournament.job(host, tournament.games) for host in range(count)], "matrix")
    with part(RANKING / whole):
        rates = against_mix(tournament, np.full(count, 1 / count), RANKING * tournament.games, "ranking")
    tables = {"matrix": matrix_table(tournament, matrix)} | ranking_tables(tournament.names, rates)
    with part(replies / whole, stages=2):
        tables["replies"] = replies_table(tournament, matrix)
    with part(mix / whole, stages=3):
        tables |= mix_tables(tournament, first=int(rates.mean.argmax()))
    with part(speeds / whole):
        return tables | {"speeds": speeds_table(tournament, yardstick)}


# Each strategy alone at a table of each other one, and the best reply to each. The matrix has a tally for each table.


def matrix_table(tournament: Tournament, matrix: Sequence[Tally]) -> pd.DataFrame:
    """A gain is over the field's own strategy in that seat and those games, which wins 1/n in the long run."""
    everyone = np.arange(len(matrix))
    win_rates = _stacked(map(paired_win_rates, matrix))
    gains = _stacked(paired_difference(tally, everyone, host) for host, tally in enumerate(matrix))
    cells = _pairs(tournament.names, "field")
    return cells.assign(games=tournament.games, **win_rates.columns("win_rate"), **gains.columns("gain"))


def replies_table(tournament: Tournament, matrix: Sequence[Tally]) -> pd.DataFrame:
    """For each strategy, the one that seems to gain most at a table of it, and what that one gains in fresh games."""
    names, (gains, games) = tournament.names, _play_off(tournament, matrix)
    replies = [int(np.nanargmax(gain.value)) for gain in gains]
    jobs = [tournament.job(host, games[host], "replies", (reply, host)) for host, reply in enumerate(replies)]
    fresh = tournament.play(jobs, "best replies")
    gain = _stacked(paired_difference(tally, 0, 1) for tally in fresh)
    return pd.DataFrame(
        {"strategy": names, "reply": [names[reply] for reply in replies], "games": games}
        | _stacked(map(paired_win_rates, fresh)).at(0).columns("win_rate")
        | gain.columns("gain")
        | {"beaten": [bool(paired_difference(tally, 0, 1, comparisons=len(names)).surely_above()) for tally in fresh]}
        # The pick may have been the wrong one, so the bound on anyone's gain comes from the games that everyone played.
        | {"gain_ceiling": np.maximum([np.nanmax(each.high) for each in gains], gain.high)}
    )


def _play_off(tournament: Tournament, matrix: Sequence[Tally]) -> tuple[list[Estimate], list[int]]:
    """Every visitor's gain at each table, and the games that each table's best reply deserves.

    A table at which the matrix shows no sure gain is open. Those who might yet gain there play more games.
    """
    everyone = np.arange(len(matrix))

    def gains_at(host: int, tally: Tally, seated: Sequence[int]) -> Estimate:
        # Each visitor is looked at twice at most.
        return paired_difference(tally, np.arange(len(seated)), seated.index(host), comparisons=2 * (len(everyone) - 1))

    gains = [gains_at(host, tally, range(len(everyone))) for host, tally in enumerate(matrix)]
    contenders = {
        host: np.flatnonzero((gain.high > 0) | (everyone == host)).tolist()
        for host, gain in enumerate(gains)
        if gain.low.max() <= 0 < gain.high.max()
    }
    lineups = sum(len(seated) + 2 for seated in contenders.values())  # two more measure the pick again
    longer = tournament.games * min(PLAY_OFF, PLAY_OFF * len(everyone) // max(lineups, 1))
    games = [REPLY * tournament.games] * len(everyone)
    if longer >= games[0]:
        jobs = [tournament.job(host, longer, "play-off", seated) for host, seated in contenders.items()]
        for (host, seated), tally in zip(contenders.items(), tournament.play(jobs, "play-offs"), strict=True):
            games[host] = longer
            for old, new in zip(gains[host], gains_at(host, tally, seated), strict=True):
                old[seated] = new
    for host, gain in enumerate(gains):
        gain.value[host] = gain.high[host] = np.nan  # no strategy is its own reply
    return gains, games


def _stacked(estimates: Iterable[Estimate]) -> Estimate:
    return Estimate(*(np.stack(parts, axis=-1) for parts in zip(*estimates, strict=True)))


def _pairs(names: Sequence[str], other: str) -> pd.DataFrame:
    return pd.MultiIndex.from_product([names, names], names=["strategy", other]).to_frame(index=False)


# How every strategy does against rivals drawn at random from a mix: the ranking, and the stable mix's regret.

MOST_MIXED = 6  # strategies that the search lets in
SMALLEST_SHARE = 0.001  # a share of the stable mix below this is left out, before its regret is measured


@dataclass(frozen=True)
class WinRates:
    """Every strategy's win rate at the same tables, and how their errors go together."""

    mean: Floats
    covariance: Floats
    games: int  # of each strategy
    freedom: int  # degrees of it, for Student's t

    @classmethod
    def of_every_field(cls, tallies: Sequence[Tally], chances: Floats) -> "WinRates":
        """Each field counts by its chance, and only the luck of its games is uncertain."""
        mean, covariance = np.zeros_like(tallies[0]["wins"], float), np.zeros_like(tallies[0]["products"], float)
        for tally, chance in zip(tallies, chances, strict=True):
            games, rates = int(tally["games"]), _rates(tally)
            mean += chance * rates
            covariance += chance**2 * (tally["products"] / games / WHOLE_WIN**2 - np.outer(rates, rates)) / (games - 1)
        played = sum(int(tally["games"]) for tally in tallies)
        return cls(mean, covariance, played, played - len(tallies))

    @classmethod
    def of_sample(cls, tallies: Sequence[Tally]) -> "WinRates":
        """The fields were drawn at random, so the field is the unit, and the luck of that draw is in the intervals."""
        rates = np.array([_rates(tally) for tally in tallies])
        played = sum(int(tally["games"]) for tally in tallies)
        return cls(rates.mean(axis=0), np.cov(rates.T) / len(tallies), played, len(tallies) - 1)

    def sums(self, weights: Floats, comparisons: int = 1) -> Estimate:
        """A weighted sum of the win rates for each row of `weights`, such as the difference of two."""
        variance = np.einsum("...i,ij,...j", weights, self.covariance, weights).clip(0)
        variance += UNSEEN_GAMES * (np.abs(weights).max(axis=-1) / self.games) ** 2
        value, reach = weights @ self.mean, -stdtrit(self.freedom, MISS / comparisons / 2) * np.sqrt(variance)
        return Estimate(value, (value - reach).clip(-1), (value + reach).clip(max=1))


def against_mix(tournament: Tournament, mix: Floats, games: int, stage: str) -> WinRates:
    """Plays about `games` games for each strategy: at every field if the budget allows so many, else at a sample."""
    members, rivals, most = np.flatnonzero(mix), tournament.rivals, tournament.most_fields(games)

    def play(fields: Iterable[Rivals], sizes: Iterable[int]) -> list[Tally]:
        numbered = enumerate(zip(fields, sizes, strict=True))
        return tournament.play([tournament.job(*each, f"{stage} {number}") for number, each in numbered], stage)

    if count_fields(len(members), rivals) <= most:
        fields = fields_of(members.tolist(), rivals)
        chances = field_chances(fields)(mix)
        return WinRates.of_every_field(play(fields, (max(2, round(games * chance)) for chance in chances)), chances)
    # PCG64's raw stream is the one that NumPy promises never to change.
    luck = np.random.PCG64(fresh_seed(tournament.everyone.seed, f"{stage} fields")).random_raw((most, rivals)) / 2.0**64
    drawn = np.sort(members[np.searchsorted(mix[members].cumsum()[:-1], luck)]).tolist()
    return WinRates.of_sample(play(map(tuple, drawn), [max(1, games // most)] * most))


def ranking_tables(names: Sequence[str], rates: WinRates) -> Tables:
    """`ranking`, the best first, and the `differences` of every pair, whose intervals all hold together."""
    count, unit = len(names), np.eye(len(names))
    differences = rates.sums(unit[:, None] - unit, comparisons=count * (count - 1) // 2)
    tied = ~differences.surely_differs()
    order = np.argsort(-rates.mean, kind="stable").tolist()
    # Ties do not chain: a strategy shares a rank only if it is tied with all who have that rank.
    ranks = [1]
    for place in range(1, count):
        ranks.append(ranks[-1] if tied[order[place], order[ranks[-1] - 1 : place]].all() else place + 1)
    ranking = pd.DataFrame(
        {"strategy": names, "games": rates.games}
        | Estimate(*np.clip(rates.sums(unit), 0, 1)).columns("win_rate")
        | differences.at(np.s_[:, order[0]]).columns("difference")
        | {"tied_with": ["; ".join(names[j] for j in order if tied[i, j] and i != j) for i in range(count)]}
    ).take(order)
    ranking.insert(0, "rank", ranks)
    pairs = _pairs(names, "rival").assign(**differences.columns("difference"), tied=tied.ravel())
    return {"ranking": ranking, "differences": pairs[unit.ravel() == 0]}


def mix_tables(tournament: Tournament, first: int) -> Tables:
    """Searches for a stable `mix`, starting from strategy `first`, and measures its `regret` in fresh games."""
    games, rivals, count = tournament.games, tournament.rivals, len(tournament.names)

    def measure(fields: list[Rivals]) -> Floats:
        share = max(1, SEARCH_STEP * games // len(fields))
        # A table of one strategy carries on from the matrix, whose games come free.
        jobs = [tournament.job(field, share if len({*field}) > 1 else max(share, games)) for field in fields]
        return np.array([_rates(tally) for tally in tournament.play(jobs, "stable mix")])

    # The search needs every field of the strategies that it lets in, so the budget limits their number.
    room = sum(count_fields(size, rivals) * count <= tournament.budget for size in range(1, MOST_MIXED + 1))
    # Rounding keeps the last bits of the solver's arithmetic, which vary with the CPU, from choosing other games.
    mix = search_mix(measure, first, rivals, room).round(6)
    mix[mix < SMALLEST_SHARE] = 0
    mix /= mix.sum()
    rates, switches = against_mix(tournament, mix, REGRET * games, "regret"), np.eye(count) - mix
    most = Estimate(*(part.max().clip(0) for part in rates.sums(switches, comparisons=count)))
    return {
        "mix": pd.DataFrame({"strategy": tournament.names, "share": mix} | rates.sums(switches).columns("gain")),
        "regret": pd.DataFrame({"games": rates.games} | most.columns("regret")),
    }


def _rates(tally: Tally) -> Floats:
    return np.asarray(tally["wins"] / tally["games"] / WHOLE_WIN)


# What each strategy is worth in hand speed: the speed at which `instant` would win as often in its seat.

# The yardstick's speeds, as logarithms: close together near 1, where most strategies lie, and out to a factor of 3.
LOG_SPEEDS = (-1.1, -0.7, -0.45, -0.28, -0.16, -0.08, -0.03, 0.0, 0.03, 0.08, 0.16, 0.28, 0.45, 0.7, 1.1)
STEPS = 400  # into which the span between two measured speeds is cut


def speeds_table(tournament: Tournament, yardstick: Entrant) -> pd.DataFrame:
    """Every strategy, and the yardstick at each speed, takes the same seat at a table of the yardstick."""
    players, count, games = tournament.everyone.players, len(tournament.names), SPEED * tournament.games
    logs = np.array([log for log in LOG_SPEEDS if not check_pace("", yardstick.tempo, float(np.exp(log)))])
    hurried = [replace(yardstick, speed=round(float(np.exp(log)), 9)) for log in logs]
    task = tournament.task([*players, *hurried], [yardstick] * tournament.rivals, "speeds")
    [tally] = tournament.play([Job(f"speeds/{tournament.rivals + 1}", task, games)], "hand speeds")
    at_speeds = count + np.arange(len(logs))
    speeds = np.array([equal_speed(logs, paired_difference(tally, at_speeds, strategy)) for strategy in range(count)])
    speeds[[player == yardstick for player in players]] = 1
    rates = paired_win_rates(tally).at(np.s_[:count]).columns("win_rate")
    return pd.DataFrame({"strategy": tournament.names, "games": games} | rates | Estimate(*speeds.T).columns("speed"))


def equal_speed(logs: Floats, lead: Estimate) -> tuple[float, float, float]:
    """The speed at which the yardstick's lead over a strategy is 0, and the span of speeds at which it might be.

    `lead` was measured at the speeds whose logarithms are `logs`. A span that runs off their end is open: 0 or
    infinity. The speed is NaN if it lies off the end, and all three are where speed is no measure of strength.
    """
    behind, ahead = np.flatnonzero(lead.high < 0), np.flatnonzero(lead.low > 0)
    if len(logs) < 2 or ahead.min(initial=len(logs)) < behind.max(initial=-1) or lead.value[-1] <= lead.value[0]:
        return np.nan, np.nan, np.nan
    fine = np.interp(np.arange((len(logs) - 1) * STEPS + 1) / STEPS, np.arange(len(logs)), logs)
    value = PchipInterpolator(logs, lead.value)(fine)
    # The error of a blend of two estimates is at most the same blend of their errors.
    reach = np.interp(fine, logs, (lead.high - lead.low) / 2)
    slower, faster = fine[value - reach <= 0], fine[value + reach >= 0]
    low = fine[-1] if not len(faster) else -np.inf if faster[0] == fine[0] else fine[fine < faster[0]][-1]
    high = fine[0] if not len(slower) else np.inf if slower[-1] == fine[-1] else fine[fine > slower[-1]][0]
    best = fine[np.abs(value).argmin()] if value.min() <= 0 <= value.max() else np.nan
    return float(np.exp(best)), float(np.exp(low)), float(np.exp(high))


# What `compare` was asked: its strategies, rules and sizes.

GAMES, MAX_GAMES = 40_000, 10**9
BUDGET, MAX_BUDGET = 30_000, 200_000

_WITHOUT_RISK = PlainSerializer(lambda table: {key: value for key, value in table.to_dict().items() if key != "risk"})
_IN_A_SPEC = (("strategy",), ("tempo",))


class CompareRequest(TableRequest):
    """The experiment has a player for each strategy, and its games are those of each cell of the matrix."""

    kind = "compare"

    experiment: Annotated[Stored, _WITHOUT_RISK, MayChange("games", "name")]
    # A job's key names its rivals, so these change only which jobs are played.
    table_sizes: Annotated[list[int], MayChange()]
    budget: Annotated[int, MayChange()]

    @classmethod
    def read(cls, options: CompareOptions) -> "CompareRequest":
        specs = listed_players(options.specs)
        if len(specs) > MAX_LISTED:
            raise InputError(f"At most {MAX_LISTED} strategies can be compared at once, and there are more.")
        games = count_for("games", or_else(options.games, GAMES), 1, MAX_GAMES)
        example = either("`compare Mum=instant Ann=closer@child`", 'compare(["Mum=instant", "Ann=closer@child"])')
        to_seat = f"To compare its players, name each, as in {example}."
        setting = read_setting(options, games, fixed=("seating", "games"), to_seat=to_seat)
        table = _roster(specs or list(catalogue()), setting)
        budget = count_for("budget", or_else(options.budget, BUDGET), FEWEST_FIELDS * len(table.players), MAX_BUDGET)
        return cls.about(table, table_sizes=_table_sizes(or_else(options.table_size, TABLE_SIZE)), budget=budget)

    def as_options(self) -> CompareOptions:
        return CompareOptions(
            self.seats,
            table_size=",".join(map(str, self.table_sizes)),
            games=self.experiment.games,
            budget=self.budget,
            experiment=self.setting("players", "risk", "seating", "games"),
        )

    def play(self, session: Session) -> Measured:
        """A tournament at each size. Every table starts with the column `table_size`."""
        names, everyone, games = self.experiment.names, self.playable.lineup(), self.experiment.games
        tempo, *others = {player.tempo for player in self.experiment.players}
        yardstick = "instant" if others or tempo == DEFAULT_TEMPO else f"instant@{tempo}"
        by_size, stalling, mixed, played = {}, [], [], 0
        for size in self.table_sizes:
            tournament = Tournament(session.runner, names, everyone, size - 1, games, self.budget)
            with session.runner.part(1 / len(self.table_sizes)):
                by_size[size] = last = tournament_tables(tournament, self.playable.entrant(yardstick))
            best = everyone.players[names.index(last["ranking"]["strategy"].iloc[0])]
            stalling.append(stalled_fact(replace(everyone, players=(best,) * size)))
            possible, most = count_fields(len(names), size - 1), tournament.most_fields(RANKING * games)
            mixed.append({"table_size": size, "played": min(possible, most), "possible": possible})
            played += sum(tournament.played.values())
        joined = {
            name: pd.concat({size: by_size[size][name] for size in by_size}, names=["table_size"]) for name in last
        }
        tables = {name: table.reset_index(0).reset_index(drop=True) for name, table in joined.items()}
        worst = max(stalling, key=itemgetter("stalled"))
        return tables, {"games": played, "yardstick": yardstick, **worst, "mixed_tables": mixed}


class Roster(Experiment):
    """A player for each strategy, who may be more than any table seats."""

    most_players: ClassVar[int] = MAX_LISTED


def _roster(specs: Sequence[AnyPlayer], setting: Experiment) -> Roster:
    mistakes = Mistakes()
    for spec in specs:
        with mistakes.under(quoted(spec)):
            setting.entrant(spec)
    if mistakes:
        # A spec is one word to its user, who never typed its `strategy` or `tempo` key.
        raise BadKeys(m._replace(origin=m.key[0], key=() if m.key[1:] in _IN_A_SPEC else m.key[1:]) for m in mistakes)
    if len(specs) < 2:
        raise InputError("A comparison needs two strategies or more. Add another, such as instant.")
    keys = data_of(setting)
    keys.update(players=specs, seating=None, risk=None)
    return Roster(**keys)


def _table_sizes(given: object) -> list[int]:
    sizes = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    checked = sorted({count_for("table_size", size, MIN_PLAYERS, MAX_PLAYERS) for size in sizes})
    if not checked:
        raise InputError(f"{option('table_size')}: give at least one size, such as 4 or 2,3,4.")
    return checked
