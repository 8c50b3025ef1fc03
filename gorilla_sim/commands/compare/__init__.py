"""Which strategy is best, and against whom."""
