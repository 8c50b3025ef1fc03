"""One game of the reference engine: as a record that can be stored, as tables, in words, and laid out to play back."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

import pandas as pd

from gorilla_sim.engine import reference
from gorilla_sim.engine.records import POINTS
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.model.terms import ARROWS, WHOLE_WIN
from gorilla_sim.present.document import Column, Playback, Prose, Report, Table
from gorilla_sim.present.words import TEMPO_CAVEAT, code, counted, listed, named

Record = Mapping[str, Any]  # plain JSON data: all that is needed to show a game, with no strategy at hand


def record_game(experiment: Experiment, number: int, *, waits: bool = True) -> Record:
    """Game `number`. Players are numbered in the line-up's order. It has `bonus` and `thinking` if they apply.

    `waits` change nothing at the table, and a patient player can make thousands.
    """
    lineup = experiment.lineup()
    game = reference.play(lineup, number)
    options = {"bonus": lineup.rules.bonus, "thinking": any(entrant.tempo.think for entrant in lineup.players)}
    return {
        "game": number,
        "players": [
            {"name": player.name, "seat": seat, "home": list(home), "head_start": entrant.head_start}
            | {"start_delay": entrant.start_delay, "score": score, "win_share": win / WHOLE_WIN}
            for player, entrant, seat, home, score, win in zip(
                experiment.players, lineup.players, game.seats, game.homes, game.scores, game.wins, strict=True
            )
        ],
        "cards": sum(lineup.rules.deck.counts),
        "floor": lineup.rules.floor,
        "gorillas_to_end": lineup.rules.gorillas_to_end,
        **{key: value for key, value in options.items() if value},
        "ending": game.ending.name.lower(),
        "rounds": [
            {"milliseconds": played.milliseconds, "caught": played.caught, "parts": [_part(p) for p in played.parts]}
            for played in game.rounds
        ],
        "events": [_event(event) for event in game.events if waits or event.kind != "wait"],
    }


def _part(part: reference.Part) -> dict[str, int]:
    left_out = ("hold",) if part.bonus_points else ("hold", "bonus_points")
    return {key: value for key, value in vars(part).items() if key not in left_out} | {"points": part.points}


def _event(event: reference.Event) -> dict[str, Any]:
    """Only the keys that say something."""
    plain = {"card": None if event.card is None else event.card.name.lower(), "cell": event.cell and list(event.cell)}
    fields = vars(event) | plain | {"slip": event.slip or None, "pause": event.pause or None}
    return {key: value for key, value in fields.items() if value is not None}


def _round_starts(record: Record) -> list[int]:
    """The game's clock in milliseconds at the start of each round, and at the end of the last."""
    return [0, *accumulate(played["milliseconds"] for played in record["rounds"])]


def _banks(record: Record) -> list[list[int]]:
    """Every player's bank at the start, and after each round."""
    scores = [[player["head_start"] for player in record["players"]]]
    for played in record["rounds"]:
        scores.append([bank + part["points"] for bank, part in zip(scores[-1], played["parts"], strict=True)])
    return scores


def events_table(record: Record) -> pd.DataFrame:
    names, starts = [player["name"] for player in record["players"]], _round_starts(record)
    rows = [
        {
            "round": event["round"],
            "seconds": event["milliseconds"] / 1000,
            "game_seconds": (starts[event["round"] - 1] + event["milliseconds"]) / 1000,
            "player": names[event["player"]] if "player" in event else None,
            "event": event["kind"],
            "card": event.get("card"),
            **dict(zip("xy", event.get("cell", (None, None)), strict=True)),
            "slip": event.get("slip", False),
            **({"pause": event.get("pause", 0) / 1000} if "thinking" in record else {}),
        }
        for event in record["events"]
    ]
    return pd.DataFrame(rows).astype({"x": "Int16", "y": "Int16"})


def scores_table(record: Record) -> pd.DataFrame:
    """The game's rows as a run's `games` table has them."""
    rounds, sources = record["rounds"], [*POINTS[1:], "bonus_points"] if "bonus" in record else POINTS[1:]
    return pd.DataFrame(
        {
            "game": record["game"],
            "player": player["name"],
            **{key: player[key] for key in ("seat", "score", "win_share")},
            **{source: sum(played["parts"][index].get(source, 0) for played in rounds) for source in sources},
            "rounds": len(rounds),
            "seconds": _round_starts(record)[-1] / 1000,
            "ending": record["ending"],
        }
        for index, player in enumerate(record["players"])
    )


