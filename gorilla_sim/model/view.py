"""Moved to terms.py."""

from gorilla_sim.model.terms import COUNTED_FIELDS, FIELD_TYPES, RoundEnd, View

__all__ = ["COUNTED_FIELDS", "FIELD_TYPES", "RoundEnd", "View"]
