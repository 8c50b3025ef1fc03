"""Names that a run's folder stores."""

GAMES, FORCED = "games", "forced"  # the keys of its jobs
EXAMPLE_GAMES = "telling_games"  # a fact that is too bulky for run.json
