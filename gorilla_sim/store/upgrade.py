"""Brings a stored run up to date as it is read. No other code knows what an earlier release wrote.

Releases 1.0.0 and 1.1.0 wrote format 1. Reading such a folder changes nothing on disk. Playing on in it makes it
format 2. tests/stored has a folder of every kind from each release.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gorilla_sim.engine.records import Tally
from gorilla_sim.inputs.typed import fold_key
from gorilla_sim.model.tempo import Tempo
from gorilla_sim.model.terms import View
from gorilla_sim.store.tables import CHECKPOINTS, Checkpoints, encode, is_editable
from gorilla_sim.strategy.contract import Strategy, publish, strategy

Info = dict[str, Any]  # what `run.json` holds
Tables = dict[str, pd.DataFrame]


def _fit_request(request: Info) -> None:
    """A fit's table had everyone at it, and no totals stopped it."""
    request |= {"playing": [player["name"] for player in request["experiment"]["players"]], "any_totals": True}


def _with_paces(speeds: pd.DataFrame, experiment: Info) -> pd.DataFrame:
    seconds = np.array([Tempo(**experiment["tempos"][each["tempo"]]).card_seconds for each in experiment["players"]])
    factors = np.exp(np.log(seconds).mean()) / seconds
    paces = speeds.filter(like="speed").mul(factors, axis=0)
    return speeds.join(paces.rename(columns=lambda name: name.replace("speed", "pace")))


def _form(speeds: pd.DataFrame, played: pd.DataFrame) -> pd.DataFrame:
    """A speed was the same in every game."""
    return played[["game", "player"]].merge(speeds.filter(regex="^(player|pace)"), how="left")


def _fit_tables(tables: Tables, info: Info) -> None:
    tables["speeds"] = _with_paces(tables["speeds"], info["experiment"])
    if "real_scores" in tables:
        tables["form"] = _form(tables["speeds"], tables["real_scores"])


def _fitted_first(info: Info) -> None:
    """No figure of `handicap` or `advise` took in the doubt."""
    info["in_doubt"] = False
    if fit := info["request"].get("fit"):
        _fit_request(fit["request"])
        speeds = _with_paces(pd.DataFrame(fit["speeds"]), fit["request"]["experiment"])
        spelt = {fold_key(name): name for name in speeds["player"]}
        games = enumerate(fit["request"]["scores"]["games"], 1)
        played = [{"game": at, "player": spelt[fold_key(name)]} for at, game in games for name in game["scores"]]
        fit |= {"speeds": speeds.to_dict("records"), "form": _form(speeds, pd.DataFrame(played)).to_dict("records")}


def _when(case: dict[Any, Any]) -> str:
    """A case was a row and a column of a fixed grid: three flags, and three bands that may be open at either end."""
    parts = [name if case[name] else f"not {name}" for name in ("ends_game", "rival_calling", "can_lay")]
    bands = {"right_hand": "right_hand {} {}", "lead_if_called": "lead_if_called {} {}"}
    for name, test in (bands | {"stack_per_unseen_gorilla": "stack {} {} * unseen_gorillas"}).items():
        ends = (">=", case[f"{name}_from"]), ("<", case[f"{name}_below"])
        parts += [test.format(sign, int(level)) for sign, level in ends if not pd.isna(level)]
    return " and ".join(parts)


def _card_by_cases(tables: Tables, _: Info) -> None:
    card = tables["card"].assign(when=list(map(_when, tables["card"].to_dict("records"))))
    gain, per_game = card.filter(regex="^gain"), card.filter(regex="^per_game")
    tables["card"] = card[["when", "choice", *gain, "too_close", "decisions", *per_game]]


# What format 1 needs for one kind of run, beyond what all kinds need. A step changes its first argument in place.
INFO_STEPS: dict[str, Callable[[Info], None]] = {
    "solve": lambda info: info.update(hand_limit=0),
    "fit": lambda info: _fit_request(info["request"]),
    "handicap": _fitted_first,
    "advise": _fitted_first,
}
TABLE_STEPS: dict[str, Callable[[Tables, Info], None]] = {"solve": _card_by_cases, "fit": _fit_tables}


def is_sealed(info: Info) -> bool:
    """Whether `run.json` must have a checksum."""
    return not _is_old(info)


def upgrade_info(info: Info) -> Info:
    """Its `format` stays that of the folder, whose other files are still to be read."""
    if not _is_old(info):
        return info
    # Nothing tells whether these have been edited, so they are taken to have been.
    editable = dict.fromkeys(name for name in map(str, info["files"]) if is_editable(name))
    info = _unsaid_by_first_release(info) | {"editable": editable} | info
    if step := INFO_STEPS.get(info["kind"]):
        step(info)
    return info


def upgrade_tables(info: Info, tables: Tables) -> Tables:
    if tables and _is_old(info) and (step := TABLE_STEPS.get(info["kind"])):
        step(tables, info)
    return tables


def outdated_raw_tables(info: Info) -> list[str]:
    """Those whose parts `upgrade_part` changes."""
    return ["decisions"] if _is_old(info) and "decisions" in info["raw_tables"] else []


