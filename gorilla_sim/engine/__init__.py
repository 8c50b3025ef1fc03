"""Plays numbered games into arrays: the vector kernel, compiled strategies and the plain reference."""
