"""A run's folder: writing, locking and reading."""
