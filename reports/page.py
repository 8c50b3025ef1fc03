"""A Markdown page that starts with its answer."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PIXELS = 1100  # a picture's width


class Page:
    def __init__(self, title: str, verdict: str = "", evidence: str = "") -> None:
        self.blocks = [f"# {title}"]
        self.pictures: dict[str, Figure] = {}
        if verdict:
            self.say(f"**{verdict}** {evidence}")

    def say(self, text: str) -> None:
        # A line that began with "4." or "+" would turn into a list, so a paragraph breaks only before a letter.
        words = text.split()
        glued = "".join((" " if word[0].isalpha() else "\0") + word for word in words)[1:]
        lines = textwrap.fill(glued, 120, break_long_words=False, break_on_hyphens=False)
        self.blocks.append(lines.replace("\0", " "))

    def heading(self, text: str) -> None:
        self.blocks.append(f"## {text}")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        self.blocks.append("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))

    def picture(self, name: str, drawn: Figure | Axes, description: str) -> None:
        figure = drawn.figure
        assert isinstance(figure, Figure)
        self.pictures[f"pictures/{name}.png"] = figure
        self.blocks.append(f"![{description}](pictures/{name}.png)")

    def write(self, file: Path) -> None:
        (file.parent / "pictures").mkdir(parents=True, exist_ok=True)
        for name, figure in self.pictures.items():
            figure.savefig(file.parent / name, dpi=PIXELS / figure.get_figwidth(), metadata={"Software": None})
            pyplot.close(figure)
        file.write_text("\n\n".join(self.blocks) + "\n", encoding="utf-8", newline="\n")


def opening(file: Path) -> tuple[str, str]:
    """The title and the answer of a page that was written before."""
    title, answer, *_ = file.read_text(encoding="utf-8").split("\n\n")
    return title.removeprefix("# "), answer
