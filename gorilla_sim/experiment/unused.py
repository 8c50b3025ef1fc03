"""Keys that are right in themselves, but that the rest of the experiment or the command leaves without effect."""

from collections.abc import Iterable, Iterator

from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.keys import split_key
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import DEFAULT_TEMPO, TEMPOS


def unused_keys(keys: Iterable[object], played: Iterable[Experiment], has_curves: bool) -> Iterator[str]:
    """A sentence for each --set key that reaches none of the `played`. A file's keys serve other commands too."""
    experiments = list(played)
    for key in map(str, keys):
        match split_key(key):
            case "tempos", name, *_ if not any(fold_key(name) in _tempos_played(each) for each in experiments):
                why = "changes no game, since nobody plays at that tempo"
            case "rules", "spacing" if all(each.rules.floor == "separate" for each in experiments):
                why = "changes no game, since each player has a separate floor"
            case "risk", *_ if not has_curves:
                why = "is not used: only `run` measures the risk of holding"
            case "risk", last, *_ if last != "games" and not any(each.risk.games for each in experiments):
                why = "is not used, since risk.games is 0, which skips the curves"
            case _:
                continue
        yield f"{option('set')} {quoted(key)} {why}."


def _tempos_played(experiment: Experiment) -> set[str]:
    """The players' tempos, and those that they take any key from."""
    tables = {fold_key(name): table for name, table in experiment.to_dict(defaults=False)["tempos"].items()}
    played = [fold_key(player.tempo_name) for player in experiment.players]
    for name in played:  # it grows on the way
        like = fold_key(tables.get(name, {}).get("like", name if name in TEMPOS else DEFAULT_TEMPO))
        played += [like] * (like not in played)
    return set(played)
