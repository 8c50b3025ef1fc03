"""The `gorilla-sim` command, reached as a shell reaches it: by the entry point that the package declares."""

import sys
from importlib.metadata import entry_points

(ENTRY_POINT,) = entry_points(group="console_scripts", name="gorilla-sim")
main = ENTRY_POINT.load()

START = f"from {ENTRY_POINT.module} import {ENTRY_POINT.attr} as main; main()"  # for `python -c`, after any other code
PROGRAM = [sys.executable, "-c", START]  # in a process of its own
