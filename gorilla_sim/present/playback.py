"""A recorded game, laid out for the script that plays it back."""

import math
from typing import Any

from gorilla_sim.analysis.replay import Record, banks, round_starts, without_waits
from gorilla_sim.model.cards import ARROWS
from gorilla_sim.present.document import Playback
from gorilla_sim.present.timeline import banking, outcome, saying

_MARGIN = 2  # cells of bare floor round the paths, with room for a home's number and a gorilla


def playback_context(playback: Playback) -> dict[str, Any]:
    record = without_waits(playback.record)
    players, rounds = record["players"], _rounds(record)
    number, clock = playback.moment or (1, 0)
    seats = sorted(enumerate(players), key=lambda entry: entry[1]["seat"])
    return {
        "title": playback.title,
        "caption": playback.caption,
        "seats": [{"index": index, "name": player["name"]} for index, player in seats],
        "gorillas_to_end": record["gorillas_to_end"],
        "bonus": record.get("bonus"),
        "data": {
            "seats": [player["seat"] for player in players],
            "homes": [player["home"] for player in players],
            "winners": [index for index, player in enumerate(players) if player["win_share"]],
            "arrows": {card.name.lower(): arrows for card, arrows in ARROWS.items()},
            "outcome": outcome(record),
            "rounds": rounds,
            "opening": rounds[number - 1]["start"] + clock,
            "end": rounds[-1]["end"],
            **_floor(record),
        },
    }


def _rounds(record: Record) -> list[dict[str, Any]]:
    """Each round with its events. `banks` and `caught` are pairs: before its scoring, and after."""
    rounds, stack, scores, starts = [], record["cards"], banks(record), round_starts(record)
    caught = [0, *(played["caught"] for played in record["rounds"])]
    for index, played in enumerate(record["rounds"]):
        events = [event for event in record["events"] if event["round"] == index + 1]
        rounds.append(
            {
                "number": index + 1,
                "start": starts[index] + index,  # a step later each round, so that the slider can rest on a scoring
                "end": starts[index + 1] + index,
                "caller": next((event["player"] for event in events if event["kind"] == "call"), None),
                "stack": stack,
                "banks": scores[index : index + 2],
                "caught": caught[index : index + 2],
                "scoring": [banking(part).capitalize() for part in played["parts"]],
                "events": [event | {"saying": saying(record, event)} for event in events],
            }
        )
        stack -= sum(event["kind"] == "draw" and "card" in event for event in events)
    return rounds


def _floor(record: Record) -> dict[str, Any]:
    """The square to show, in the page's frame where y points down, and how far to shift each player's cells.

    Separate floors are set side by side, since their paths may cover the same cells.
    """
    players = record["players"]
    cells = [[player["home"]] for player in players]
    for event in record["events"]:
        if event["kind"] == "lay":
            cells[event["player"]].append(event["cell"])
    if record["floor"] == "shared":
        x, y, side = _square([cell for own in cells for cell in own])
        return {"view": [x - side / 2, -y - side / 2, side, side], "shifts": [[0, 0]] * len(players)}

    squares, across = [_square(own) for own in cells], math.ceil(math.sqrt(len(players)))
    side = max(side for *_, side in squares) + 1
    places = [(player["seat"] % across * side, player["seat"] // across * side) for player in players]
    return {
        "view": [-side / 2, -side / 2, across * side, math.ceil(len(players) / across) * side],
        "shifts": [[left - round(x), -top - round(y)] for (left, top), (x, y, _) in zip(places, squares, strict=True)],
        "own_floors": [[left - side / 2 + 0.3, top - side / 2 + 0.3, side - 0.6, side - 0.6] for left, top in places],
    }


def _square(cells: list[list[int]]) -> tuple[float, float, int]:
    """The centre and side of a square round the cells."""
    xs, ys = zip(*cells, strict=True)
    side = max(max(xs) - min(xs), max(ys) - min(ys)) + 2 * _MARGIN
    return (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, side
