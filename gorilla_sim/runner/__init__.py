"""Plays batches of games, on threads or on a Dask cluster."""
