"""Everything that is made from a result for people to look at."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import is_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from gorilla_sim.commands.base import Flag
from gorilla_sim.commands.base.request import Request
from gorilla_sim.commands.base.stored import open_run, stored_request
from gorilla_sim.experiment.experiment import StoredPlayer
from gorilla_sim.experiment.keys import set_text, vary_text
from gorilla_sim.experiment.player import OWN_KEYS
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.present import drawing
from gorilla_sim.present.document import Report
from gorilla_sim.present.words import counted, stalling
from gorilla_sim.runner import usable_cores
from gorilla_sim.runner.aside import shared_out
from gorilla_sim.store import FolderStore, add_files
from gorilla_sim.store.folder import REPORT, Folder, reading
from gorilla_sim.store.info import shareable
from gorilla_sim.store.results import Results
from gorilla_sim.store.tables import to_csv
from gorilla_sim.strategy.loading import is_file_spec

# Together they take over half a second to import, which is best done while the games are played.
TABLES_NEED = ("scipy.special",)
PICTURES_NEED = "matplotlib", "matplotlib.axes", "matplotlib.figure", "matplotlib.backends.backend_agg", "jinja2"


def report_of(results: Results) -> Report:
    """What the results have to say, with the commands that make them again and that finish them."""
    if path := results.path:  # a folder gets passed on, so its report has no path but from there
        results = copy(results)
        results.info = shareable(results.info, path)
    request, info = stored_request(path, results.info), results.info
    repeat, resume = repeat_words(request, info, path and Path()), Folder(Path(), info).resume_words() if path else []
    if results.complete or results.tables:
        report = request.report(results)
    else:
        report = Report(f"An unfinished {results.kind}", ("It has no results yet.",))
    if "stalled" in info and not report.alert:
        report = replace(report, alert=stalling(info["stalled"]))
    return replace(report, command=tuple(repeat), resume_command=tuple(resume))


def text_files(results: Results, report: Report) -> dict[str, bytes]:
    """Each table for spreadsheets, and the report's own files, by name."""
    tables = {f"{name}.csv": to_csv(frame) for name, frame in results.tables.items()}
    return tables | {name: text.encode() for name, text in report.files.items()}


def publish(
    results: Results,
    report: Report,
    cores: int | None = None,
    say: Callable[[str], None] = lambda _: None,
    other_files: Callable[[], dict[str, bytes]] = dict,
) -> dict[str, bytes]:
    """The page, its pictures and any other files, by name. They are made side by side where that can be done."""
    from gorilla_sim.present.pages import report_page, with_images

    pictures = list(report.pictures())
    jobs: list[Callable[[], Any]] = [partial(drawing.png, picture) for picture in pictures]
    jobs += [partial(report_page, results, report, pictures), other_files]
    with drawing.for_files():
        *drawn, page, files = shared_out(jobs, cores or usable_cores())
    images, undrawn = [image for image, _ in drawn], {letter for _, letters in drawn for letter in letters}
    if undrawn:
        letters = " ".join(sorted(undrawn)[:8]) + (" and more" if len(undrawn) > 8 else "")
        say(
            f"The pictures show a box for {letters}, which no installed font has. "
            "Install one that does, such as Noto Sans, and then use `gorilla-sim report`."
        )
    saved = {picture.file: image for picture, image in zip(pictures, images, strict=True) if picture.file}
    return {**files, **saved, REPORT: with_images(page, images).encode()}


def publish_again(results: Results) -> None:
    """Writes the pictures and the page into the folder of stored results, and into those of their parts."""
    for shown in (*results.runs.values(), results):
        if shown.tables and shown.path:
            with reading(shown.path):
                files = publish(shown, report_of(shown))
            add_files(shown.path, files)


def publish_unfinished(store: FolderStore, done: float | None) -> None:
    """Leaves a page that says how far the run has got. It draws nothing, since whoever stopped the run is waiting.

    `done` is the share of the command that is behind it, or None if the page is only to stand while it plays.
    """
    from gorilla_sim.present.pages import marked_unfinished, report_page

    results = Results(store.info, {}, store.path) if done is None else open_run(store.path)
    report = report_of(results)
    # The page of the batch around it may be still to be written.
    links = (link for link in report.links if link.path.startswith("..") or (store.path / link.path).exists())
    report = replace(report, links=tuple(links))
    if done is not None and not report.progress:
        played = counted(results.info["games"], "game")
        share = "under 1%" if done < 0.01 else f"roughly {min(done, 0.99):.0%}"
        report = replace(report, progress=f"It has played {played}, which is {share} of its work.")
    earlier = store.earlier_page()
    store.add_page((earlier and marked_unfinished(earlier, report)) or report_page(results, report))


# A request as the words of the command that makes its results again.


def repeat_words(request: Request, info: Mapping[str, Any], folder: Path | None) -> list[str]:
    """It reads no file that may have been edited since: only the folder, if there is one. Empty if only Python can."""
    origins = {record["origin"] for record in info["strategies"]}
    options = request.as_options()
    given: dict[str, Any] = (
        {"experiment": folder / "run.json", "trust": "file" in origins} if folder else options.given()
    )
    players = [player for key in options.seats() for player in given.get(key, ())]
    has_sheet = any(map(is_dataclass, given.values()))
    if not given or has_sheet or "python" in origins or not all(map(_has_spec, players)):
        return []
    flags = options.flags()
    words = (word for key, value in given.items() for word in _words(key, flags[key][0], value))
    return ["gorilla-sim", options.command, *words]


def _words(key: str, flag: Flag, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        name, text = ("--set", set_text) if key == "experiment" else (flag.names[0], vary_text)
        yield from (word for dotted, entry in value.items() for word in (name, text(dotted, entry)))
    elif value is True:
        yield flag.names[0]
    elif value is not False:
        for each in value if isinstance(value, list) else [value]:
            yield from flag.names[:1]
            yield _spec(each) if isinstance(each, StoredPlayer) else str(each)


def _has_spec(player: StoredPlayer) -> bool:
    return all(getattr(player, key) == StoredPlayer.model_fields[key].default for key in OWN_KEYS)


def _spec(player: StoredPlayer) -> str:
    spec = player.strategy if is_file_spec(player.strategy) else player.label
    if player.tempo != DEFAULT_TEMPO or player.name.endswith(f"@{DEFAULT_TEMPO}"):
        spec += f"@{player.tempo}"
    return spec if player.name == spec or {*"=:/\\"} & {*player.name} else f"{player.name}={spec}"
