"""When to hold and when to call: the short rule, the card, and what they are worth."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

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
from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import code, unmarked
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RULES = (
    Column("kind", "Rule"),
    Column("gain", "Gain", "points"),
    Column("break_even_think", "Seconds to count, at most", "number"),
    Column("call_when", "Calls when", "code"),
)
_LINES = (Column("moment", "At the table"), Column("stack", "Stack"), Column("choice", "What to do"))
_GAINS = (
    Column("what", "Who"),
    Column("gain", "Gain", "points"),
    Column("over", "Compared with"),
    Column("win_rate", "Win rate", "percent"),
)
_WHO = {"best_reply": "Best reply to the card", "among_instant": f"The card, among {code('instant')}"}
_CASES = (
    Column("case", "Case"),
    Column("advice", "Choice"),
    Column("gain", "Gain from holding", "points"),
    Column("per_thousand", "Times in 1,000 games", "number"),
)
_WHY = {
    "costly": "to spot this case you would have to count, which cost more time than it gained",
    "simpler": "counting to spot this case gained nothing in the search's games",
    "unseen": "the search's own games did not show this, and the fresh ones only measure",
}
_HOLDING = "To hold the gorilla is to play on: lay a card if you can, or else draw one. Then ask yourself again."
_CARD = (
    "The card is for a player who can watch more than a short rule asks. Look at it each time that you could call.",
    "Behind, level and ahead say how you would stand against the best rival if you called now, with each card in a "
    "rival's hand as 1 point. The stack is the cards left to draw, for each gorilla that is still hidden. The cards on "
    "your right are those in that neighbour's hand.",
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
            partial(_draw, results),
            "Find your row by what you see, and your column by how you would stand if you called now.",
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
    yield Prose("Following the rule", (_HOLDING, "To simulate a player who follows it:"), to_copy=flag)
    rules = results.rule.assign(kind=["Counts nothing", "May count"])[::-1]
    note = "Each gain is in percentage points of win rate, over calling at once. Slower counting takes it all away."
    yield Table("The short rules", rules, _RULES, headline=True, note=note)


def _card_in_words(card: pd.DataFrame) -> Iterator[Section]:
    stages = {words: pd.DataFrame(lines(card, last), columns=list(Line._fields)) for last, words in STAGES.items()}
    uniform = {words: frame["choice"][0] for words, frame in stages.items() if set(frame["choice"]) < {"hold", "call"}}
    items = tuple(f"{words}: always {choice}." for words, choice in uniform.items())
    yield Prose("The card", (_HOLDING,) if len(uniform) == len(stages) else _CARD, items, headline=True)
    for words, frame in stages.items():
        if words not in uniform:
            yield Table(f"The card: {words.lower()}", frame, _LINES, headline=True, note="Otherwise call.", grid=True)


def _worth(gains: pd.DataFrame) -> Table:
    frame = gains.assign(
        what=[_WHO.get(measure, "The card") for measure in gains["measure"]],
        over=["the card" if name == "card" else code(name) for name in gains["over"]],
    )
    note = f"Each gain is in percentage points, from {counted(gains['games'].iloc[0], 'paired game')}."
    return Table("What the card is worth", frame, _GAINS, headline=True, note=note)


def _every_case(card: pd.DataFrame, thinks: bool) -> Table:
    cases = card.to_dict("records")
    frame = card.assign(
        case=list(map(_case_words, cases)),
        advice=[
            f"{case['choice']} (all the same: {_WHY[why]})" if why else case["choice"] + " (close)" * case["too_close"]
            for case, why in zip(cases, findings.disputes(card, thinks), strict=True)
        ],
        **{f"per_thousand{end}": 1000 * card[f"per_game{end}"] for end in ("", "_low", "_high")},
    )[card["decisions"] > 0]
    note = (
        "The gain is the percentage points that one decision to hold adds to your chance of winning, if you follow the "
        f"card afterwards. The table has {len(frame)} intervals, so expect one in twenty to miss."
    )
    return Table("Every case that came up", frame, _CASES, note=note)


def _case_words(case: Case) -> str:
    lead, stack = lead_words(band_of(case, "lead_if_called")), span(band_of(case, STACK))
    moment = moment_words(case) + f", stack {stack}" * (not case["rival_calling"])
    return f"{'Ends the game' if case['ends_game'] else 'May go on'}, {lead}. {moment}"


def _draw(results: Results) -> "Axes":
    from gorilla_sim.commands.solve.plots import card

    return card(results)