def outdated_sums(info: Info) -> list[str]:
    """Those that further games cannot be added to. A close game was judged by a score with bonus and head start."""
    if not _is_old(info) or "experiment" not in info:
        return []
    experiment, varied = info["experiment"], " ".join(info["request"].get("vary", ())).lower()
    has_extras = experiment["rules"].get("bonus") or any(each.get("head_start") for each in experiment["players"])
    return ["close"] if has_extras or "bonus" in varied or "head" in varied else []


def upgrade_part(info: Info, table: str, content: bytes) -> bytes:
    """In `decisions`, `score` was the game's outcome, and the view's score was called `bank`."""
    if table not in outdated_raw_tables(info):
        return content
    rows = pq.ParquetFile(pa.BufferReader(content)).read()
    # A run that was killed while it rewrote its parts has some of each form.
    names = {"bank": "score", "score": "final_score"} if "bank" in rows.column_names else {}
    return encode(rows.rename_columns([names.get(name, name) for name in rows.column_names]))


def coarse_curves(checkpoints: Checkpoints, games: int) -> tuple[int, Tally]:
    """1.0.0 forced only `risk.hold_seconds`, on all holds alike. Gives how many of `games`, and their tally.

    It is never added to, and serves until the whole curves have caught up with it.
    """
    played, tally = checkpoints.nearest("forced", games)
    return played, {name: tally[name][:, None] for name in ("holds", "outcomes") if played}


def paired_without_stalls(checkpoints: Checkpoints, run: str, games: int) -> dict[str, Any]:
    """1.1.0 kept a batch's games side by side under the later run's name alone, and did not count their stalls."""
    tally = checkpoints.nearest(run, games)[1]
    return {**tally, "stalls": np.full((3, 3), np.nan)} if tally else {}


def card_as_it_was(info: Info, cases: pd.DataFrame) -> Strategy | None:
    """An earlier `solve`'s strategy. Runs that played it know it by its hash and parameters, so it is made as then."""
    if not _is_old(info) or not (holds := (cases["choice"] == "hold").to_numpy()).any():
        return None
    flags = {name: ~cases["when"].str.contains(f"not {name}") for name in ("ends_game", "rival_calling", "can_lay")}
    glances = glance_of(pd.DataFrame(flags)).to_numpy()
    by_glance = [holds[glances == glance] for glance in range(8)]
    counts, always = [each.any() and not each.all() for each in by_glance], [each.all() for each in by_glance]
    words = [counts, always, *(list(holds[WORD * word : WORD * (word + 1)]) for word in range(3))]
    bits = (sum(1 << place for place, flag in enumerate(word) if flag) for word in words)
    return publish(strategy(card), "python", "card")(*bits)


def start_of_paths(info: Info, folder: Path) -> Path:
    """Where a strategy file's relative path starts."""
    return Path() if _is_old(info) else folder


def _is_old(info: Info) -> bool:
    return bool(info["format"] == 1)


def _unsaid_by_first_release(info: Info) -> Info:
    """What 1.0.0 would have written for the keys that 1.1.0 added. Its files have no checksums."""
    kept = {"games": ["games"], "all": ["games", "rounds", "holds"]}.get(str(info["request"].get("keep")), [])
    read_back = [] if info["kind"] == "batch" else [CHECKPOINTS]
    read_back += [name for name in map(str, info["files"]) if name.endswith((".json", ".parquet"))]
    return {
        "made_by": "run" if info["kind"] == "batch" else info["kind"],
        "method": 1,
        "checksums": dict.fromkeys(read_back),
        "raw_tables": {table: {"job": "games", "checksums_from": sys.maxsize} for table in kept},
    }


# The card of 1.1.0, with a bit for each case of its grid. These lines make its hash, so not a letter may change.

LEADS, LAST_LEADS, RIGHT_HANDS, STACKS = (-4, 1), (-5, -2, -1, 0, 1, 2, 4), (1, 2), (8, 16)
QUIET, MOMENTS, WORD = 12, 14, 62


def glance_of(view: Any) -> Any:
    """A number for what is seen without counting. It serves for a table of cases too."""
    return 4 * view.ends_game + 2 * view.rival_calling + 1 * view.can_lay


def case_of(view: Any) -> Any:
    """The number of a view's case. It is all arithmetic, so that it serves for a record array of views too."""
    lead, last, hurried = view.lead_if_called, view.ends_game, view.rival_calling
    standing = (1 - last) * _band(lead, LEADS, 1) + last * (len(LEADS) + 1 + _band(lead, LAST_LEADS, 1))
    stuck = 1 - view.can_lay
    hands = stuck * (1 + _band(view.right_hand, RIGHT_HANDS, 1))
    quiet = hands * (len(STACKS) + 1) + _band(view.stack, STACKS, view.unseen_gorillas)
    return standing * MOMENTS + hurried * (QUIET + stuck) + (1 - hurried) * quiet


def _band(value: Any, edges: tuple[int, ...], unit: Any) -> Any:
    band = 0
    for edge in edges:
        band = band + (value >= edge * unit)
    return band


def card(view: View, counts: int = 0, holds: int = 0, first: int = 0, second: int = 0, third: int = 0) -> bool:
    """Follow the hold-or-play card, and count only where a glance does not settle it."""
    glance = glance_of(view)
    if not counts >> glance & 1:
        return not holds >> glance & 1
    case = case_of(view)
    word = first if case < WORD else second if case < 2 * WORD else third
    return not word >> case % WORD & 1
