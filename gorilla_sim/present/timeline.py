"""A recorded game in words, for the terminal and for the playback page. Names are marked, as in `wording`."""

from collections.abc import Iterator
from typing import Any

from gorilla_sim.analysis.replay import Record, banks, without_waits
from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import TEMPO_CAVEAT, code, listed, named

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


def timeline(record: Record) -> Iterator[str]:
    """The game, a line at a time."""
    players = record["players"]
    seated = [named(player["name"]) for player in sorted(players, key=lambda player: player["seat"])]
    yield f"Game {record['game']}. Seats, each passing to the next: {', '.join(seated)}."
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
    return f"{_ENDINGS[record['ending']]} {result}"


def _card(name: str) -> str:
    return (
        "a gorilla" if name == "gorilla" else f"{'an' if name.startswith('up') else 'a'} {name.replace('_', '-')} card"
    )
