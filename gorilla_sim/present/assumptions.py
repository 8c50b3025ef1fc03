"""What a result takes for granted: the rules, the tempos and the seats. Every report ends with them."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from gorilla_sim.experiment.experiment import StoredExperiment, StoredPlayer
from gorilla_sim.inputs.caller import command_line
from gorilla_sim.inputs.checking import Checked, Option
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.present.document import Column, Prose, Report, Section, Table, Topic
from gorilla_sim.present.words import code, from_backticks, listed
from gorilla_sim.store.results import Results

_ALWAYS = (
    "The tempos, which say how long each action takes and how often a card is laid wrongly, are assumptions, and not "
    "measurements of people playing. Every figure in seconds is only as good as they are.",
    "A player who lays picks any card that fits, and does not plan around dead ends.",
    "Only the caller's path is checked, and a slip in it is always found.",
    "Players who tie for the highest score share the win equally.",
    "A range beside a figure is its 95% interval. No range allows for a wrong assumption.",
)
_SEATS = {
    "shuffled": "Seats are shuffled for every game.",
    "fixed": "Players sit in the order in which they are listed.",
}
_STYLES = {"label": "code", "tempo": "text", "cv": "percent", "slip": "percent"}  # any other key is a plain number
MOST_RULES = 3  # named in a short answer


def experiment_of(results: Results) -> StoredExperiment:
    return StoredExperiment(**results.info["experiment"])


def every_section(results: Results, report: Report) -> list[Section]:
    """The report's own, and then those that all reports end with."""
    experiment = experiment_of(results) if results.info.get("experiment") else None  # a batch has several
    setting, tables = (_setting(experiment, report.varied), _settings(experiment, report)) if experiment else ((), ())
    assumed = Prose("What was assumed", items=(*report.assumptions, *setting, *_ALWAYS))
    sections = (
        *report.sections,
        Topic("Games worth watching", report.playbacks),
        Topic(assumed.title, (assumed, *_strategies(results.info["strategies"]), *tables)),
        _how_to_repeat(report.command or results.info.get("command") or ()),
    )
    return [section for section in sections if not isinstance(section, Topic) or section.parts]


def under_rules(rules: Rules) -> str:
    """`under the printed rules`, or `with min_path=8`."""
    changed = [
        f"the bonus {code(rule.value)}" if rule.key == "bonus" else code(f"{rule.key}={rule.value}")
        for rule, usual in _rules(rules)
        if usual
    ]
    if len(changed) > MOST_RULES:
        return f"with {len(changed)} rules changed"
    return f"with {listed(changed)}" if changed else "under the printed rules"


def counting_for_free(results: Results) -> list[StoredPlayer]:
    """The players who have a strategy that counts, and were charged no time for it."""
    experiment = experiment_of(results)
    counting = {record["spec"] for record in results.info["strategies"] if record.get("may_count")}
    return [
        each for each in experiment.players if each.strategy in counting and not experiment.tempos[each.tempo].think
    ]


def free_counting(results: Results, favoured: Container[str]) -> tuple[str, ...]:
    """A caveat if any of the `favoured` players is one of those."""
    if not (free := [player for player in counting_for_free(results) if player.name in favoured]):
        return ()
    names, tempos = dict.fromkeys(code(each.label) for each in free), dict.fromkeys(each.tempo for each in free)
    counts, its = ("counts", "its") if len(names) == 1 else ("count", "their")
    flags = command_line([word for tempo in tempos for word in ("--set", f"tempos.{tempo}.think=0.5")])
    return (f"Here {listed(names)} {counts} cards, and {its} counting was free: charge for it with {code(flags)}.",)


def _setting(experiment: StoredExperiment, varied: bool) -> Iterator[str]:
    if varied:
        yield "Apart from what is varied, every point is set up as follows."
    changed = [f"{rule.words.lower()}: {code(rule.value)}" for rule, usual in _rules(experiment.rules) if usual]
    yield f"These rules differ from the usual ones: {'; '.join(changed)}." if changed else "The rules are as printed."
    yield _SEATS[experiment.seating]
    seconds = {player.tempo: experiment.tempos[player.tempo].think for player in experiment.players}
    if any(seconds.values()):
        each = listed(f"{think:g} s at the tempo {code(tempo)}" for tempo, think in seconds.items())
        yield f"When a strategy counts cards or points for a decision, the next action takes longer: by {each}."
    else:
        yield "Counting cards in mid-race takes no time, except where this report says otherwise."


