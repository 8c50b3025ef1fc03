"""Numbers, names and files as people type them, and the mistakes found in them."""
