"""What all pictures share: their look, lettering and panels."""
