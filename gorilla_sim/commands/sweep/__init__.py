"""What changes if an option does."""
