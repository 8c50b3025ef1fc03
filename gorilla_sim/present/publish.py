"""Everything that is made from a result for people to look at."""

from gorilla_sim.present.stories.registry import story
from gorilla_sim.present.story import Picture
from gorilla_sim.store.results import Results

REPORT = "report.html"


def publish(results: Results, plots: bool) -> dict[str, bytes]:
    """The files for a run's folder, by name. Without `plots` there are no pictures and no report."""
    told = story(results)
    files = {name: text.encode() for name, text in told.files.items()}
    if not plots:
        return files

    from gorilla_sim.present.pages import report_page
    from gorilla_sim.present.plots.style import png

    images = {part: png(part.draw) for part in told.sections if isinstance(part, Picture)}
    files |= {picture.file: image for picture, image in images.items() if picture.file}
    return files | {REPORT: report_page(results, told, images).encode()}
