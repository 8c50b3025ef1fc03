"""Stored results, opened again."""
