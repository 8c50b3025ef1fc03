"""The hold-or-play card in words and in Python. Both are made from the stored table alone, so they agree with it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import listed

Case = Mapping[Any, Any]  # a row of the table

_STACK = "stack_per_unseen_gorilla"
_STAGES = {False: "The game may go on", True: "A call ends the game"}


class Place(NamedTuple):
    """Where a case stands on the card: two headings for its row, and two for its column."""

    stage: str
    lead: str
    moment: str
    detail: str


def place(case: Case) -> Place:
    if case["rival_calling"]:
        moment, detail = "A rival is calling", "can lay" if case["can_lay"] else "cannot"
    else:
        moment = (
            "You can lay" if case["can_lay"] else f"Nothing to lay, {_span(*_band(case, 'right_hand'))} on your right"
        )
        detail = _span(*_band(case, _STACK))
    return Place(_STAGES[case["ends_game"]], _lead_words(*_band(case, "lead_if_called")), moment, detail)


def _lead_words(low: int | None, below: int | None) -> str:
    """`6+ behind`, `level`, `2-3 ahead`. No band of the card has both a lead and a deficit in it."""
    if (low, below) == (0, 1):
        return "level"
    if below is not None and below <= 1:
        return f"{_span(1 - below, None if low is None else 1 - low)} behind"
    return f"{_span(low, below)} ahead"


def mark(case: Case) -> str:
    """`H` to hold and `C` to call, `h?` and `c?` if it is too close to tell, or a dot if the case never arose."""
    letter: str = case["choice"][0]
    return "." if not case["decisions"] else f"{letter}?" if case["too_close"] else letter.upper()


def setting_words(info: Mapping[str, Any]) -> str:
    """`adult tempo against 3 rivals playing instant`, or `a table of 4 who all follow the card, at adult tempo`."""
    you, *rivals = info["experiment"]["players"]
    if info["request"]["self_play"]:
        return f"a table of {len(rivals) + 1} who all follow the card, at {you['tempo']} tempo"
    kinds = Counter(rival["label"] + f"@{rival['tempo']}" * (rival["tempo"] != you["tempo"]) for rival in rivals)
    field = listed(f"{counted(count, 'rival')} playing {kind}" for kind, count in kinds.items())
    return f"{you['tempo']} tempo against {field}"


def strategy_source(card: pd.DataFrame, setting: str) -> str:
    """A strategy file that plays the card. `setting` is a line of text that says what it was made for."""
    # As a comment's, the text cannot end early and run as code, whatever names it holds.
    heading = "".join(letter if letter.isprintable() else " " for letter in setting)
    lines = ['"""Made by `gorilla-sim solve`. It plays every row of the card.csv beside it."""', "", f"# {heading}", ""]
    lines += ["from gorilla_sim import View, strategy", "", "", "@strategy", "def card(view: View) -> bool:"]
    lines += ['    """Hold in the cases that the card lists, and call in all others."""']
    rows: dict[str, list[str]] = {}
    for case in _holds(card):
        standing = [_flag(case, "ends_game"), *_within(case, "lead_if_called", "lead")]
        moment = [_flag(case, "rival_calling"), _flag(case, "can_lay"), *_within(case, "right_hand", "right")]
        moment += _within(case, _STACK, "gap")
        rows.setdefault(" and ".join(standing), []).append(" and ".join(moment))
    if rows:
        lines += ["    ends_game, rival_calling, can_lay = view.ends_game, view.rival_calling, view.can_lay"]
        lines += ["    lead, right, unseen = view.lead_if_called, view.right_hand, view.unseen_gorillas"]
        lines += ["    gap = view.stack / unseen if unseen else 1000.0  # cards in the stack for each unseen gorilla"]
    for standing_test, moments in rows.items():
        lines += [f"    if {standing_test}:"]
        for test in moments:
            lines += [f"        if {test}:", "            return False"]
    return "\n".join([*lines, "    return True", ""])


def _holds(card: pd.DataFrame) -> Iterator[Case]:
    """The cases that say to hold. Neighbours that differ only in the stack are joined into one."""
    for (choice, *_), run in groupby(card.to_dict("records"), key=lambda case: (case["choice"], *place(case)[:3])):
        cases = list(run)
        if choice == "hold" and cases[0]["rival_calling"]:
            yield from cases
        elif choice == "hold":
            yield cases[0] | {f"{_STACK}_below": cases[-1][f"{_STACK}_below"]}


def _band(case: Case, name: str) -> tuple[int | None, int | None]:
    low, below = case[f"{name}_from"], case[f"{name}_below"]
    return None if pd.isna(low) else int(low), None if pd.isna(below) else int(below)


def _span(low: int | None, below: int | None) -> str:
    low = low or 0
    return f"{low}+" if below is None else f"{low}" if below == low + 1 else f"{low}-{below - 1}"


def _flag(case: Case, name: str) -> str:
    return name if case[name] else f"not {name}"


def _within(case: Case, name: str, variable: str) -> Iterator[str]:
    low, below = _band(case, name)
    if low is not None:
        yield f"{variable} >= {low}" if below is None else f"{low} <= {variable} < {below}"
    elif below is not None:
        yield f"{variable} < {below}"
