"""The answer of `solve` in plain words: the short rule, and then the card."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from gorilla_sim.commands.solve import findings
from gorilla_sim.commands.solve.card import Policy
from gorilla_sim.commands.solve.card_text import lead_words
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE
from gorilla_sim.commands.solve.rule_search import MOST_THINK
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.present.numbers import at_least, counted, estimate, one_more_win
from gorilla_sim.present.wording import code, counting_was_free, from_backticks
from gorilla_sim.stats.intervals import Estimate, Verdict
from gorilla_sim.store.results import Results

REACTION = 0.25  # seconds, for the simplest of reactions
_THAN_LIBRARY = {Verdict.ABOVE: "better", Verdict.UNSURE: "not clearly better", Verdict.BELOW: "worse"}


def answer(results: Results, experiment: StoredExperiment, setting: str) -> tuple[str, ...]:
    parts = {
        "rule": [*_rules(results, setting)] if "rule" in results.tables else [],
        "card": [" ".join([_card(results, setting), *_where_it_holds(results)])],
        "library": [_library(results, setting)],
    }
    first = parts.pop(findings.leader(results))
    rest = (paragraph for part in parts.values() for paragraph in part)
    return (*first, *rest, *_settling(results), *_free_counting(results, experiment))


def _points(gain: Estimate) -> str:
    return f"{estimate(*gain, 'points')} percentage points"


def _rules(results: Results, setting: str) -> Iterator[str]:
    plain, best = results.rule.to_dict("records")
    sentences = results.info["sentences"]
    yield ("" if findings.leader(results) == "rule" else "The best short rule: ") + sentences[best["call_when"]]
    if best["call_when"] == CALL_AT_ONCE.call_when:
        yield f"For {setting}, no short rule surely gains over that."
        return
    gain = f"{_gain_of(best)} of win rate: {one_more_win(best['gain'])}"
    yield f"For {setting}, that rule beats calling at once by {gain}. {_price(best)}"
    if plain["call_when"] == CALL_AT_ONCE.call_when:
        yield "If you would rather not count, always call at once: no rule that counts nothing surely gains."
    elif plain["call_when"] != best["call_when"]:
        yield f"If you would rather not count, this rule gains {_gain_of(plain)}:\n{sentences[plain['call_when']]}"


def _gain_of(rule: Mapping[Any, Any]) -> str:
    return _points(Estimate.of(rule, "gain"))


def _price(rule: Mapping[Any, Any]) -> str:
    if math.isnan(seconds := rule["break_even_think"]):
        return "It needs no counting."
    if seconds >= MOST_THINK:
        return f"It gains even if counting takes you {MOST_THINK:g} s."
    too_quick = " That is less time than most people take to react." * (seconds < REACTION)
    return f"It is worth it only if you can count that in under {at_least(seconds)} s.{too_quick}"


def _card(results: Results, setting: str) -> str:
    gain = _points(findings.gain(results, "over_instant"))
    if findings.leader(results) != "card":
        verdict = "beats calling at once by" if findings.card_gains(results) else "shows no gain over calling at once:"
        return (
            f"There is also a card to print, which says hold or call in each of {len(results.card)} cases. "
            f"Followed exactly, the card {verdict} {gain}."
        )
    if findings.card_gains(results):
        return f"Follow the card. For {setting}, the card beats calling at once by {gain} of win rate."
    return f"Just call. For {setting}, the best card found shows no gain over calling at once: {gain}."


def _where_it_holds(results: Results) -> Iterator[str]:
    met = results.card[results.card["decisions"] > 0]
    held = met[met["choice"] == "hold"]
    if held.empty:
        yield "It says to call in every case that came up."
        return
    clear = held[~held["too_close"]]
    yield f"It says to hold in {len(held)} of the {counted(len(met), 'case')} that came up, clearly in {len(clear)}."
    if not clear["ends_game"].all():
        yield "Holding can pay even when a call may not end the game."
    elif len(clear):
        below = clear["lead_if_called_below"]
        standing = "" if below.isna().any() else f" and leave you {lead_words((None, int(below.max())))}"
        yield f"Holding clearly pays only when your call would end the game{standing}."


def _library_record(results: Results) -> Mapping[str, Any]:
    name = results.gains.set_index("measure").loc["over_library", "over"]
    return dict(next(record for record in reversed(results.info["strategies"]) if record["name"] == name))


def _library(results: Results, setting: str) -> str:
    record, gain = _library_record(results), findings.gain(results, "over_library")
    name, card = code(record["name"]), f"The card is {_THAN_LIBRARY[gain.verdict()]}: {_points(gain)}."
    if findings.leader(results) != "library":
        return f"Of the other ready-made strategies, {name} does best. {card}"
    lead = f"Play the ready-made {name}, which does best for {setting}. {from_backticks(record['summary'])}"
    if "rule" in results.tables:
        lead += f" It beats the best short rule by {_points(findings.library_over_rule(results))}."
    return f"{lead} {card}"


def _settling(results: Results) -> Iterator[str]:
    if "settled" in results.info:
        ending = "settled after" if results.info["settled"] else "had not settled when it stopped, after"
        yield (
            f"The search {ending} {results.info['replies']} rounds of replies. The best reply found to the card gains "
            f"{_points(findings.gain(results, 'best_reply'))}. Among rivals who call at once, the same card gains "
            f"{_points(findings.gain(results, 'among_instant'))}."
        )


def _free_counting(results: Results, experiment: StoredExperiment) -> Iterator[str]:
    tempo, record = experiment.players[0].tempo, _library_record(results)
    favoured = {
        "the rule": "rule" in results.tables and results.rule["break_even_think"].notna().any(),
        "the card": findings.card_gains(results) and Policy.of(results.card).counts.any(),
        code(record["name"]): findings.leader(results) == "library" and record.get("may_count"),
    }
    if any(favoured.values()) and not experiment.tempos[tempo].think:
        yield counting_was_free([name for name, counts in favoured.items() if counts], [tempo])
