"""The tasks and tables that several commands share."""
