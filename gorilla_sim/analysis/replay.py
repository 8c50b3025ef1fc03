"""One game, told by the reference engine: as a record that can be stored, and as tables."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import accumulate
from typing import Any

import pandas as pd

from gorilla_sim.engine import reference
from gorilla_sim.engine.reference import Event, Part
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.model.terms import WHOLE_WIN

Record = Mapping[str, Any]  # plain JSON data: all that is needed to show a game, with no strategy at hand

_POINTS = ("path_points", "gorilla_points", "passed_card_points", "passed_gorilla_points", "fault_points")


def record_game(experiment: Experiment, number: int) -> Record:
    """Game `number`. Players are numbered in the line-up's order. It has `bonus` and `thinking` if they apply."""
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
        "events": [_event(event) for event in game.events],
    }


def without_waits(record: Record) -> Record:
    """Waits change nothing at the table, and a patient player can make thousands."""
    return {**record, "events": [event for event in record["events"] if event["kind"] != "wait"]}


def round_starts(record: Record) -> list[int]:
    """The game's clock in milliseconds at the start of each round, and at the end of the last."""
    return [0, *accumulate(played["milliseconds"] for played in record["rounds"])]


def banks(record: Record) -> list[list[int]]:
    """Every player's bank at the start, and after each round."""
    scores = [[player["head_start"] for player in record["players"]]]
    for played in record["rounds"]:
        scores.append([bank + part["points"] for bank, part in zip(scores[-1], played["parts"], strict=True)])
    return scores


def events_table(record: Record) -> pd.DataFrame:
    names, starts = [player["name"] for player in record["players"]], round_starts(record)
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
    rounds, sources = record["rounds"], (*_POINTS, "bonus_points") if "bonus" in record else _POINTS
    return pd.DataFrame(
        {
            "game": record["game"],
            "player": player["name"],
            **{key: player[key] for key in ("seat", "score", "win_share")},
            **{source: sum(played["parts"][index].get(source, 0) for played in rounds) for source in sources},
            "rounds": len(rounds),
            "seconds": round_starts(record)[-1] / 1000,
            "ending": record["ending"],
        }
        for index, player in enumerate(record["players"])
    )


def disagreement(told: pd.DataFrame, stored: pd.DataFrame) -> str | None:
    """The first difference between a game as replayed and its stored rows, in words."""
    for ours, theirs in zip(told.to_dict("records"), stored.to_dict("records"), strict=True):
        for column, value in ours.items():
            other = theirs[column]
            # Fractions may be stored in single precision.
            if abs(value - other) > 1e-6 * abs(value) if isinstance(value, float) else value != other:
                return f"{ours['player']}'s {column} is {value} in the replay and {other} in the stored row"
    return None


def _part(part: Part) -> dict[str, int]:
    left_out = ("hold",) if part.bonus_points else ("hold", "bonus_points")
    return {key: value for key, value in asdict(part).items() if key not in left_out} | {"points": part.points}


def _event(event: Event) -> dict[str, Any]:
    """Only the keys that say something."""
    details = {
        "player": event.player,
        "card": None if event.card is None else event.card.name.lower(),
        "cell": None if event.cell is None else list(event.cell),
        "slip": event.slip or None,
        "pause": event.pause or None,
    }
    known = {key: value for key, value in details.items() if value is not None}
    return {"round": event.round, "milliseconds": event.milliseconds, "kind": event.kind, **known}
