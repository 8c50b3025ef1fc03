"""Whatever is typed, the only failure is a clear message."""

import json
import random
from pathlib import Path

from gorilla_sim import Experiment, InputError, sweep
from tests.experiment.reading import read, read_typed

PIECES = [
    *"=:@,;./\\ \t\n\0\x1b\"'[]{}#-_%~é小\u201c\u202e\ufeff",
    "..",
    ".py",
    "when:",
    "draw:",
    "1e999",
    "nan",
    "9" * 30,
]
PIECES += ["0", "1", "2s", "true", "child", "instant", "seconds", "players", "like", "path >= 3"]
SPECS = ["Ann=hold_seconds:seconds=2@child", "coin:0.5", "when:path >= 3; draw:hand < 4@expert", "instant"]
SETTINGS = ["players.instant.speed=1.5", "players.2.seconds=0..8", "tempos.adult.lay=1,2", "table_size=3", "name=x"]
SETTINGS += ["rules.deck={gorilla=3}", 'risk.players=["instant"]', "players.1.call_when=true", "tempos.a.like=child"]
FILE = """\
games = 1000
rules = { min_path = 1, deck = { gorilla = 6 } }
[tempos.pa]
like = "child"
[[players]]
name = "Ann"
strategy = "hold_seconds:2@pa"
speed = 1.1
[[players]]
call_when = "path >= 3"
[risk]
hold_seconds = [0, 1]
players = ["Ann"]
"""
VALUES = [
    None,
    True,
    -1,
    0,
    3,
    10**400,
    1e-320,
    1e308,
    float("nan"),
    "",
    "x",
    "child",
    "\x1b",
    b"x",
    [],
    [[]],
    ["x"],
    {},
]
VALUES += [{1: 2}, {"like": 3}, {"self": {}}, {"lay": 2}, ["instant", {}], object()]
KEYS = ["name", "games", "seating", "rules", "rules.deck", "rules.floor", "tempos", "tempos.child", "tempos.child.like"]
KEYS += ["tempos.adult.lay", "players", "risk", "risk.players", "risk.hold_seconds", "table_size", "self"]
KEYS += [
    f"players.2.{key}" for key in ["name", "strategy", "tempo", "speed", "label", "call_when", "draw_when", "seconds"]
]


def mangled(text, rng, pieces=PIECES):
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *pieces]) + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


def fuzz(attempt, times):
    accepted = 0
    for seed in range(times):
        try:
            experiment = attempt(random.Random(seed))
        except InputError as error:
            assert 0 < len(str(error)) < 3000, seed
            assert str(error).replace("\n", "").isprintable(), seed
        else:
            accepted += 1
            assert Experiment(**json.loads(json.dumps(experiment.to_dict(), allow_nan=False))) == experiment, seed
    assert 0 < accepted < times


def test_player_specs():
    fuzz(lambda rng: Experiment([mangled(rng.choice(SPECS), rng, [*PIECES, "\udc80"]), "never"]), 200)


def test_files():
    def attempt(rng):
        Path("a.toml").write_bytes(mangled(FILE, rng).encode(rng.choice(["utf-8", "utf-16"])))
        return read("a.toml")

    fuzz(attempt, 400)


def test_set():
    fuzz(lambda rng: read_typed("--set", mangled(rng.choice(SETTINGS), rng)), 80)


def test_vary():
    def attempt(rng):
        # A goal is checked after every point, so a wrong one stops a sweep that would otherwise be played.
        try:
            sweep(players=["instant", "hold_seconds:2"], vary=mangled(rng.choice(SETTINGS), rng), goal="min:nothing")
        except InputError as error:
            if "nothing" not in str(error):
                raise
        return Experiment(["instant", "never"])

    fuzz(attempt, 200)


def test_values_of_every_type():
    fuzz(lambda rng: read(set={key: rng.choice(VALUES) for key in rng.sample(KEYS, rng.randint(1, 2))}), 400)
