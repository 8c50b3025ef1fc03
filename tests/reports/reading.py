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


def broken_words(page):
    """The words of ordinary length that a table spreads over two lines."""
    return page.evaluate(
        r"""() => {
            const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
            while (texts.nextNode()) {
                const text = texts.currentNode, range = new Range();
                if (!text.parentElement.closest('.table') || /\S{25}/.test(text.data)) continue;
                for (const word of text.data.matchAll(/\p{L}+/gu)) {
                    range.setStart(text, word.index);
                    range.setEnd(text, word.index + word[0].length);
                    if (range.getClientRects().length > 1) broken.push(word[0]);
                }
            }
            return broken;
        }"""
    )


def sheets(page, paper):
    return list(pypdfium2.PdfDocument(page.pdf(format=paper)))


def filled(sheet):
    """How far down the sheet its ink reaches."""
    inked = (sheet.render(scale=0.25, grayscale=True).to_numpy() < 240).any(axis=1).ravel()
    return inked.nonzero()[0].max() / len(inked)
