"""What the commands share: options, resuming, playing and saving."""
