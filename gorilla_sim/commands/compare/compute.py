"""Which strategy is best, and against whom. docs/compare.md explains each table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Annotated, Any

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
from gorilla_sim.commands.compare.tournament import (
    FEWEST_FIELDS,
    LOG_SPEEDS,
    PLAY_OFF,
    RANKING,
    REGRET,
    REPLY,
    SEARCH_STEP,
    SPEED,
    Rivals,
    Schedule,
    Tournament,
    count_fields,
    field_chances,
    fields_of,
    search_mix,
)
from gorilla_sim.engine.records import Tally
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment, build_player, check_pace, names_of
from gorilla_sim.experiment.player import Entrant, player_table
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.checking import BadKeys, Mistakes
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS, WHOLE_WIN
from gorilla_sim.runner import Job, Runner
from gorilla_sim.stats import MISS, UNSEEN_GAMES, Estimate, Floats, fresh_seed, paired_difference, paired_win_rates
from gorilla_sim.strategy.loading import catalogue

# Each strategy alone at a table of each other one, and the best reply to each.


def play_matrix(tournament: Tournament) -> list[Tally]:
    """A tally for each field."""
    jobs = [
        tournament.job(tournament.table_of(host), tournament.schedule.games) for host in range(len(tournament.names))
    ]
    return tournament.play(jobs, "matrix")


def matrix_table(tournament: Tournament, tallies: Sequence[Tally]) -> pd.DataFrame:
    """A gain is over the field's own strategy in that seat and those games, which wins 1/n in the long run."""
    names, everyone = tournament.names, np.arange(len(tournament.names))
    win_rates = _side_by_side([paired_win_rates(tally) for tally in tallies])
    gains = _side_by_side([paired_difference(tally, everyone, host) for host, tally in enumerate(tallies)])
    cells = {"strategy": [name for name in names for _ in names], "field": [*names] * len(names)}
    return pd.DataFrame(
        cells | {"games": tournament.schedule.games} | win_rates.columns("win_rate") | gains.columns("gain")
    )


def replies_table(tournament: Tournament, matrix: Sequence[Tally]) -> pd.DataFrame:
    """For each strategy, the one that seems to gain most at a table of it, and what that one gains in fresh games."""
    count = len(tournament.names)
    gains, games = _play_off(tournament, matrix)
    replies = [int(np.nanargmax(gain.value)) for gain in gains]
    jobs = [
        tournament.job(tournament.table_of(host), games[host], "replies", (reply, host))
        for host, reply in enumerate(replies)
    ]
    fresh = tournament.play(jobs, "best replies")
    gain = _side_by_side([paired_difference(tally, 0, 1) for tally in fresh])
    win_rate = _side_by_side([paired_win_rates(tally).at(0) for tally in fresh])
    beaten = [bool(paired_difference(tally, 0, 1, comparisons=count).surely_above()) for tally in fresh]
    # The pick may have been the wrong one, so the bound on what anyone gains comes from the games that everyone played.
    ceiling = np.maximum([np.nanmax(each.high) for each in gains], gain.high)
    pairs = {"strategy": tournament.names, "reply": [tournament.names[reply] for reply in replies], "games": games}
    return pd.DataFrame(
        pairs | win_rate.columns("win_rate") | gain.columns("gain") | {"beaten": beaten, "gain_ceiling": ceiling}
    )


