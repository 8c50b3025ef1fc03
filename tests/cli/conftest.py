import pytest

from tests.runs import seams


@pytest.fixture(autouse=True)
def plain_reports(monkeypatch):
    """These tests look at no picture and no example game."""
    seams.draw_nothing(monkeypatch.setattr)
    seams.find_no_examples(monkeypatch.setattr)
