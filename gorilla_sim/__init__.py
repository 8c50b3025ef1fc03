"""A Monte Carlo strategy simulator for the card game Thataway!

The public names are listed in `__init__.pyi`. Each is imported on first use, so that `gorilla-sim --help` stays quick.
"""

from importlib import import_module

import lazy_loader

# The public `strategy` is the decorator. A subpackage binds its name here when it is first imported, so that is undone.
import_module(".strategy", __name__)
del globals()["strategy"]

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
