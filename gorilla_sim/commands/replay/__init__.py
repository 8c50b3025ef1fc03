"""One game of a run, told event by event."""
