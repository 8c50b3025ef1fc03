"""Everything that is made from a result for people to look at."""

from collections.abc import Callable
from dataclasses import replace

from gorilla_sim.commands.base.registry import open_run, report_of
from gorilla_sim.present.document import Report
from gorilla_sim.present.numbers import counted
from gorilla_sim.runner.runner import usable_cores
from gorilla_sim.store.folder import REPORT, add_files
from gorilla_sim.store.reading import reading
from gorilla_sim.store.results import Results
from gorilla_sim.store.store import FolderStore

# Together they take half a second to import.
PUBLISHING_NEEDS = "matplotlib", "matplotlib.axes", "gorilla_sim.present.drawing", "gorilla_sim.present.pages"


def publish(
    results: Results, report: Report, cores: int | None = None, say: Callable[[str], None] = lambda _: None
) -> dict[str, bytes]:
    """The page and its pictures, by name."""
    from gorilla_sim.present.drawing import pngs
    from gorilla_sim.present.pages import report_page

    images, undrawn = pngs(list(report.pictures()), cores or usable_cores())
    if undrawn:
        letters = " ".join(sorted(undrawn)[:8]) + (" and more" if len(undrawn) > 8 else "")
        say(
            f"The pictures show a box for {letters}, which no installed font has. "
            "Install one that does, such as Noto Sans, and then use `gorilla-sim report`."
        )
    files = {picture.file: image for picture, image in images.items() if picture.file}
    return files | {REPORT: report_page(results, report, images).encode()}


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
    store.add_page((earlier and marked_unfinished(earlier, report)) or report_page(results, report, {}))