def _play_off(tournament: Tournament, matrix: Sequence[Tally]) -> tuple[list[Estimate], list[int]]:
    """Every visitor's gain at each table, and the games that each table's best reply deserves.

    A table at which the matrix shows no sure gain is open. Those who might yet gain there play more games.
    """
    schedule, everyone = tournament.schedule, np.arange(len(tournament.names))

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
    multiple = min(PLAY_OFF, PLAY_OFF * len(everyone) // max(lineups, 1))
    games = [REPLY * schedule.games] * len(everyone)
    if multiple >= REPLY:
        jobs = [
            tournament.job(tournament.table_of(host), multiple * schedule.games, "play-off", seated)
            for host, seated in contenders.items()
        ]
        for (host, seated), tally in zip(contenders.items(), tournament.play(jobs, "play-offs"), strict=True):
            games[host] = multiple * schedule.games
            for old, new in zip(gains[host], gains_at(host, tally, seated), strict=True):
                old[seated] = new
    for host, gain in enumerate(gains):
        gain.value[host] = gain.high[host] = np.nan  # no strategy is its own reply
    return gains, games


def _side_by_side(estimates: Sequence[Estimate]) -> Estimate:
    return Estimate(*(np.stack(parts, axis=-1) for parts in zip(*estimates, strict=True)))


# How every strategy does against rivals drawn at random from a mix: the ranking, and the stable mix's regret.

Tables = dict[str, pd.DataFrame]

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

    def each(self) -> Estimate:
        return Estimate(*(part.clip(0, 1) for part in self.sums(np.eye(len(self.mean)))))

    def sums(self, weights: Floats, comparisons: int = 1) -> Estimate:
        """A weighted sum of the win rates for each row of `weights`, such as the difference of two."""
        variance = np.einsum("...i,ij,...j", weights, self.covariance, weights).clip(0)
        variance += UNSEEN_GAMES * (np.abs(weights).max(axis=-1) / self.games) ** 2
        value, reach = weights @ self.mean, -stdtrit(self.freedom, MISS / comparisons / 2) * np.sqrt(variance)
        return Estimate(value, (value - reach).clip(-1), (value + reach).clip(max=1))


def against_mix(tournament: Tournament, mix: Floats, games: int, stage: str) -> WinRates:
    """Plays about `games` games for each strategy: at every field if the schedule allows so many, else at a sample."""
    members, rivals, most = np.flatnonzero(mix), tournament.schedule.rivals, tournament.schedule.most_fields(games)
    if count_fields(len(members), rivals) <= most:
        fields = fields_of(members.tolist(), rivals)
        chances = field_chances(fields)(mix)
        jobs = [
            tournament.job(field, max(2, round(games * chance)), f"{stage} {number}")
            for number, (field, chance) in enumerate(zip(fields, chances, strict=True))
        ]
        return WinRates.of_every_field(tournament.play(jobs, stage), chances)
    # PCG64's raw stream is the one that NumPy promises never to change.
    luck = np.random.PCG64(fresh_seed(tournament.seed, f"{stage} fields")).random_raw((most, rivals)) / 2.0**64
    drawn = np.sort(members[np.searchsorted(mix[members].cumsum()[:-1], luck)]).tolist()
    jobs = [
        tournament.job(tuple(field), max(1, games // most), f"{stage} {number}") for number, field in enumerate(drawn)
    ]
    return WinRates.of_sample(tournament.play(jobs, stage))


def ranking_tables(tournament: Tournament) -> Tables:
    count = len(tournament.names)
    return rank(
        tournament.names,
        against_mix(tournament, np.full(count, 1 / count), RANKING * tournament.schedule.games, "ranking"),
    )


def rank(names: Sequence[str], rates: WinRates) -> Tables:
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
        | rates.each().columns("win_rate")
        | differences.at(np.s_[:, order[0]]).columns("difference")
        | {"tied_with": ["; ".join(names[j] for j in order if tied[i, j] and i != j) for i in range(count)]}
    ).take(order)
    ranking.insert(0, "rank", ranks)
    pairs = pd.DataFrame(
        {"strategy": [name for name in names for _ in names], "rival": [*names] * count}
        | differences.columns("difference")
        | {"tied": tied.ravel()}
    )
    return {"ranking": ranking, "differences": pairs[unit.ravel() == 0]}


def mix_tables(tournament: Tournament, first: int) -> Tables:
    """Searches for a stable `mix`, starting from strategy `first`, and measures its `regret` in fresh games."""
    schedule, count = tournament.schedule, len(tournament.names)

    def measure(fields: list[Rivals]) -> Floats:
        share = max(1, SEARCH_STEP * schedule.games // len(fields))
        # A table of one strategy carries on from the matrix, whose games come free.
        jobs = [tournament.job(field, share if len({*field}) > 1 else max(share, schedule.games)) for field in fields]
        return np.array([_rates(tally) for tally in tournament.play(jobs, "stable mix")])

    # Rounding keeps the last bits of the solver's arithmetic, which vary with the CPU, from choosing other games.
    mix = search_mix(measure, first, schedule.rivals, schedule.most_mixed).round(6)
    mix[mix < SMALLEST_SHARE] = 0
    mix /= mix.sum()
    rates = against_mix(tournament, mix, REGRET * schedule.games, "regret")
    switches = np.eye(count) - mix
    most = Estimate(*(part.max().clip(0) for part in rates.sums(switches, comparisons=count)))
    return {
        "mix": pd.DataFrame({"strategy": tournament.names, "share": mix} | rates.sums(switches).columns("gain")),
        "regret": pd.DataFrame({"games": rates.games} | most.columns("regret")),
    }


def _rates(tally: Tally) -> Floats:
    return np.asarray(tally["wins"] / tally["games"] / WHOLE_WIN)


# What each strategy is worth in hand speed: the speed at which `instant` would win as often in its seat.

STEPS = 400  # into which the span between two measured speeds is cut


def speeds_table(tournament: Tournament, yardstick: Entrant) -> pd.DataFrame:
    """Every strategy, and the yardstick at each speed, takes the same seat at a table of the yardstick."""
    count, schedule = len(tournament.names), tournament.schedule
    logs = np.array([log for log in LOG_SPEEDS if not check_pace("", yardstick.tempo, float(np.exp(log)))])
    hurried = [replace(yardstick, speed=round(float(np.exp(log)), 9)) for log in logs]
    task = tournament.task([*tournament.entrants, *hurried], [yardstick] * schedule.rivals, "speeds")
    [tally] = tournament.play([Job(f"speeds/{schedule.table_size}", task, SPEED * schedule.games)], "hand speeds")
    at_speeds = count + np.arange(len(logs))
    speeds = np.array([equal_speed(logs, paired_difference(tally, at_speeds, strategy)) for strategy in range(count)])
    speeds[[entrant == yardstick for entrant in tournament.entrants]] = 1
    win_rates = paired_win_rates(tally).at(np.s_[:count])
    return pd.DataFrame(
        {"strategy": tournament.names, "games": SPEED * schedule.games}
        | win_rates.columns("win_rate")
        | Estimate(*speeds.T).columns("speed")
    )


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


def compare_tables(
    runner: Runner, experiment: Experiment, sizes: Sequence[int], budget: int, yardstick: str
) -> tuple[Tables, dict[str, Any]]:
    """Plays a tournament of the experiment's players at each size. Every table starts with the column `table_size`."""
    names, lineup = [player.name for player in experiment.players], experiment.lineup()
    schedules = [Schedule(len(names), size, experiment.games, budget) for size in sizes]
    tournaments = [Tournament(names, lineup.players, lineup.rules, lineup.seed, each, runner) for each in schedules]
    by_size, stalling = [], []
    for tournament in tournaments:
        with runner.part(1 / len(sizes)):
            by_size.append(_tables(tournament, experiment.entrant(yardstick)[1]))
        best = lineup.players[names.index(by_size[-1]["ranking"]["strategy"].iloc[0])]
        stalling.append(stalled_fact(replace(lineup, players=(best,) * tournament.schedule.table_size)))
    tables = {
        name: pd.concat([each[name] for each in by_size], keys=sizes, names=["table_size"])
        .reset_index("table_size")
        .reset_index(drop=True)
        for name in by_size[0]
    }
    return tables, {
        "games": sum(sum(tournament.played.values()) for tournament in tournaments),
        "yardstick": yardstick,
        **max(stalling, key=itemgetter("stalled")),
        "mixed_tables": [
            {"table_size": each.table_size, "played": each.ranking_fields, "possible": each.all_fields}
            for each in schedules
        ],
    }


def _tables(tournament: Tournament, yardstick: Entrant) -> Tables:
    part, strategies = tournament.runner.part, len(tournament.names)
    # Each stage's games for one strategy, in those of a matrix cell. Play-offs and the search use few of theirs.
    replies, mix, speeds = 2 * REPLY + PLAY_OFF / 2, SEARCH_STEP + REGRET, SPEED * (1 + len(LOG_SPEEDS) / strategies)
    whole = strategies + RANKING + replies + mix + speeds
    with part(strategies / whole):
        matrix = play_matrix(tournament)
    with part(RANKING / whole):
        tables = {"matrix": matrix_table(tournament, matrix)} | ranking_tables(tournament)
    with part(replies / whole, stages=2):
        tables["replies"] = replies_table(tournament, matrix)
    with part(mix / whole, stages=3):
        tables |= mix_tables(tournament, first=tournament.names.index(tables["ranking"]["strategy"].iloc[0]))
    with part(speeds / whole):
        return tables | {"speeds": speeds_table(tournament, yardstick)}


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
        table = _seat(specs or list(catalogue(installed=False)), setting)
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

    @property
    def yardstick(self) -> str:
        """`instant`, at the tempo of all the strategies if they share one."""
        tempo, *others = {player.tempo for player in self.experiment.players}
        return "instant" if others or tempo == DEFAULT_TEMPO else f"instant@{tempo}"

    def play(self, session: Session) -> Measured:

        return compare_tables(session.runner, self.playable, self.table_sizes, self.budget, self.yardstick)


def _seat(specs: Sequence[AnyPlayer], setting: Experiment) -> Experiment:
    """The setting with a player for each strategy, more than fit at any table, and with their tempos."""
    mistakes, tempos = Mistakes(), dict(setting.tempos)
    tables: list[dict[str, Any] | None] = [None] * len(specs)
    for index, spec in enumerate(specs):
        with mistakes.under(quoted(spec)):
            tables[index] = player_table(spec, mistakes)
    names = names_of(tables)
    players = [
        build_player(table | {"name": table.get("name") or name}, tempos, (quoted(spec),), mistakes)
        for spec, name, table in zip(specs, names, tables, strict=True)
        if table is not None
    ]
    if mistakes:
        # A spec is one word to its user, who never typed its `strategy` or `tempo` key.
        raise BadKeys(m._replace(origin=m.key[0], key=() if m.key[1:] in _IN_A_SPEC else m.key[1:]) for m in mistakes)
    if len(players) < 2:
        raise InputError("A comparison needs two strategies or more. Add another, such as instant.")
    for index, name in enumerate(names):
        if fold_key(name) in map(fold_key, names[:index]):
            raise InputError(f"Two strategies are called {quoted(name)}. Names must differ in more than letter case.")
    seated = {"players": tuple(filter(None, players)), "tempos": tempos, "seating": "shuffled"}
    return setting.model_copy(update=seated)


def _table_sizes(given: object) -> list[int]:
    sizes = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    checked = sorted({count_for("table_size", size, MIN_PLAYERS, MAX_PLAYERS) for size in sizes})
    if not checked:
        raise InputError(f"{option('table_size')}: give at least one size, such as 4 or 2,3,4.")
    return checked
