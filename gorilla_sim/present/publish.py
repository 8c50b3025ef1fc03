"""Everything that is made from a result for people to look at."""

from gorilla_sim.present.stories.registry import story
from gorilla_sim.present.story import Picture
from gorilla_sim.store.results import Results


def publish(results: Results, plots: bool) -> dict[str, bytes]:
    """The files for a run's folder, by name. Without `plots` there are no pictures and no report."""
    told = story(results)
    files = {name: text.encode() for name, text in told.files.items()}
    if plots:
        from gorilla_sim.present.plots.style import png

        pictures = [section for section in told.sections if isinstance(section, Picture)]
        files |= {picture.file: png(picture.draw) for picture in pictures if picture.file}
    return files
