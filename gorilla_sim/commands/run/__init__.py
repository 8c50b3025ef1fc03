"""Who wins at a table, and what holding the gorilla costs."""
