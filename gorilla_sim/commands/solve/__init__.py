"""When to hold the gorilla and when to call."""
