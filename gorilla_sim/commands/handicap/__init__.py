"""What makes a table fair."""
