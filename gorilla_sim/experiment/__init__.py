"""What to play: the Experiment, read from a file or flags and checked once."""
