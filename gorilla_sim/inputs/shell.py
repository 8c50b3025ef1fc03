"""Commands for people to paste."""

import os
import re
import shlex
from collections.abc import Iterable


def command_line(words: Iterable[object]) -> str:
    """The words, quoted for this system's shell."""
    return " ".join(map(_for_windows if os.name == "nt" else shlex.quote, map(str, words)))


def _for_windows(word: str) -> str:
    """`cmd` knows only double quotes, and PowerShell takes those too. Backslashes are doubled before a quote."""
    if re.fullmatch(r"[\w\-+./:\\]+", word):
        return word
    # It fills in a %NAME% even within quotes, so that one's last sign is escaped outside them.
    pieces = re.sub(r"(?<=%)(\w+)(?=%)", "\\1\0", word).split("\0%")
    return "^%".join('"' + re.sub(r'(\\+)("|$)', r"\1\1\2", piece).replace('"', '""') + '"' for piece in pieces)
