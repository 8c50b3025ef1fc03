"""The example games of a run, each with a line on why it is worth watching."""

from collections.abc import Mapping
from typing import Any

from gorilla_sim.present.document import Playback
from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import named

_HOLDS = {
    "paid": ("A hold that paid", "and then calls"),
    "scooped": ("A hold that was scooped", "until a rival calls first"),
}


def playbacks(examples: list[Mapping[str, Any]]) -> tuple[Playback, ...]:
    """Kinds that a later version may have stored are left out."""
    holds = [_hold(example) for example in examples if example["kind"] in _HOLDS]
    return (*holds, *(_closest(example) for example in examples if example["kind"] == "closest"))


def _hold(example: Mapping[str, Any]) -> Playback:
    hold, record = example["hold"], example["record"]
    player, (title, end) = record["players"][hold["player"]], _HOLDS[example["kind"]]
    caption = (
        f"In round {hold['round']} of game {example['game']}, {named(player['name'])} has a gorilla ready for "
        f"{hold['held_milliseconds'] / 1000:.1f} s, {end}. The game ends in "
        f"{_result(player['win_share'], player['score'])}."
    )
    at_once = hold["win_share_at_once"], hold["score_at_once"]
    if at_once == (player["win_share"], player["score"]):
        caption += " Calling at once would have ended the same way."
    else:
        caption += f" With the same luck, calling at once would have meant {_result(*at_once)}."
    return Playback(title, record, caption, (hold["round"], hold["ready_milliseconds"]))


def _closest(example: Mapping[str, Any]) -> Playback:
    record = example["record"]
    *_, second, first = sorted(player["score"] for player in record["players"])
    finish = "ends in a tie" if first == second else f"is won by {counted(first - second, 'point')}"
    caption = f"Game {example['game']} {finish}. Of the first {counted(example['searched'], 'game')}, none is closer."
    return Playback(
        "The closest finish", record, caption, (len(record["rounds"]), record["rounds"][-1]["milliseconds"])
    )


def _result(win_share: float, score: int) -> str:
    result = "a win" if win_share == 1 else "a shared win" if win_share else "a loss"
    return f"{result} with {counted(score, 'point')}"
