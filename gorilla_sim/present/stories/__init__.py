"""What each kind of result says, for the terminal and the report alike."""
