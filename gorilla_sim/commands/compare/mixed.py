"""How every strategy does against rivals drawn at random from a mix: the ranking, and the stable mix's regret."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gorilla_sim.commands.compare.equilibrium import search_mix
from gorilla_sim.commands.compare.fields import Rivals, count_fields, field_chances, fields_of
from gorilla_sim.commands.compare.schedule import RANKING, REGRET, SEARCH_STEP
from gorilla_sim.commands.compare.tournament import Tournament
from gorilla_sim.engine.records import Tally
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.stats.intervals import MISS, UNSEEN_GAMES, Estimate, Floats
from gorilla_sim.stats.seeds import fresh_seed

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
