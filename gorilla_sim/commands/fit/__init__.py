"""How quick the players at a real table are, from their scores and from a stopwatch."""