# In words.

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
        (_outcome(record),),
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
    scores = _banks(record)
    for number, played in enumerate(record["rounds"], 1):
        yield ""
        yield f"Round {number}"
        for event in _told(record, number):
            yield f"{event['milliseconds'] / 1000:8.2f} s  {event['saying']}"
        for player, part, bank in zip(players, played["parts"], scores[number], strict=True):
            yield f"{'':12}{named(player['name'])} {_banking(part)}, and has {bank}."
        yield f"{'':12}Gorillas caught: {played['caught']}. The game ends at {record['gorillas_to_end']}."
    yield ""
    yield _outcome(record)
    yield TEMPO_CAVEAT


def _told(record: Record, number: int) -> list[dict[str, Any]]:
    """The events of a round, but for waits, each with its `saying`."""
    events = (event for event in record["events"] if event["round"] == number and event["kind"] != "wait")
    return [event | {"saying": _saying(record, event)} for event in events]


def _saying(record: Record, event: dict[str, Any]) -> str:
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


def _banking(part: dict[str, int]) -> str:
    """What a player got from a round: 'banks 7 (own path 2, own gorilla 5)'."""
    details = [f"{name} {part[source]}" for source, name in _SOURCES.items() if part.get(source)]
    if part["fault_points"]:
        details.append(f"{part['fault_points']} lost to the slip")
    total = f"banks {part['points']}" if part["points"] >= 0 else f"loses {-part['points']}"
    return f"{total} ({', '.join(details)})" if details else "banks nothing"


def _outcome(record: Record) -> str:
    winners = [player for player in record["players"] if player["win_share"]]
    names, points = listed(named(player["name"]) for player in winners), counted(winners[0]["score"], "point")
    result = f"{names} wins with {points}." if len(winners) == 1 else f"{names} share the win with {points} each."
    return f"{result} {_ENDINGS[record['ending']]}"


def _card(name: str) -> str:
    return (
        "a gorilla" if name == "gorilla" else f"{'an' if name.startswith('up') else 'a'} {name.replace('_', '-')} card"
    )


# The example games of a run, each with a line on why it is worth watching.

_HOLDS = {
    "paid": ("A hold that paid", "and then calls"),
    "scooped": ("A hold that was scooped", "until a rival calls first"),
}


def playbacks(examples: Iterable[Mapping[str, Any]]) -> tuple[Playback, ...]:
    """Kinds that a later version may have stored are left out."""
    makers = dict.fromkeys(_HOLDS, _hold) | {"closest": _closest}
    return tuple(makers[example["kind"]](example) for example in examples if example["kind"] in makers)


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
    end = len(record["rounds"]), record["rounds"][-1]["milliseconds"]
    return Playback("The closest finish", record, caption, end)


def _result(win_share: float, score: int) -> str:
    result = "a win" if win_share == 1 else "a shared win" if win_share else "a loss"
    return f"{result} with {counted(score, 'point')}"


# For the script that plays a game back.

_MARGIN = 2  # cells of bare floor round the paths, with room for a home's number and a gorilla


def laid_out(playback: Playback) -> dict[str, Any]:
    """All that the script needs."""
    record, (number, clock) = playback.record, playback.moment
    players, rounds = record["players"], _rounds(record)
    return {
        "seats": [player["seat"] for player in players],
        "homes": [player["home"] for player in players],
        "delays": [1000 * player.get("start_delay", 0) for player in players],
        "winners": [index for index, player in enumerate(players) if player["win_share"]],
        "arrows": {card.name.lower(): arrows for card, arrows in ARROWS.items()},
        "outcome": _outcome(record),
        "rounds": rounds,
        "opening": rounds[number - 1]["start"] + clock,
        "end": rounds[-1]["end"],
        **_floor(record),
    }


def _rounds(record: Record) -> list[dict[str, Any]]:
    """Each round with its events. `banks` and `caught` are pairs: before its scoring, and after."""
    rounds, stack, scores, starts = [], record["cards"], _banks(record), _round_starts(record)
    caught = [0, *(played["caught"] for played in record["rounds"])]
    for index, played in enumerate(record["rounds"]):
        events = _told(record, index + 1)
        rounds.append(
            {
                "number": index + 1,
                "start": starts[index] + index,  # a step later each round, so that the slider can rest on a scoring
                "end": starts[index + 1] + index,
                "caller": next((event["player"] for event in events if event["kind"] == "call"), None),
                "stack": stack,
                "banks": scores[index : index + 2],
                "caught": caught[index : index + 2],
                "scoring": [_banking(part).capitalize() for part in played["parts"]],
                "events": events,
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
