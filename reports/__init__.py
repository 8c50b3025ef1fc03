"""The studies. `python -m reports` plays them and writes their pages, through the public API alone."""
