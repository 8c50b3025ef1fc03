"""Everything that is made from a result for people to look at."""

from collections.abc import Callable

from gorilla_sim.commands.base.registry import report_of
from gorilla_sim.present.document import Picture
from gorilla_sim.store.folder import add_files
from gorilla_sim.store.reading import reading
from gorilla_sim.store.results import Results

REPORT = "report.html"


def publish(results: Results, plots: bool, say: Callable[[str], None] = lambda _: None) -> dict[str, bytes]:
    """The files for a run's folder, by name. Without `plots` there are no pictures and no report."""
    told = report_of(results)
    files = {name: text.encode() for name, text in told.files.items()}
    if not plots:
        return files

    from gorilla_sim.present.pages import report_page
    from gorilla_sim.present.plots.files import pngs

    images, undrawn = pngs(part for part in told.sections if isinstance(part, Picture))
    if undrawn:
        say(
            f"The pictures show a box for {' '.join(sorted(undrawn)[:8])}{' and more' * (len(undrawn) > 8)}, which no "
            "installed font has. Install one that does, such as Noto Sans, and then use `gorilla-sim report`."
        )
    files |= {picture.file: image for picture, image in images.items() if picture.file}
    return files | {REPORT: report_page(results, told, images).encode()}


def publish_again(results: Results) -> None:
    """Writes the pictures and the report into the folder of stored results, and into those of their parts."""
    for shown in (*results.runs.values(), results):
        if shown.tables and shown.path:
            with reading(shown.path):
                files = publish(shown, plots=True)
            add_files(shown.path, files)
