"""Short messages about a strategy's code: the file, the line and the reason."""

import linecache

from gorilla_sim.errors import StrategyError

_SHARED_NAMES = ("<string>", "<stdin>")  # many pieces of code go by these, so their cached lines may be another's


def source_lines(filename: str) -> list[str]:
    """The lines of a file or a notebook cell. Empty where Python kept none, as in the REPL."""
    return [] if filename in _SHARED_NAMES else linecache.getlines(filename)


def fault(filename: str, line: int | None, reason: str, *, as_run: bool = False) -> StrategyError:
    """A decorator's line stands for the `def` below it, unless it is the line that failed `as_run`."""
    if not line:
        return StrategyError(f"{filename}: {reason}")
    lines = source_lines(filename)
    while not as_run and "".join(lines[line - 1 : line]).lstrip().startswith("@"):
        line += 1
    quoted = "".join(lines[line - 1 : line]).strip()
    return StrategyError(f"{filename}, line {line}: {reason}" + (f"\n    {shorten(quoted)}" if quoted else ""))


def describe(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {shorten(first_line)}" if first_line else type(error).__name__


def shorten(text: str, most: int = 160) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
