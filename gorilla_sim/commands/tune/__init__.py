"""The best values of a strategy's parameters."""
