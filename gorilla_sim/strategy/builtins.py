"""Moved to contract.py."""

from gorilla_sim.strategy.contract import BUILT_INS, hold_cards, hold_seconds, instant, never

__all__ = ["BUILT_INS", "hold_cards", "hold_seconds", "instant", "never"]
