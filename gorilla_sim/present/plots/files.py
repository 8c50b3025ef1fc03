"""Pictures as PNG files. They are drawn without pyplot, and whatever the user's matplotlib settings."""

import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style as sheets
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from gorilla_sim.present.document import Picture
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.lettering import find_fonts

_SETTINGS: list[Any] = ["default", {"text.hinting": "no_hinting"}]  # at this resolution, hinting only takes time


def pngs(pictures: Iterable[Picture]) -> tuple[dict[Picture, bytes], set[str]]:
    """Each picture's file, and the letters in them that no font has."""
    files, undrawn = {}, set[str]()
    # Compressing needs no GIL, so one picture is compressed while the next is drawn.
    with sheets.context(_SETTINGS), warnings.catch_warnings(), ThreadPoolExecutor(1) as aside:
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for picture in pictures:
            figure = figure_for(picture)
            undrawn |= find_fonts(figure)
            files[picture] = aside.submit(_compressed, _pixels(figure))
    return {picture: file.result() for picture, file in files.items()}, undrawn


def figure_for(picture: Picture) -> Figure:
    context = copy_context()
    context.run(style.for_file.set, True)
    made = context.run(picture.draw)
    return style.figure_of(made.flat[0] if isinstance(made, np.ndarray) else made)


def _pixels(figure: Figure) -> NDArray[np.uint8]:
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis) if not axis.get_label_text()):
        axis.set_label_coords(0, 0)  # or matplotlib measures every tick, three times over, to place no words
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]


def _compressed(pixels: NDArray[np.uint8]) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).convert("RGB").save(file, "png", dpi=(style.DPI, style.DPI), compress_level=3)
    return file.getvalue()
