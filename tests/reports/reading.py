"""Reads a page as the browser shows and prints it."""

import re

import pandas as pd
import pypdfium2
import pytest

UNFOLD = "document.querySelectorAll('details').forEach(part => part.open = true)"


def column(page, table, name):
    """The cells under a heading: their text, and their exact value if they are numbers."""
    return page.locator(f"#{table} th[data-column={name}]").evaluate(
        """heading => [...heading.closest('table').tBodies[0].rows]
            .map(row => row.cells[heading.cellIndex]).map(cell => [cell.textContent, cell.dataset.value])"""
    )


def assert_shown_as_stored(page, table, file, name, scale=100):
    stored = pd.read_csv(file)
    if "strategy" in stored and "player" not in stored:  # a page lists strategies by rank
        keys = [key for key in ("strategy", "field") if key in stored]
        order = zip(*([text for text, _ in column(page, table, key)] for key in keys), strict=True)
        stored = pd.DataFrame(order, columns=keys).merge(stored)
    stored = stored[[name, f"{name}_low", f"{name}_high"]].dropna().to_numpy() * scale
    assert len(stored)
    for (text, exact), row in zip(column(page, table, name), stored, strict=True):
        shown = re.findall(r"[-+]?[\d.]+", text)
        step = 10 ** -len(shown[0].partition(".")[2])
        assert float(exact) * scale == pytest.approx(row[0], rel=1e-5)
        assert float(shown[0]) == pytest.approx(row[0], abs=0.501 * step)
        assert ([float(end) for end in shown[1:]] or [0, 0]) == pytest.approx(row[1:], abs=1.001 * step)


def hidden_figures(page):
    """The tables of results whose first column after the names is not wholly on the screen."""
    return page.locator("main > .table").evaluate_all(
        """all => all.filter(table => {
            const cell = [...table.querySelector('tbody tr').cells].filter(cell => cell.offsetWidth)[1];
            const right = element => element.getBoundingClientRect().right;
            return right(cell) > right(table.querySelector('.table')) + 1;
        }).map(table => table.id)"""
    )


def sheets(page, paper):
    """The text on each printed sheet."""
    return [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf(format=paper))]
