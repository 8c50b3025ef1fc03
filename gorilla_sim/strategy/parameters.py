"""Moved to contract.py and operations.py."""

from gorilla_sim.strategy.contract import locate, spell
from gorilla_sim.strategy.operations import Value

__all__ = ["Value", "locate", "spell"]
