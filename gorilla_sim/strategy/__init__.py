"""Strategies: their contract, the built-ins, expressions, and loading by name or path."""
