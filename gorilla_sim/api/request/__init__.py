"""What a command was asked: its arguments checked, its players seated, and the command that asks the same again."""
