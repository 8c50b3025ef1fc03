"""How results are shown: a `Report`, and the terminal, the pages and the pictures that show it."""
