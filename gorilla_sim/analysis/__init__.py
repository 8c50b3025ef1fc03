"""A module for each question: tallies in, DataFrames out."""
