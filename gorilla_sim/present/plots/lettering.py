"""Users' text in a picture: shown as typed, short enough to fit, in a font that has its letters."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib.artist import Artist
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from gorilla_sim.present.wording import unmarked

_USUAL_FONT = "DejaVu Sans"  # comes with matplotlib


def label(text: object, width: int = 24, lines: int = 3) -> str:
    """`text` with no dollar sign read as mathematics, in at most `lines` lines of `width` columns.

    What does not fit is cut from the middle, since names that start alike differ at the end.
    """
    rest, kept = unmarked(str(text)), list[str]()
    while columns(rest) > width and len(kept) < lines - 1:
        head = _head(rest, width)
        cut = max(head.rfind(mark) for mark in " ,:;/-") + 1
        cut = cut if cut > len(head) // 3 else len(head)
        kept.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    if columns(rest) > width:
        start = _head(rest, (width - 1) // 2)
        rest = f"{start}…{_head(rest[::-1], width // 2)[::-1]}"
    return "\n".join([*kept, rest]).replace("$", r"\$")


def labels(texts: Iterable[object], width: int = 24, lines: int = 3) -> list[str]:
    """A `label` for each. Different texts that were cut to the same label are told apart by their place."""
    names = [str(text) for text in texts]
    short = {name: label(name, width, lines) for name in names}
    cuts = list(short.values())
    return [short[name] + (f" ({n})" if cuts.count(short[name]) > 1 else "") for n, name in enumerate(names, 1)]


def find_fonts(artist: Artist) -> set[str]:
    """Gives every text under `artist` fonts for the letters that the usual one lacks. Returns those that none has."""
    undrawn = set()
    for text in artist.findobj(Text):
        found = {letter: _family_with(letter) for letter in text.get_text() if not letter.isascii()}
        undrawn |= {letter for letter, family in found.items() if not family and letter.isprintable()}
        if families := set(filter(None, found.values())) - {_USUAL_FONT}:
            text.set_fontfamily([_USUAL_FONT, *sorted(families)])
    return undrawn


def columns(text: str) -> float:
    """Roughly how many average letters wide the text is."""
    return sum(map(_width, text))


def _width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.7
    return 0.6 if letter in " fijlrt.,:;-/" else 1.2 if letter.isupper() else 1


def _head(text: str, width: int) -> str:
    size = min(len(text), 2 * width)
    while size > 1 and columns(text[:size]) > width:
        size -= 1
    return text[:size]


@cache
def _family_with(letter: str) -> str | None:
    for rescan in False, True:
        if family := next((family for family, path in _fonts(rescan).items() if _has(path, letter)), None):
            return family
    return None


@cache
def _fonts(rescan: bool) -> dict[str, str]:
    """The file of each upright, regular font: the usual one first, then the others without serifs."""
    if rescan:  # matplotlib keeps its list on disk, and never notices a font that was installed since
        for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
            with suppress(OSError, RuntimeError):
                fontManager.addfont(path)
    plain = [font for font in fontManager.ttflist if font.style == "normal" and font.weight in (400, "normal")]
    plain.sort(key=lambda font: (font.name != _USUAL_FONT, "Sans" not in font.name, font.name, font.fname))
    return {font.name: font.fname for font in plain if "Last Resort" not in font.name}


def _has(path: str, letter: str) -> bool:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or a bitmap font
        return False
    return font.scalable and font.get_char_index(ord(letter)) != 0
