"""The hold-or-play card in words. They are made from the stored table alone, so they agree with it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from gorilla_sim.commands.solve.card import STACK, Band, band_of, joined
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import code, listed

Case = Mapping[Any, Any]  # a row of the table

STAGES = {True: "Your call would end the game", False: "The game may go on"}


class Line(NamedTuple):
    """What the card says for one or more moments, at every lead."""

    moment: str
    stack: str
    choice: str


def lines(card: pd.DataFrame, ends_game: bool) -> Iterator[Line]:
    """The card for one stage of the game. Stacks for which it says the same are joined."""
    moments: dict[str, dict[Band, list[Case]]] = {}
    for case in card[card["ends_game"] == ends_game].to_dict("records"):
        moments.setdefault(moment_words(case), {}).setdefault(band_of(case, STACK), []).append(case)
    for moment, stacks in moments.items():
        for choice, band in joined([(_choice_words(cases), band) for band, cases in stacks.items()]):
            yield Line(moment, "any" if band == (None, None) else span(band), choice)


def moment_words(case: Case) -> str:
    if case["rival_calling"]:
        return f"A rival is calling, {'you can lay' if case['can_lay'] else 'nothing to lay'}"
    if case["can_lay"]:
        return "You can lay"
    cards = span(band_of(case, "right_hand"))
    return f"Nothing to lay, {cards} card{'s' * (cards != '1')} on your right"


def lead_words(band: Band) -> str:
    """`6 or more behind`, `level`, `2 behind to 1 ahead`."""
    least, most = band[0], None if band[1] is None else band[1] - 1
    if least is not None and most is not None:
        return _point(least) if least == most else f"{_point(least)} to {_point(most)}"
    end, side, further = (least, "ahead", 1) if most is None else (most, "behind", -1)
    distance = (end or 0) * further
    if distance < 0:
        return f"no more than {_point(end or 0)}"
    return f"level or {side}" if not distance else side if distance == 1 else f"{distance} or more {side}"


def span(band: Band) -> str:
    """Of what cannot be negative: `0-7`, `1`, `16+`."""
    low, below = band[0] or 0, band[1]
    return f"{low}+" if below is None else f"{low}" if below == low + 1 else f"{low}-{below - 1}"


def setting_words(experiment: StoredExperiment, self_play: bool) -> str:
    """`adult tempo against 3 rivals playing instant`, or `a table of 4 who follow the card, at adult tempo`."""
    you, *rivals = experiment.players
    if self_play:
        return f"a table of {len(rivals) + 1} who follow the card, at {you.tempo} tempo"
    kinds = Counter(rival.label + f"@{rival.tempo}" * (rival.tempo != you.tempo) for rival in rivals)
    field = listed(f"{counted(count, 'rival')} playing {code(kind)}" for kind, count in kinds.items())
    return f"{you.tempo} tempo against {field}"


def _choice_words(cases: Sequence[Case]) -> str:
    runs = joined([(case["choice"], band_of(case, "lead_if_called")) for case in cases])
    if len(runs) == 1:
        return runs[0][0]
    if [choice for choice, _ in runs] == ["hold", "call"] and (runs[1][1][0] or 0) > 1:
        return f"hold unless {lead_words(runs[1][1])}"
    return "hold if " + ", or ".join(lead_words(band) for choice, band in runs if choice == "hold")


def _point(lead: int) -> str:
    return f"{lead} ahead" if lead > 0 else f"{-lead} behind" if lead else "level"
