"""An experiment's tempos: the built-in ones, changed or not, and its own, each filled in from the one it is like."""

from collections.abc import Mapping

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import check_name, fold_table, pick
from gorilla_sim.inputs.mistakes import Mistake, Mistakes
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import DEFAULT_TEMPO, TEMPOS, Tempo
from gorilla_sim.model.terms import Action

MAX_TEMPOS = 100
SHORTEST_ACTION, LONGEST_ACTION = 0.02, 60.0


def resolve_tempos(given: object, mistakes: Mistakes) -> dict[str, Tempo]:
    """Every tempo by name. One that has a mistake keeps its place, so that its players are not blamed as well."""
    tables: dict[str, object] = {name: {} for name in TEMPOS}
    with mistakes.under("tempos"):
        tables |= _by_name(given, mistakes)
    tempos: dict[str, Tempo] = {}

    def resolve(name: str, waiting: tuple[str, ...]) -> Tempo:
        if name not in tempos:
            tempo = TEMPOS[DEFAULT_TEMPO]
            with mistakes.under("tempos", name):
                tempo = fill_in(name, (*waiting, name))
            tempos[name] = tempo
        return tempos[name]

    def fill_in(name: str, waiting: tuple[str, ...]) -> Tempo:
        if isinstance(table := tables[name], Tempo):
            return table
        own = Mistakes()
        fields = fold_table(table, own)
        tempo = TEMPOS.get(name, TEMPOS[DEFAULT_TEMPO])
        if "like" in fields or name not in TEMPOS:
            with own.under("like"):
                like = pick(fields.pop("like", DEFAULT_TEMPO), tables, "tempo")
                if like in waiting:
                    circle = " is like ".join([*waiting[waiting.index(like) :], like])
                    raise InputError(f"a tempo cannot be like itself ({circle}). Name another, or leave `like` out.")
                tempo = resolve(like, waiting)
        with own.under():
            tempo = Tempo(**dict(tempo) | fields) if fields else Tempo.model_construct(**dict(tempo))
        own.raise_any()
        return tempo

    return {name: resolve(name, ()) for name in tables}


def _by_name(given: object, mistakes: Mistakes) -> dict[str, object]:
    if not isinstance(given, Mapping):
        raise InputError(f"expected a table for each tempo, such as [tempos.grandpa], not {quoted(given)}.")
    if sum(fold_key(str(name)) not in TEMPOS for name in given) > MAX_TEMPOS:
        raise InputError(f"there are {len(given):,} tempos. The most is {MAX_TEMPOS}, besides the built-in ones.")
    tables: dict[str, object] = {}
    seen = set()
    for typed, table in given.items():
        with mistakes.under("tempos", str(typed)):
            name = check_name(typed)
            if (folded := fold_key(name)) in seen:
                raise InputError("two tempos have this name, letter case aside. Rename one.")
            seen.add(folded)
            tables[folded if folded in TEMPOS else name] = table
    return tables


def check_pace(name: str, tempo: Tempo, speed: float = 1.0, player: tuple[str, ...] = ()) -> list[Mistake]:
    """The mistakes, if an action at this speed is too quick or too slow to model."""
    means = {action.name.lower(): getattr(tempo, action.name.lower()) for action in Action}
    wrong = [key for key, mean in means.items() if not SHORTEST_ACTION <= round(mean / speed, 9) <= LONGEST_ACTION]
    span = f"{SHORTEST_ACTION:g} to {LONGEST_ACTION:g} seconds"
    slowest, fastest = max(means.values()) / LONGEST_ACTION, min(means.values()) / SHORTEST_ACTION
    if wrong and speed != 1 and slowest <= fastest:
        text = f"{speed:g} makes `{wrong[0]}` last {means[wrong[0]] / speed:.3g} s, outside {span}."
        return [
            Mistake((*player, "speed"), f"{text} With the tempo {name}, choose from {slowest:.3g} to {fastest:.3g}.")
        ]
    return [
        Mistake(
            ("tempos", name, key), f"{means[key]:g} is out of range. Divided by a player's speed, it must be {span}."
        )
        for key in wrong
    ]
