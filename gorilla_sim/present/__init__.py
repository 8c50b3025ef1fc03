"""Plots, terminal tables and HTML pages. Computes nothing."""
