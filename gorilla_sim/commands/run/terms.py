"""Names that a run's folder stores."""

# The keys of its jobs.
GAMES, HOLDING, FRESH_HOLDING = "games", "holding", "fresh_holding"
FEW_HOLDS = "forced"  # version 1.0's curves, at `risk.hold_seconds` alone. They are read, and never added to.

EXAMPLE_GAMES = "telling_games"  # a fact that is too bulky for run.json
