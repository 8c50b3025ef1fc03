"""When to hold and when to call: the card, and what it is worth."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from gorilla_sim.commands.solve.card_text import Place, mark, place, setting_words, strategy_source
from gorilla_sim.present.document import Column, Picture, Report, Table
from gorilla_sim.present.numbers import counted, estimate
from gorilla_sim.present.wording import listed
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GAINS = (
    Column("what", "Who"),
    Column("win_rate", "Win rate", "percent"),
    Column("over", "Compared with"),
    Column("gain", "Gain", "points"),
)
_WHO = {"best_reply": "Best reply to the card", "among_instant": "The card, among instant"}
_CASES = (
    Column("standing", "If you called now"),
    Column("situation", "At the table"),
    Column("advice", "Choice"),
    Column("gain", "Gain from holding", "points"),
    Column("per_thousand", "Times in 1,000 games", "number"),
)
_HOW_TO_READ = (
    "Look at it each time that you could call. Find your row by counting the score as if you called now, and your "
    "column by what you see. To hold is to lay a card if you can, or else to draw one, and then to look again."
)
_KEY = (
    "H is hold and C is call; h? and c? are too close to tell, and a dot never came up. The three marks of a "
    "column are for {} cards in the stack for each unseen gorilla. The two of the last are for: can lay, cannot."
)
_ASSUMPTIONS = (
    "The card assumes that you can count the score, the stack and the gorillas exactly, and that looking at it takes "
    "no time. It always draws when there is nothing to lay.",
    "It is the best that the search found among cards with these rows and columns. A player who watches more can do "
    "better. None of the search's games count towards the figures here.",
)


def report_of(results: Results) -> Report:
    card, gains = results.tables["card"], results.tables["gains"]
    setting = setting_words(results.info)
    by_measure = {row["measure"]: row for row in gains.to_dict("records")}
    answer = (
        _verdict(by_measure["over_instant"], setting),
        *_advice(card),
        _library(by_measure["over_library"]),
        *(_settling(results.info, by_measure) if "best_reply" in by_measure else ()),
    )
    alt = "A grid that says whether to hold or call. The next table has the same in letters."
    sections = (
        Picture("The card", partial(_draw, results), _HOW_TO_READ, alt, "card.png"),
        _letters(card),
        Table(
            "What the card is worth",
            gains.assign(
                what=[_WHO.get(measure, "The card") for measure in gains["measure"]],
                over=gains["over"].replace("card", "the card"),
            ),
            _GAINS,
            headline=True,
            note=f"Each gain is in percentage points, from {counted(gains['games'].iloc[0], 'paired game')}.",
        ),
        _every_case(card),
    )
    files = {"strategy.py": strategy_source(card, f"For {setting}.")}
    return Report("Hold the gorilla, or call?", answer, sections, _ASSUMPTIONS, files)


def _points(row: Mapping[Any, Any]) -> str:
    return f"{estimate(row['gain'], row['gain_low'], row['gain_high'], 'points')} percentage points"


def _verdict(row: Mapping[Any, Any], setting: str) -> str:
    if row["gain_low"] > 0:
        return f"For {setting}, the card beats calling at once by {_points(row)} of win rate."
    return f"Just call. For {setting}, the best card found shows no gain over calling at once: {_points(row)}."


def _advice(card: pd.DataFrame) -> Iterator[str]:
    held = card[(card["choice"] == "hold") & (card["decisions"] > 0)]
    if held.empty:
        yield "The card says to call in every case that came up."
        return
    clear = held[~held["too_close"]]
    yield (
        f"It says to hold in {len(held)} of the {counted(int((card['decisions'] > 0).sum()), 'case')} that came up, "
        f"and {len(clear)} of those are clear."
    )
    if clear.empty:
        return
    if not clear["ends_game"].all():
        yield "Holding can pay even when a call may not end the game."
    elif (below := clear["lead_if_called_below"]).isna().any():
        yield "Holding clearly pays only when your call would end the game."
    else:
        most = int(below.max()) - 1
        standing = (
            "behind" if most < 0 else f"no more than {counted(most, 'point')} ahead" if most else "level or behind"
        )
        yield f"Holding clearly pays only when your call would end the game, and leave you {standing}."


def _library(row: Mapping[Any, Any]) -> str:
    verdict = "better" if row["gain_low"] > 0 else "worse" if row["gain_high"] < 0 else "not clearly better"
    best = f"Of the other built-in and library strategies, {row['over']} does best."
    return f"{best} The card is {verdict}: {_points(row)}."


def _settling(info: Mapping[str, Any], rows: Mapping[str, Mapping[Any, Any]]) -> Iterator[str]:
    ending = "settled after" if info["settled"] else "had not settled when it stopped, after"
    yield (
        f"The search {ending} {info['replies']} rounds of replies. "
        f"The best reply found to the card gains {_points(rows['best_reply'])}."
    )
    yield f"Among rivals who call at once, the same card gains {_points(rows['among_instant'])}."


def _placed(card: pd.DataFrame) -> pd.DataFrame:
    cases = card.to_dict("records")
    places = pd.DataFrame(map(place, cases), columns=list(Place._fields), index=card.index)
    return card.join(places).assign(mark=[mark(case).ljust(2) for case in cases])


def _letters(card: pd.DataFrame) -> Table:
    placed = _placed(card)
    placed["standing"] = placed["ends_game"].map({False: "Goes on, ", True: "Ends, "}) + placed["lead"]
    moments = list(placed["moment"].unique())
    marks = placed.groupby(["standing", "moment"], sort=False)["mark"].agg(" ".join).unstack()
    frame = marks.loc[placed["standing"].unique(), moments].reset_index()
    columns = (Column("standing", "If you called now"), *(Column(moment, moment) for moment in moments))
    stacks = listed(placed.loc[~placed["rival_calling"], "detail"].unique())
    return Table("The card in letters", frame, columns, headline=True, note=_KEY.format(stacks))


def _every_case(card: pd.DataFrame) -> Table:
    met = _placed(card)[card["decisions"] > 0]
    detail = met["detail"].where(met["rival_calling"], "stack " + met["detail"])
    frame = met.assign(
        standing=met["stage"] + ", " + met["lead"],
        situation=met["moment"] + ", " + detail.replace("cannot", "nothing to lay"),
        advice=met["choice"] + met["too_close"].map({False: "", True: " (close)"}),
        **{f"per_thousand{end}": 1000 * met[f"per_game{end}"] for end in ("", "_low", "_high")},
    )
    note = (
        "The gain is the percentage points that one decision to hold adds to your chance of winning, if you follow the "
        f"card afterwards. The stack is counted for each unseen gorilla. The table has {len(met)} intervals, so "
        "expect one in twenty to miss."
    )
    return Table("Every case that came up", frame, _CASES, note=note)


def _draw(results: Results) -> "Figure":
    from gorilla_sim.commands.solve import plots as solve
    from gorilla_sim.present.plots import style

    return style.figure_of(solve.card(results))
