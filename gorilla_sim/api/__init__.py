"""The public functions: analyse, store, draw."""
