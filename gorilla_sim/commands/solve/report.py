"""When to hold and when to call: the short rule, the card, and what they are worth."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.solve.card import (
    STACK,
    STAGES,
    Case,
    Line,
    Policy,
    band_of,
    lead_words,
    lines,
    moment_words,
    setting_words,
    span,
    strategy_source,
)
from gorilla_sim.commands.solve.compute import SolveRequest
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE, MOST_THINK
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.inputs.caller import command_line
from gorilla_sim.present.document import (
    Column,
    Picture,
    Prose,
    Report,
    Section,
    Table,
    code,
    counting_was_free,
    from_backticks,
    unmarked,
)
from gorilla_sim.present.numbers import at_least, counted, estimate, one_more_win
from gorilla_sim.stats import Estimate, Verdict
from gorilla_sim.store.results import Results

# What the tables of `solve` show for sure. A folder from before the short rules has no `rule` table.


def gain_of(results: Results, measure: str) -> Estimate:
    """A row of `gains`."""
    return Estimate.of(results.gains.set_index("measure").loc[measure], "gain")


def library_over_rule(results: Results) -> Estimate:
    return Estimate.of(results.info, "library_over_rule")


def leader(results: Results) -> Literal["rule", "card", "library"]:
    """What to recommend first: the short rule, unless a ready-made strategy surely beats it."""
    card_over_library = gain_of(results, "over_library").verdict()
    if "rule" not in results.tables:
        return "library" if card_over_library is Verdict.BELOW else "card"
    if not library_over_rule(results).surely_above():
        return "rule"
    return "card" if card_over_library is Verdict.ABOVE else "library"


def card_gains(results: Results) -> bool:
    return bool(gain_of(results, "over_instant").surely_above())


def disputed(card: pd.DataFrame) -> NDArray[np.bool_]:
    """For each case, whether the fresh games surely favour the other choice."""
    gains = Estimate.of(card, "gain")
    return np.where(card["choice"] == "hold", gains.surely_below(), gains.surely_above())


def disputes(card: pd.DataFrame, thinks: bool) -> list[str]:
    """For each disputed case, why the card keeps its own choice; else ""."""
    reasons = np.where(Policy.of(card).counts, "unseen", "costly" if thinks else "simpler")
    return [str(reason) for reason in np.where(disputed(card), reasons, "")]


# The answer of `solve` in plain words: the short rule, and then the card.

REACTION = 0.25  # seconds, for the simplest of reactions
_THAN_LIBRARY = {Verdict.ABOVE: "better", Verdict.UNSURE: "not clearly better", Verdict.BELOW: "worse"}


def answer(results: Results, experiment: StoredExperiment, setting: str) -> tuple[str, ...]:
    parts = {
        "rule": [*_rules(results, setting)] if "rule" in results.tables else [],
        "card": [" ".join([_card(results, setting), *_where_it_holds(results)])],
        "library": [_library(results, setting)],
    }
    first = parts.pop(leader(results))
    rest = (paragraph for part in parts.values() for paragraph in part)
    return (*first, *rest, *_settling(results), *_free_counting(results, experiment))


def _points(gain: Estimate) -> str:
    return f"{estimate(*gain, 'points')} percentage points"


def _rules(results: Results, setting: str) -> Iterator[str]:
    plain, best = results.rule.to_dict("records")
    sentences = results.info["sentences"]
    yield ("" if leader(results) == "rule" else "The best short rule: ") + sentences[best["call_when"]]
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
    gain = _points(gain_of(results, "over_instant"))
    if leader(results) != "card":
        verdict = "beats calling at once by" if card_gains(results) else "shows no gain over calling at once:"
        return (
            f"There is also a card to print, which says hold or call in each of {len(results.card)} cases. "
            f"Followed exactly, the card {verdict} {gain}."
        )
    if card_gains(results):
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
    record, gain = _library_record(results), gain_of(results, "over_library")
    name, card = code(record["name"]), f"The card is {_THAN_LIBRARY[gain.verdict()]}: {_points(gain)}."
    if leader(results) != "library":
        return f"Of the other ready-made strategies, {name} does best. {card}"
    lead = f"Play the ready-made {name}, which does best for {setting}. {from_backticks(record['summary'])}"
    if "rule" in results.tables:
        lead += f" It beats the best short rule by {_points(library_over_rule(results))}."
    return f"{lead} {card}"


def _settling(results: Results) -> Iterator[str]:
    if "settled" in results.info:
        ending = "settled after" if results.info["settled"] else "had not settled when it stopped, after"
        yield (
            f"The search {ending} {results.info['replies']} rounds of replies. The best reply found to the card gains "
            f"{_points(gain_of(results, 'best_reply'))}. Among rivals who call at once, the same card gains "
            f"{_points(gain_of(results, 'among_instant'))}."
        )


def _free_counting(results: Results, experiment: StoredExperiment) -> Iterator[str]:
    tempo, record = experiment.players[0].tempo, _library_record(results)
    favoured = {
        "the rule": "rule" in results.tables and results.rule["break_even_think"].notna().any(),
        "the card": card_gains(results) and Policy.of(results.card).counts.any(),
        code(record["name"]): leader(results) == "library" and record.get("may_count"),
    }
    if any(favoured.values()) and not experiment.tempos[tempo].think:
        yield counting_was_free([name for name, counts in favoured.items() if counts], [tempo])


_RULES = (
    Column("kind", "Rule"),
    Column("gain", "Gain", "points"),
    Column("within", "Time to count"),
    Column("call_when", "Calls when", "code"),
)
_LINES = (Column("moment", "At the table"), Column("stack", "Stack"), Column("choice", "What to do"))
_GAINS = (Column("what", "Compared"), Column("gain", "Gain", "points"), Column("win_rate", "Win rate", "percent"))
_COMPARED = {
    "best_reply": "The best reply to the card, over the card",
    "among_instant": f"The card over {code('instant')}, among rivals who call at once",
}
_CASES = (
    Column("case", "Case"),
    Column("advice", "Choice"),
    Column("gain", "Gain from holding", "points"),
    Column("per_thousand", "Times in 1,000 games", "number"),
)
_WHY = {
    "costly": "To spot this case you would have to count, which costs more time than it gains.",
    "simpler": "To spot this case you would have to count, which gained nothing overall in the search.",
    "unseen": "The search did not see that, and the games that measure a card never change it.",
}
_STARRED = (
    " A star marks a case in which the other choice gains. The table of every case says why the card keeps its own."
)
_HOLDING = "To hold the gorilla is to play on: lay a card if you can, or else draw one. Then ask yourself again."
_BEHIND = (
    "Behind, level and ahead compare your score with the best rival's. To see where calling would leave you, score the "
    "round as if it ended now, with each card in a rival's hand as 1 point."
)
_CARD = (
    "The card is a table to print and keep in the box, for a player who can watch more than a short rule asks. Look "
    "at it each time that you could call.",
    f"{_BEHIND} The stack is the cards left to draw, divided by the gorillas that are still hidden. The cards on your "
    "right are those in that neighbour's hand.",
)
_ASSUMPTIONS = (
    "Whoever follows a rule or the card counts the score and the stack without a mistake, and always draws when there "
    "is nothing to lay.",
    "They are the best that the search found among their kind. A player who watches more can do better. None of the "
    "search's games count towards the figures here.",
)


def report_of(results: Results) -> Report:
    request = SolveRequest.of(results)
    experiment, card = request.experiment, results.card
    setting = setting_words(experiment, request.self_play)
    sections = (
        *_rules_table(results),
        *_card_in_words(card),
        Picture(
            "The card to print",
            lambda: plots_of(results).card(results),
            "Find your row by what you see, and your column by how you would stand if you called now."
            + _STARRED * bool(disputed(card).any()),
            "A grid that says whether to hold or call. The tables above have the same in words.",
            "card.png",
        ),
        _worth(results.gains),
        _every_case(card, thinks=experiment.tempos[experiment.players[0].tempo].think > 0),
    )
    files = {"strategy.py": strategy_source(card, f"For {unmarked(setting)}.")}
    return Report("Hold the gorilla, or call?", answer(results, experiment, setting), sections, _ASSUMPTIONS, files)


def _rules_table(results: Results) -> Iterator[Section]:
    if "rule" not in results.tables or (best := results.rule["call_when"].iloc[-1]) == CALL_AT_ONCE.call_when:
        return
    flag = command_line(["-p", f"when:{best}"])
    yield Prose(
        "Following the rule",
        (_HOLDING, *[_BEHIND] * ("lead" in best), "To simulate a player who follows it:"),
        to_copy=flag,
    )
    within = ["none" if math.isnan(each) else f"under {at_least(each)} s" for each in results.rule["break_even_think"]]
    rules = results.rule.assign(kind=["Counts nothing", "May count"], within=within)[::-1]
    note = (
        "Each gain is in percentage points of win rate, over calling at once. If counting takes about as long as the "
        "time shown, none of the gain is left."
    )
    yield Table("The short rules", rules, _RULES, headline=True, note=note)


def _card_in_words(card: pd.DataFrame) -> Iterator[Section]:
    stages = {words: pd.DataFrame(lines(card, last), columns=list(Line._fields)) for last, words in STAGES.items()}
    uniform = {words: frame["choice"][0] for words, frame in stages.items() if set(frame["choice"]) < {"hold", "call"}}
    items = tuple(f"{words}: always {choice}." for words, choice in uniform.items())
    yield Prose("The card", (_HOLDING,) if len(uniform) == len(stages) else _CARD, items, headline=True)
    for words, frame in stages.items():
        if words not in uniform:
            note = "Call wherever this does not say to hold."
            yield Table(f"The card: {words.lower()}", frame, _LINES, headline=True, note=note, grid=True)


def _worth(gains: pd.DataFrame) -> Table:
    rows = zip(gains["measure"], gains["over"], strict=True)
    frame = gains.assign(what=[_COMPARED.get(measure, f"The card over {code(over)}") for measure, over in rows])
    note = (
        f"Each gain is in percentage points, from the same {counted(gains['games'].iloc[0], 'game')} played both ways."
    )
    return Table("What the card is worth", frame, _GAINS, headline=True, note=note)


def _every_case(card: pd.DataFrame, thinks: bool) -> Table:
    cases = card.to_dict("records")
    frame = card.assign(
        case=list(map(_case_words, cases)),
        advice=list(map(_advice_words, cases, disputes(card, thinks))),
        **{f"per_thousand{end}": 1000 * card[f"per_game{end}"] for end in ("", "_low", "_high")},
    )[card["decisions"] > 0]
    note = (
        "The gain is the percentage points that one decision to hold adds to your chance of winning, if you follow the "
        f"card afterwards. The table has {len(frame)} intervals, so expect one in twenty to miss."
    )
    return Table("Every case that came up", frame, _CASES, note=note)


def _advice_words(case: Case, why: str) -> str:
    if why:
        return f"{case['choice']}, but {'holding' if case['choice'] == 'call' else 'calling'} gains. {_WHY[why]}"
    return f"{case['choice']}{' (not sure)' * case['too_close']}"


def _case_words(case: Case) -> str:
    lead, stack = lead_words(band_of(case, "lead_if_called")), span(band_of(case, STACK))
    moment = moment_words(case) + f", stack {stack}" * (not case["rival_calling"])
    return f"{'Ends the game' if case['ends_game'] else 'May go on'}, {lead}. {moment}"