def _how_to_repeat(command: Sequence[str]) -> Prose:
    if not command:
        said = "No command can ask for these results. Make the same call from Python."
        return Prose("Make this again", (said,))
    said = "With these versions of gorilla-sim and its libraries, this gives the same numbers on any computer."
    if "run.json" in command:
        said += " Type it in the run's folder, where its page is."
    if "--trust" in command:
        said += " It loads the run's strategy files, and stops if one has changed."
    return Prose("Make this again", (said,), to_copy=command_line(command))


def _strategies(records: Iterable[Mapping[str, Any]]) -> Iterator[Table]:
    """What each strategy does, in its author's words, and the shapes of its arrays."""
    rows = ((each["name"], from_backticks(each.get("summary") or ""), _shapes(each["parameters"])) for each in records)
    columns = (Column("strategy", "Strategy", "code"), Column("summary", "What it does"), Column("arrays", "Arrays"))
    frame = pd.DataFrame(dict.fromkeys(row for row in rows if any(row[1:])).keys(), columns=[c.name for c in columns])
    if len(frame):
        yield Table("Strategies", frame, tuple(column for column in columns if any(frame[column.name])))


def _settings(experiment: StoredExperiment, report: Report) -> Iterator[Table]:
    """The experiment's own players are listed only if they are the report's: other commands take just its rules."""
    if list(report.players) == experiment.names:
        hidden = {"speed": 1, "doubt": None} if report.has_paces else {}
        seated = {player.name: player.model_copy(update=hidden) for player in experiment.players}
        yield Table("Players", *_side_by_side(Column("name", "Player"), seated, "label", "tempo"))
    used = {player.tempo: experiment.tempos[player.tempo] for player in experiment.players}
    tempos = _side_by_side(Column("tempo", "Tempo"), experiment.tempos if report.varied else used)
    yield Table("Tempos", *tempos, note=f"A player with no tempo named has the {DEFAULT_TEMPO}'s.")
    rules = pd.DataFrame(
        {"rule": rule.words, "value": code(rule.value) if rule.key == "bonus" else rule.value, "usual": usual}
        for rule, usual in _rules(experiment.rules)
        if rule.value != "none"
    )
    columns = (Column("rule", "Rule"), Column("value", "Here"), Column("usual", "Usually"))
    yield Table("Rules", rules, columns if any(rules["usual"]) else columns[:2])


def _shapes(parameters: Mapping[str, object]) -> str:
    """An array is the only parameter that is stored as text: the name of its file, which starts with its shape."""
    shapes = {name: file.partition("-")[0] for name, file in parameters.items() if isinstance(file, str)}
    return ", ".join(f"{code(name)}: {shape.replace('x', ' by ')}" for name, shape in shapes.items())


def _side_by_side(names: Column, rows: Mapping[str, Checked], *first: str) -> tuple[pd.DataFrame, tuple[Column, ...]]:
    """A column for each key that has a title, and that some row has set."""
    frame = pd.DataFrame({key: value or 0 for key, value in row} | {names.name: name} for name, row in rows.items())
    fields = type(next(iter(rows.values()))).model_fields
    columns = (
        Column(key, title, _STYLES.get(key, "number"))
        for key in dict.fromkeys([*first, *fields])
        if (title := fields[key].title) and (frame[key] != (1 if key == "speed" else 0)).any()
    )
    return frame, (names, *columns)


def _rules(rules: Rules) -> Iterator[tuple[Option, str]]:
    """Each rule option, with its usual value if that is another."""
    for rule, usual in zip(rules.options(), Rules().options(), strict=True):
        yield rule, "" if rule.value == usual.value else usual.value
