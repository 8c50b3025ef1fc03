"""When to hold and when to call: the short rule, the card, and what they are worth."""

import math
from collections.abc import Iterator

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.solve import findings
from gorilla_sim.commands.solve.answer import answer
from gorilla_sim.commands.solve.card import STACK, band_of
from gorilla_sim.commands.solve.card_source import strategy_source
from gorilla_sim.commands.solve.card_text import (
    STAGES,
    Case,
    Line,
    lead_words,
    lines,
    moment_words,
    setting_words,
    span,
)
from gorilla_sim.commands.solve.request import SolveRequest
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE
from gorilla_sim.inputs.shell import command_line
from gorilla_sim.present.document import Column, Picture, Prose, Report, Section, Table
from gorilla_sim.present.numbers import at_least, counted
from gorilla_sim.present.wording import code, unmarked
from gorilla_sim.store.results import Results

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
        *_rules(results),
        *_card_in_words(card),
        Picture(
            "The card to print",
            lambda: plots_of(results).card(results),
            "Find your row by what you see, and your column by how you would stand if you called now."
            + _STARRED * bool(findings.disputed(card).any()),
            "A grid that says whether to hold or call. The tables above have the same in words.",
            "card.png",
        ),
        _worth(results.gains),
        _every_case(card, thinks=experiment.tempos[experiment.players[0].tempo].think > 0),
    )
    files = {"strategy.py": strategy_source(card, f"For {unmarked(setting)}.")}
    return Report("Hold the gorilla, or call?", answer(results, experiment, setting), sections, _ASSUMPTIONS, files)


def _rules(results: Results) -> Iterator[Section]:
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
        advice=list(map(_advice_words, cases, findings.disputes(card, thinks))),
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
