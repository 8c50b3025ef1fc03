"""Makes numba compile a strategy so that it does just what plain Python would, and always ends."""
