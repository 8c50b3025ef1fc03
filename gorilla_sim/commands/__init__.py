"""A folder for each command, with its request, computing, report, plots and command line."""

from pkgutil import iter_modules

COMMANDS = tuple(folder.name for folder in iter_modules(__path__) if folder.name != "base")
