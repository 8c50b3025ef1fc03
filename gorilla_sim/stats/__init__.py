"""Intervals, paired games and fresh seeds."""
