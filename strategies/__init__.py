"""The strategy library: one idea a file. `template.py` shows how to write another."""
