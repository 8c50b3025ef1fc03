"""A recorded game, in words and laid out for the script that plays it back."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from gorilla_sim.analysis.replay import Record, banks, round_starts, without_waits
from gorilla_sim.model.terms import ARROWS
from gorilla_sim.present.document import TEMPO_CAVEAT, Column, Playback, Prose, Report, Table, code, listed, named
from gorilla_sim.present.numbers import counted

_SAYINGS = {
    "draw": "draws {card}",
    "lay": "lays {card}",
    "blocked": "is blocked by a rival, and keeps {card}",
    "ready": "has a gorilla and may call",
    "think": "stops to count, so their next action takes {pause:g} s longer",
    "declined": "could lay a card, but draws instead",
    "calling": "starts to call",
    "done": "can do no more in this round",
    "call": "calls, and the round ends",
}
_SOURCES = {
    "path_points": "own path",
    "gorilla_points": "own gorilla",
    "passed_card_points": "passed cards",
    "passed_gorilla_points": "passed gorillas",
    "bonus_points": "bonus",
}
_ENDINGS = {
    "caught": "Enough gorillas are caught, so the game is over.",
    "no_gorillas": "No gorilla is left in the stack, so the game is over.",
    "uncalled": "Nobody called, so the game is over.",
}


def game_report(record: Record) -> Report:
    """Who won, and each round's points. Its one section is the timeline."""
    players = pd.DataFrame(record["players"])
    rounds = {f"R{at}": [part["points"] for part in each["parts"]] for at, each in enumerate(record["rounds"], 1)}
    columns = [Column("name", "Player"), Column("score", "Score", "count")]
    if players["head_start"].any():
        columns.append(Column("head_start", "Head start", "count"))
    columns += [Column(name, name, "count") for name in rounds]
    return Report(
        f"Game {record['game']}",
        (outcome(record),),
        (Prose("The whole game in words", ("\n".join(timeline(record)),)),),
        table=Table("Points by round", players.assign(**rounds), tuple(columns)),
        players=tuple(players["name"]),
        playbacks=(Playback("The game", record),),
    )


def timeline(record: Record) -> Iterator[str]:
    """The game, a line at a time."""
    players = record["players"]
    seated = [named(player["name"]) for player in sorted(players, key=lambda player: player["seat"])]
    yield f"Game {record['game']}. Seats, each passing to the next: {', '.join(seated)}."
    for player in players:
        if player["head_start"]:
            yield f"{named(player['name'])} has a head start of {counted(player['head_start'], 'point')}."
        if player.get("start_delay"):
            yield f"{named(player['name'])} starts every round {player['start_delay']:g} s late."
    if "bonus" in record:
        yield f"Bonus at the end of each round: {code(record['bonus'])}"
    events, scores = without_waits(record)["events"], banks(record)
    for number, played in enumerate(record["rounds"], 1):
        yield ""
        yield f"Round {number}"
        for event in events:
            if event["round"] == number:
                yield f"{event['milliseconds'] / 1000:8.2f} s  {saying(record, event)}"
        for player, part, bank in zip(players, played["parts"], scores[number], strict=True):
            yield f"{'':12}{named(player['name'])} {banking(part)}, and has {bank}."
        yield f"{'':12}Gorillas caught: {played['caught']}. The game ends at {record['gorillas_to_end']}."
    yield ""
    yield outcome(record)
    yield TEMPO_CAVEAT


def saying(record: Record, event: dict[str, Any]) -> str:
    kind, card = event["kind"], event.get("card")
    if kind == "uncalled":
        return "The round ends with no call."
    name = named(record["players"][event["player"]]["name"])
    if kind == "draw" and card is None:
        return f"{name} finds the stack empty."
    if kind == "call" and event.get("slip"):
        return f"{name} calls, but the path has a slip in it. The round ends."
    slip = ", and slips without noticing" if event.get("slip") else ""
    return f"{name} {_SAYINGS[kind].format(card=_card(card or ''), pause=event.get('pause', 0) / 1000)}{slip}."


def banking(part: dict[str, int]) -> str:
    """What a player got from a round: 'banks 7 (own path 2, own gorilla 5)'."""
    details = [f"{name} {part[source]}" for source, name in _SOURCES.items() if part.get(source)]
    if part["fault_points"]:
        details.append(f"{part['fault_points']} lost to the slip")
    total = f"banks {part['points']}" if part["points"] >= 0 else f"loses {-part['points']}"
    return f"{total} ({', '.join(details)})" if details else "banks nothing"


def outcome(record: Record) -> str:
    winners = [player for player in record["players"] if player["win_share"]]
    names, points = listed(named(player["name"]) for player in winners), counted(winners[0]["score"], "point")
    result = f"{names} wins with {points}." if len(winners) == 1 else f"{names} share the win with {points} each."
    return f"{result} {_ENDINGS[record['ending']]}"


def _card(name: str) -> str:
    return (
        "a gorilla" if name == "gorilla" else f"{'an' if name.startswith('up') else 'a'} {name.replace('_', '-')} card"
    )


# For the script that plays a game back.

_MARGIN = 2  # cells of bare floor round the paths, with room for a home's number and a gorilla


def laid_out(playback: Playback) -> dict[str, Any]:
    record = without_waits(playback.record)
    players, rounds = record["players"], _rounds(record)
    number, clock = playback.moment or (1, 0)
    seats = sorted(enumerate(players), key=lambda entry: entry[1]["seat"])
    return {
        "caption": playback.caption,
        "seats": [{"index": index, **player} for index, player in seats],
        "head_starts": any(player["head_start"] for player in players),
        "gorillas_to_end": record["gorillas_to_end"],
        "bonus": record.get("bonus"),
        "data": {
            "seats": [player["seat"] for player in players],
            "homes": [player["home"] for player in players],
            "delays": [1000 * player.get("start_delay", 0) for player in players],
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
